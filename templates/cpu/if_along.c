if (args.space.width >= GPUC_VECTOR)
    ${name}_along(self, row, count, &lanes);

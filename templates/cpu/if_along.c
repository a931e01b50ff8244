if (args.space.width >= GPUC_SHORTEST)
    ${name}_along(self, row, count, &lanes);

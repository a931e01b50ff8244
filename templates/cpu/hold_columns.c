${name}_held held; /* an opaque step gives plain loads, which beat shuffles */
for (int lane = 0, one = (int)gpuc_opaque(1); strip.from < strip.to && lane < strip.width; lane++)
    ${name}_hold(self, strip.row, 0, strip.col + (int64_t)lane * one, &held, lane);
${take_records}
${pad_columns}

${name}_held held;
for (int lane = 0; strip.from < strip.to && lane < strip.width; lane++)
    ${name}_hold(self, strip.row, 0, strip.col + lane, &held, lane);
${pad_columns}

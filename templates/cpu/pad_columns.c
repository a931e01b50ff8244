for (int lane = strip.width; strip.from < strip.to && lane < GPUC_LANES; lane++)
    ${name}_hold(self, strip.row, 0, strip.col, &held, lane);

${name}_held held;
if (count == GPUC_LANES) {
    GPUC_EACH_LANE(lane, GPUC_LANES)
        ${name}_hold(self, row, line, col + lane, &held, lane);
} else {
    for (int lane = 0; lane < GPUC_LANES; lane++)
        ${name}_hold(self, row, line, lane < count ? col + lane : col, &held, lane);
}
${name}_run(self, row, line, &held);

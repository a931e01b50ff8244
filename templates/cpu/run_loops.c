${name}_held held;
if (count == GPUC_LANES) {
    GPUC_EACH_LANE(lane, GPUC_LANES)
        ${name}_hold(self, row, line, col + lane, &held, lane);
} else {
    for (int lane = 0; lane < GPUC_LANES; lane++)
        ${name}_hold(self, row, line, lane < count ? col + lane : col, &held, lane);
}
for (int32_t going = 1; going${unless_faulted};) {
    for (int turn = 1; turn < GPUC_TURNS; turn++)
        for (int lane = 0; lane < GPUC_LANES; lane++)
            ${name}_turn(self, &held, lane);
    going = 0;
    for (int lane = 0; lane < GPUC_LANES; lane++)
        going |= ${name}_turn(self, &held, lane);
}

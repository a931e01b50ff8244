if (count >= GPUC_LANES) {
    ${name}_batch batch;
    count = gpuc_whole_lanes(count);
    ${name}_fill(self, row, line, col, &batch, (int)count);
    GPUC_EACH_LANE${long}(lane, gpuc_whole_lanes(count))
        ${name}_batched(self, row, line, col + lane, &batch, lane${passed_outs});
} else {
    GPUC_EACH_LANE(lane, (int)count)
        ${name}_element(self, row, line, col + lane${passed_outs});
}

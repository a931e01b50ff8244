if (count == ${block}) {
    GPUC_EACH_LANE${long}(lane, ${block})
        ${name}_element(self, row, line, col + lane${passed_held}${passed_outs});
} else {
    GPUC_EACH_LANE(lane, (int)count)
        ${name}_element(self, row, line, col + lane${passed_held}${passed_outs});
}

if (count == ${block}) {
    GPUC_EACH_LANE${long}(lane, ${block})
        ${name}_element(self, row, line, col + lane${passed_held}${passed_outs});

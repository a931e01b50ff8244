for (; stop - line >= ${several}; line += ${several}) {
    ${prefetch_lines}
    GPUC_EACH_LANE(lane, ${lanes_used}) {
        ${name}_part part = ${name}_get(&lanes, lane);
        GPUC_UNROLL
        for (int next = 0; next < ${several}; next++)
            part = ${name}_element(self, strip.row, line + next, strip.col + lane${passed_held}, part);
        ${name}_put(&lanes, lane, part);
    }
}

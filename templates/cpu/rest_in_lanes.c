for (int64_t col = run.from; col < run.to; col += GPUC_LANES) {
    const int count = (int)gpuc_min_i64(run.to - col, GPUC_LANES);
    ${name}_lanes lanes;
    GPUC_EACH_LANE(lane, count)
        ${name}_put(&lanes, lane, ${name}_element(self, row, run.line, col + lane, ${name}_none()));
    for (int lane = 0; lane < count; lane++)
        folded = ${name}_merge(self, folded, ${name}_widen(${name}_get(&lanes, lane)));
}

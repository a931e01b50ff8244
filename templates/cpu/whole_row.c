
/* At most GPUC_DEPTH rows, which finish side by side. */
GPUC_TASK void ${name}_rows(${name}_args args, int64_t row, int count) {
    const ${name}_args *const self = &args;
    ${rows_if_short}
    ${row_before}
    ${name}_total totals[GPUC_DEPTH];
    for (int lane = 0; lane < count; lane++)
        totals[lane] = ${name}_piece(self, row + lane, gpuc_whole_row(&self->space));
    GPUC_EACH_LANE(lane, count)
        ${name}_finish(self, row + lane, totals[lane]);
}

/* Memory gives more from two distant places than from one, so each has half of the lanes. */
const int64_t half = (run.to - run.from) / GPUC_LANES * (GPUC_LANES / 2), middle = run.from + half;
while (run.from < middle) {
    ${name}_lanes lanes;
    ${name}_clear(&lanes, GPUC_LANES);
    for (const int64_t stop = gpuc_min_i64(run.from + GPUC_DEPTH * GPUC_LANES / 2, middle); run.from < stop; run.from += GPUC_LANES / 2) {
        GPUC_UNROLL
        for (int64_t side = 0; side < 2; side++) {
            GPUC_EACH_LANE(lane, GPUC_LANES / 2) {
                const int64_t place = side * (GPUC_LANES / 2) + lane;
                ${name}_put(&lanes, place, ${name}_element(self, row, run.line, run.from + side * half + lane, ${name}_get(&lanes, place)));
            }
        }
    }
    folded = ${name}_merge(self, folded, ${name}_fold_lanes(self, &lanes));
}
run.from += half;

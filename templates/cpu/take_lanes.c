for (const int64_t stop = gpuc_lanes_end(run.from, run.to); run.from < stop; run.from += GPUC_LANES) {
    ${prefetch_lanes}
    GPUC_EACH_LANE${long}(lane, GPUC_LANES)
        ${name}_put(&lanes, lane, ${name}_element(self, row, run.line, run.from + lane, ${name}_get(&lanes, lane)));
}

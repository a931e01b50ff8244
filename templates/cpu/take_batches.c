for (const int64_t stop = gpuc_lanes_end(run.from, run.to); run.from < stop;) {
    const int count = (int)gpuc_min_i64(stop - run.from, GPUC_BATCH);
    ${name}_batch batch;
    ${name}_fill(self, row, run.line, run.from, &batch, count);
    for (int64_t done = 0; done < count; done += GPUC_LANES, run.from += GPUC_LANES) {
        ${prefetch_lanes}
        GPUC_EACH_LANE${long}(lane, GPUC_LANES)
            ${name}_put(&lanes, lane, ${name}_batched(self, row, run.line, run.from + lane, &batch, done + lane, ${name}_get(&lanes, lane)));
    }
}

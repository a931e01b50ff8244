GPUC_INLINE void ${name}_update(const ${name}_args *self, int64_t offset, ${name}_part right) {
    ${name}_part item;
    ${get_bin}
    item = ${name}_combine(self, item, right);
    ${put_bin}
}

/* Elements are computed in vector lanes, and then go to their bins one by one. */
GPUC_INLINE void ${name}_piece(const ${name}_args *self, gpuc_span run, ${name}_total *bins) {
    for (; run.from < run.to; gpuc_next_span(&run))
        for (int64_t col = run.from; col < run.to; col += ${name}_strip) {
            const int count = (int)gpuc_min_i64(run.to - col, ${name}_strip);
            ${offset_type} offsets[${name}_strip] GPUC_ALIGNED;
            ${name}_lanes lanes;
            GPUC_EACH_LANE(lane, count)
                ${name}_put(&lanes, lane, ${name}_element(self, run.line, col + lane, offsets, lane));
            ${prefetch_batch}
            if (bins) {
                GPUC_UNROLL
                for (int lane = 0; lane < count; lane++)
                    bins[offsets[lane]] = ${name}_merge(self, bins[offsets[lane]], ${name}_widen(${taken}));
                continue;
            }
            for (int lane = 0; lane < count; lane++)
                if (offsets[lane] >= 0)
                    ${name}_update(self, offsets[lane], ${taken});
        }
}

GPUC_TASK void ${name}_task(${name}_args args, const gpuc_tiling *tiling, int64_t task, int64_t count, ${name}_total *copies) {
    ${name}_total *const bins = tiling->partials ? copies + task * (count + 1) + 1 : NULL;
    for (int64_t bin = -1; bins && bin < count; bin++)
        bins[bin] = ${name}_widen(${name}_none());
    ${name}_piece(&args, gpuc_first_span(tiling, task), bins);
}

static void ${name}(gpuc_context *ctx, ${name}_args args) {
    ${call_prepare}
    const ${name}_args *const self = &args;
    const int64_t count = ${bins};
    const gpuc_tiling tiling = gpuc_tile_scatter(args.space, ${work}, count);
    ${name}_total *const copies = (${name}_total *)gpuc_scratch(ctx, tiling.partials * sizeof *copies);
    if (!gpuc_ready(ctx))
        return;
    GPUC_EACH_TASK(task, tiling.tasks, tiling.parallel, schedule(dynamic, gpuc_portion(&tiling)), ${name}_task(args, &tiling, task, count, copies));
    for (int64_t bin = 0; tiling.partials && bin < count; bin++) {
        ${name}_total folded = copies[bin + 1];
        for (int64_t task = 1; task < tiling.tasks; task++)
            folded = ${name}_merge(self, folded, copies[task * (count + 1) + bin + 1]);
        ${name}_update(self, bin, ${name}_narrow(folded));
    }
}

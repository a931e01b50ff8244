GPUC_INLINE ${name}_total ${name}_start(const ${name}_args *self) {
    ${name}_part item;
    ${start}
    return ${name}_widen(item);
}

GPUC_INLINE void ${name}_emit(const ${name}_args *self, int64_t row, int64_t line, int64_t col, ${name}_part item) {
    ${emitted}
}

GPUC_INLINE void ${name}_step(const ${name}_args *self, int64_t row, int64_t line, int64_t col, ${name}_total *running) {
    const ${name}_total next = ${name}_merge(self, *running, ${name}_widen(${name}_element(self, row, line, col)));
    ${name}_emit(self, row, line, col, ${name}_narrow(${exclusive} ? *running : next));
    *running = next;
}

GPUC_TASK void ${name}_task(${name}_args args, const gpuc_tiling *tiling, int64_t task) {
    const gpuc_strip strip = gpuc_task_strip(tiling, task);
    ${name}_total totals[${name}_strip] GPUC_ALIGNED;
    for (int lane = 0; lane < strip.width; lane++)
        totals[lane] = ${name}_start(&args);
    for (int64_t line = strip.from; line < strip.to; line++) {
        GPUC_EACH_LANE(lane, strip.width)
            ${name}_step(&args, strip.row, line, strip.col + lane, &totals[lane]);
    }
}

static void ${name}(gpuc_context *ctx, ${name}_args args) {
    ${call_prepare}
    const gpuc_tiling tiling = gpuc_tile_strips(args.space, ${name}_strip, ${work});
    GPUC_EACH_TASK(task, tiling.tasks, tiling.parallel, schedule(${schedule}), ${name}_task(args, &tiling, task));
}

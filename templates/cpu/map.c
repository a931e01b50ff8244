GPUC_INLINE void ${name}_piece(const ${name}_args *self, int64_t row, gpuc_span run, bool streams) {
    for (; run.from < run.to; gpuc_next_span(&run)) {
        ${first_border}
        for (int64_t line = run.line, col = run.from, count; col < run.to; col += count) {
            count = gpuc_min_i64(run.to - col, gpuc_to_boundary(&self->space, row, line, col, ${block}));
            ${prefetch_row}
            ${run_loops}
            ${aim}
            ${take_block}
            ${flush}
        }
        ${last_border}
    }
}
${short}
${short_task}

GPUC_TASK void ${name}_task(${name}_args args, const gpuc_tiling *tiling, int64_t task, bool streams) {
    const gpuc_group group = gpuc_task_group(tiling, task);
    ${memo}
    ${together}
    for (int64_t row = group.row; row < group.row + group.rows; row++)
        ${name}_piece(&args, row, gpuc_first_span(tiling, task), streams);
    gpuc_end_streams(streams);
}

static void ${name}(gpuc_context *ctx, ${name}_args args) {
    ${call_prepare}
    ${if_short}
    const gpuc_tiling tiling = gpuc_tile_rows(args.space, ${work}, ${follows});
    const bool streams = gpuc_streams_from(${streamed_width}, args.space, ${stored_bytes});
    ${separately}
    ${memo_rows}
    if (gpuc_ready(ctx))
        GPUC_EACH_TASK(task, tiling.tasks, tiling.parallel, schedule(${schedule}), ${name}_task(args, &tiling, task, streams));
}

/* Lanes lie along the rows, as the reads do, and each row of the tile is then stored whole. */
GPUC_TASK void ${name}_tile(${name}_args args, gpuc_tile_of_map tile, bool streams) {
    const ${name}_args *const self = &args;
    const int64_t line = tile.line;
    if (tile.rows < GPUC_NARROW) {
        for (int64_t row = tile.row, lane = 0; lane < tile.rows; lane++)
            for (int64_t col = tile.col; col < tile.col + tile.width; col++) {
                ${aim_across}
                ${name}_element(self, row + lane, line, col${direct_outs});
            }
        return;
    }
    if (tile.width < GPUC_NARROW) {
        for (int64_t row = tile.row, col = tile.col; col < tile.col + tile.width; col++)
            GPUC_EACH_LANE(lane, tile.rows) {
                ${aim_across}
                ${name}_element(self, row + lane, line, col${direct_outs});
            }
        return;
    }
    enum { stride = ${tile_width} + GPUC_TILE_PADDING };
    ${stage_tile}
    for (int first = 0; first < tile.width; first += GPUC_SQUARE) {
        for (int col = 0; col < gpuc_min_i32(tile.width - first, GPUC_SQUARE); col++) {
            ${prefetch_across}
            GPUC_EACH_LANE(lane, tile.rows)
                ${name}_element(self, tile.row + lane, line, tile.col + first + col${tile_outs});
        }
        ${turn_tile}
    }
    const int64_t row = tile.row, col = tile.col;
    for (int lane = 0; lane < tile.rows; lane++) {
        ${aim_across}
        ${flush_tile}
    }
    gpuc_end_streams(streams);
}

static void ${name}(gpuc_context *ctx, ${name}_args args) {
    ${call_prepare}
    const bool streams = gpuc_streams_from(GPUC_TILED_WIDTH, args.space, ${stored_bytes});
    GPUC_EACH_TASK(task, gpuc_count_tiles(args.space, ${tile_width}), gpuc_is_worth_threads(args.space, ${work}), schedule(static),
                   ${name}_tile(args, gpuc_task_tile(args.space, ${tile_width}, task), streams));
}

/* On the CPU, what a stage will read from memory starts on its way to the cache. The processor's
 * own prefetches are too short to keep memory busy, and stop while a later pass works. */
#include "emit/kernel_builder.h"
#include "graph/index.h"

enum { BARE_WORK = 3, WORK_PER_STREAM = 8 };

/* Fills the hole `prefetches` for the reads that run through memory, and that not all rows or lines
 * share. Returns how many there are. */
static int fill_streams(KernelBuilder *builder) {
    Graph *graph = builder->emitter->graph;
    const Stage *stage = builder->stage;
    const int outer =
        stage->tiled ? AXIS_COLUMN
        : stage_across_lines(stage->space.kind) || node_is(stage->extents[AXIS_ROW], 1) ? AXIS_LINE
                                                                                        : AXIS_ROW;
    const GPtrArray *reads = reads_along(
        builder, values_in_roles(graph->arena, usual_items(stage), ROLE_ELEMENT, ROLE_FOLD),
        stage->tiled ? AXIS_ROW : AXIS_COLUMN);
    Code *code = stage_code(builder, CODE_REPEATED);
    int streams = 0;
    for (guint i = 0; !stage->inside && i < reads->len; i++) {
        Node *read = reads->pdata[i];
        if (!node_is(stage->extents[outer], 1) &&
            !node_uses(graph, read, graph_variable(graph, GPUC_I64, 0, outer)))
            continue;
        const char *array = member_array(builder->members,
                                         plan_buffer(builder->emitter->plan, read->number), false);
        code_line(code, "gpuc_prefetch(%s, %s, count, sizeof *%s);", array,
                  code_value(code, read->args[0]), array);
        streams++;
    }
    holes_set(builder->holes, "prefetches", code->root->text->str);
    return streams;
}

static void fill_call(KernelBuilder *builder, const char *hole, const char *arguments) {
    holes_set(builder->holes, hole,
              arguments ? arena_printf(builder->emitter->arena, "%s_prefetch(self, %s);",
                                       builder->name, arguments)
                        : "");
}

/* The arguments for a pass's share of the next rows. The last, which stores, has twice as much. */
static const char *share_of(const KernelBuilder *builder, const char *line, const char *col, const char *count) {
    const int own = 1 + builder->last, all = builder->passes + 1;
    return arena_printf(builder->emitter->arena, "row + 1, %s, gpuc_share_ahead(self->space.width, %d, %d * %s, %d), %d * %s / %d", line, builder->pass, own, col, all, own, count, all);
}

/* A single pass reaches ahead of itself, and several share the work of bringing in the next rows.
 * If those are short, the first pass reaches ahead and the second brings them in. */
void fill_prefetches(KernelBuilder *builder) {
    const int streams = fill_streams(builder);
    const bool alone = streams > 0 && builder->passes == 1, shares = streams > 0 && !alone,
               next = shares && builder->pass == 1;
    /* With little work, and more so with several streams, the processor does better by itself. */
    const bool ahead = alone && builder->work > (streams == 1 ? BARE_WORK : WORK_PER_STREAM * streams);
    builder->bare = alone && streams == 1 && !ahead;
    fill_if(builder, streams > 0, "prefetch");
    fill_call(builder, "prefetch_lanes",
              ahead  ? "row, run.line, run.from + GPUC_AHEAD, GPUC_LANES"
              : shares ? share_of(builder, "run.line", "run.from", "GPUC_LANES")
                     : NULL);
    fill_call(builder, "prefetch_row",
              ahead  ? "row, line, col + GPUC_AHEAD, count"
              : shares ? share_of(builder, "line", "col", "count")
                     : NULL);
    fill_call(builder, "prefetch_short",
              next          ? "row + lane + GPUC_DEPTH, 0, 0, width"
              : streams > 0 && builder->pass == 0 ? "row + lane, 0, GPUC_AHEAD, width"
                            : NULL);
    fill_call(builder, "prefetch_line",
              next ? "0, line + next + GPUC_DEPTH, strip.col, strip.width" : NULL);
    fill_call(builder, "prefetch_across",
              streams > 0
                  ? "tile.row + GPUC_TILE_ROWS, line, tile.col + first + col, GPUC_TILE_ROWS"
                  : NULL);
    fill_call(builder, "prefetch_rows",
              alone || next ? "row + 2 * GPUC_ACROSS, 0, col * count, count" : NULL);
    fill_call(builder, "prefetch_narrow",
              alone ? "strip.row, line + GPUC_LANES * GPUC_DEPTH, col * GPUC_LANES, GPUC_LANES"
                    : NULL);
    fill_call(builder, "prefetch_batch", ahead ? "0, run.line, col + GPUC_AHEAD, count" : NULL);
    fill_call(builder, "prefetch_gathered",
              streams > 0 ? "row, 0, ahead, GPUC_RUNS * GPUC_RUN / 2" : NULL);
    fill_call(builder, "prefetch_spread",
              streams > 0 ? "row, 0, ahead + (length + start) / 2, GPUC_BLOCK / 2" : NULL);
    fill_call(builder, "prefetch_tested", streams > 0 ? "row, 0, ahead + first, GPUC_BLOCK" : NULL);
}

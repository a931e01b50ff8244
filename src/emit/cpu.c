/* A stage for the CPU: OpenMP threads over pieces, and vector lanes within them. */
#include "emit/kernel_builder.h"
#include "graph/index.h"

#include <string.h>

/* What is held for each lane stays in the first-level cache. */
enum { STRIP_BYTES = 24576, WIDEST_STRIP = 2048, BATCH = 256 };

/* A scan's or a filter's tile stays in the second. Shorter ones keep threads waiting on each other.
 */
enum { TILE_BYTES = 128 << 10, LONGEST_TILE = 16384 };

enum { GRANULE = 128 }; /* a multiple of GPUC_LANES, and of a scan's runs side by side */

enum { TREE = 512 }; /* as GPUC_TREE */

enum { LITTLE_WORK = 8, LONG_WORK = 14 };

static bool has_tree(const KernelBuilder *builder) {
    return accumulator_bytes(builder) * TREE <= STRIP_BYTES;
}

static const char *how_many(const KernelBuilder *builder, int fitting, int most) {
    return arena_printf(builder->emitter->arena, "%d",
                        CLAMP(fitting / GRANULE * GRANULE, GRANULE, most));
}

static const char *strip_of(const KernelBuilder *builder, int held_bytes, bool streamless) {
    const StageKind kind = builder->stage->space.kind;
    if (kind < STAGE_COLUMNS)
        return has_tree(builder) ? "GPUC_TREE" : "GPUC_LANES";
    if (streamless)
        return "GPUC_LANES";
    if (kind == STAGE_SCAN || kind == STAGE_FILTER)
        return "GPUC_RUNS * GPUC_RUN";
    return how_many(builder, STRIP_BYTES / (accumulator_bytes(builder) + held_bytes),
                    kind == STAGE_COLUMNS ? WIDEST_STRIP : BATCH);
}

static const char *element_function(KernelBuilder *builder, const char *word,
                                    const char *parameters, const Code *code) {
    holes_set(builder->holes, "word", word);
    holes_set(builder->holes, "parameters", parameters);
    holes_set(builder->holes, "element", code->root->text->str);
    holes_set(builder->holes, "joined",
              builder->joins ? "item"
                             : arena_printf(builder->emitter->arena, "%s_combine(self, left, item)",
                                            builder->name));
    const StageKind kind = builder->stage->space.kind;
    const char *template = !builder->folding       ? "element"
                           : kind <= STAGE_COLUMNS ? "element_joined"
                           : kind == STAGE_SCATTER ? "element_update"
                                                   : "element_part";
    return fill_for_target(builder->emitter, template, builder->holes);
}

/* The interior is convex, so it is what remains of a line after both ends are trimmed. */
static void fill_borders(KernelBuilder *builder) {
    const Emitter *emitter = builder->emitter;
    const Stage *stage = builder->stage;
    Holes *holes = builder->holes;
    if (stage->inside) {
        Code *test = stage_code(builder, CODE_REPEATED),
             *border = stage_code(builder, CODE_REPEATED);
        Node *reach = graph_variable(emitter->graph, GPUC_I64, 0, SLOT_REACH);
        GHashTable *done = arena_table(emitter->arena, NULL, NULL);
        g_hash_table_insert(done, reach, graph_i64(emitter->graph, 0));
        code_line(
            test, "return %s;",
            code_definition(test, graph_replace(emitter->graph, stage->inside, done, LEVEL(0))));
        holes_set(holes, "inside", test->root->text->str);
        print_elements(builder, stage->items, border, NULL);
        holes_set(holes, "border", element_function(builder, "border", "", border));
        holes_set(holes, "elements", fill_for_target(emitter, "interior", holes));
        holes_set(
            holes, "take_border",
            fill_for_target(emitter, builder->folding ? "take_border_part" : "take_border", holes));
    }
    fill_if(builder, stage->inside, "first_border");
    fill_if(builder, stage->inside, "last_border");
}

/* Whole blocks of a map or of a reduction's lanes may have an element function of their own. */
static void fill_batches(KernelBuilder *builder, GHashTable *targets) {
    Arena *arena = builder->emitter->arena;
    Holes *holes = builder->holes;
    const Stage *stage = builder->stage;
    Code *code = stage_code(builder, CODE_REPEATED);
    builder->batched = stage->space.kind < STAGE_COLUMNS && !stage->tiled && !builder->ordered &&
                       builder->work < WORK_OF_A_LOOP && !(builder->memo && builder->last) &&
                       compute_in_batches(builder, code);
    if (!builder->batched)
        return;
    memo_use(builder, code);
    print_elements(builder, usual_items(stage), code, targets);
    const char *parameters =
        arena_printf(arena, ", const %s_batch *batch, int64_t lane%s", builder->name,
                     (char *)g_hash_table_lookup(holes, "outs"));
    holes_set(holes, "batched", element_function(builder, "batched", parameters, code));
    holes_set(holes, "elements", fill_for_target(builder->emitter, "batch", holes));
}

/* Returns whether the element function takes values that are held for each lane. */
static bool fill_elements(KernelBuilder *builder) {
    Arena *arena = builder->emitter->arena;
    Holes *holes = builder->holes;
    const bool columns = builder->stage->space.kind == STAGE_COLUMNS;
    Code *code = stage_code(builder, CODE_REPEATED);
    holes_set(holes, "held", "");
    holes_set(holes, "outs", "");
    GHashTable *targets = builder->folding ? NULL : stage_stores(builder, false);
    const int held_bytes = columns ? hold_per_column(builder, code) : 0;
    const GPtrArray *values =
        values_in_roles(arena, builder->stage->items, ROLE_ELEMENT, ROLE_FOLD);
    const bool column_shows = needs_column(code, values);
    const bool holds = held_bytes > 0 || (!builder->folding && run_in_lock_step(builder, code));
    if (builder->memo)
        member_memo(builder->members, builder->memo->result->buffers[0]);
    memo_use(builder, code);
    print_elements(builder, usual_items(builder->stage), code, targets);
    const char *held =
        holds ? arena_printf(arena, ", const %s_held *held, int lane", builder->name) : "";
    holes_set(holes, "elements",
              element_function(
                  builder, "element",
                  arena_printf(arena, "%s%s", held, (char *)g_hash_table_lookup(holes, "outs")),
                  code));
    holes_set(holes, "passed_held", holds ? ", &held, lane" : "");
    /* If nothing streams along a line, a strip is narrow, and spare lanes repeat its first column.
     */
    const bool streamless = held_bytes > 0 && contiguous_reads(builder, values)->len == 0;
    const bool pads = streamless && builder->work < WORK_OF_A_LOOP && !column_shows;
    holes_set(holes, "strip", strip_of(builder, held_bytes, streamless));
    holes_set(holes, "lanes_used", pads ? "GPUC_LANES" : "strip.width");
    fill_if(builder, pads, "pad_columns");
    fill_if(builder, holds && columns, "hold_columns");
    fill_if(builder, holds && !columns, "run_loops");
    fill_batches(builder, targets);
    holes_set(holes, "block",
              holds              ? "GPUC_LANES"
              : builder->batched ? "GPUC_BATCH"
                                 : "GPUC_BLOCK");
    fill_borders(builder);
    return holds;
}

/* Where the axis that has the lanes is too short to fill them, they lie along the other. */
static void fill_other_axis(KernelBuilder *builder, bool can) {
    const Stage *stage = builder->stage;
    builder->takes_short_rows = can && stage->space.kind == STAGE_ROWS && !stage->inside &&
                                node_is(stage->extents[AXIS_LINE], 1) &&
                                (!builder->before || builder->before->takes_short_rows);
    bool along = true;
    for (const KernelBuilder *pass = builder; pass; pass = pass->before)
        along &= !pass->ordered && has_tree(pass);
    holes_set(builder->holes, "longest", along ? "GPUC_SHORT" : "GPUC_SHORTEST - 1");
    holes_set(builder->holes, "across", along ? "GPUC_ACROSS" : "GPUC_LANES");
    fill_if(builder, along, "along");
    fill_if(builder, along, "if_along");
    const char *template = builder->folding ? "short_folds" : "short_maps";
    holes_set(builder->holes, "short",
              builder->takes_short_rows
                  ? fill_for_target(builder->emitter, template, builder->holes)
                  : "");
    fill_if(builder, builder->takes_short_rows, "short_task");
    fill_if(builder, builder->takes_short_rows, "if_short");
    fill_if(builder, builder->takes_short_rows, "rows_if_short");
    can &= stage->space.kind == STAGE_COLUMNS && !builder->ordered && !builder->before;
    fill_if(builder, can, "narrow_strip");
    fill_if(builder, can, "if_narrow");
}

static void fill_passes(KernelBuilder *builder, bool plain) {
    Arena *arena = builder->emitter->arena;
    Holes *holes = builder->holes;
    const char *before = builder->before ? builder->before->name : NULL;
    int work = 0;
    for (const KernelBuilder *pass = builder; pass; pass = pass->before)
        work += pass->work;
    holes_set(holes, "work", arena_printf(arena, "%d", work));
    holes_set(holes, "follows", before ? "true" : "false");
    holes_set(holes, "row_before",
              before ? arena_printf(arena, "%s_rows(args.before, row, count);", before) : "");
    holes_set(holes, "short_before",
              before ? arena_printf(arena, "%s_short(args.before, row, count);", before) : "");
    fill_if(builder, before, "separately");
    fill_if(builder, before, "together");
    fill_if(builder, before, "lines_together");
    fill_other_axis(builder, plain);
    fill_if(builder, !builder->last, "whole_row");
}

static const char *offset_type(const KernelBuilder *builder) {
    const Item *item = builder->stage->items->pdata[0];
    const Node *bins = shape_count(builder->emitter->graph, &item->buffers[0]->shape);
    Whole lowest, highest;
    node_range(bins->kind == NODE_CONSTANT ? bins : item->values[item->width], &lowest, &highest);
    return highest <= INT32_MAX ? "int32_t" : "int64_t";
}

/* A count need not pass its constant through the lanes. */
static const char *scattered_value(const KernelBuilder *builder) {
    Arena *arena = builder->emitter->arena;
    const Item *item = builder->stage->items->pdata[0];
    if (item->width > 1 || item->values[0]->kind != NODE_CONSTANT)
        return arena_printf(arena, "%s_get(&lanes, lane)", builder->name);
    return arena_printf(arena, "(%s_part){%s}", builder->name,
                        constant_text(arena, item->values[0]));
}

/* The holes that say how elements come into the accumulator. */
static void fill_folding(KernelBuilder *builder, bool uneven) {
    Holes *holes = builder->holes;
    bool in_groups = builder->before;
    for (guint i = 0; i < builder->folds->len; i++) {
        const Fold *fold = builder->folds->pdata[i];
        in_groups |= fold->wide || !fold->identities;
    }
    holes_set(holes, "stop", in_groups ? "gpuc_min_i64(line + GPUC_DEPTH, strip.to)" : "strip.to");
    holes_set(
        holes, "take_lanes",
        fill_for_target(builder->emitter, builder->batched ? "take_batches" : "take_lanes", holes));
    holes_set(holes, "lanes",
              uneven ? ""
                     : fill_for_target(builder->emitter,
                                       builder->ordered ? "lanes_in_order" : builder->bare ? "lanes_in_halves" : "lanes", holes));
    const bool little = builder->work <= LITTLE_WORK;
    fill_if(builder, builder->work < LONG_WORK, "four_lines");
    fill_if(builder, !little, "compute_first");
    holes_set(
        holes, "rest",
        fill_for_target(builder->emitter, little || uneven ? "rest" : "rest_in_lanes", holes));
    holes_set(holes, "scanned",
              arena_printf(builder->emitter->arena,
                           little ? "%s_element(self, row, 0, from + lane)" : "%s_get(strip, lane)",
                           builder->name));
}

/* The first pass through a loop may read the caller's arrays, so it takes only one turn. */
static void fill_call(KernelBuilder *builder) {
    const Emitter *emitter = builder->emitter;
    const Sweeps *sweeps = emitter->sweeps;
    Code *host = builder->members->host;
    if (!sweeps) {
        holes_set(builder->holes, "call",
                  arena_printf(emitter->arena, "%s(ctx, args);", builder->name));
        return;
    }
    GString *swaps = arena_text(emitter->arena);
    for (guint i = 0; i < sweeps->arrays->len; i++) {
        const Move *move = sweeps->arrays->pdata[i];
        const Buffer *stored = plan_buffer(emitter->plan, move->value->number);
        const char *from = member_array(builder->members, move->target, false) + strlen("self->");
        const char *to = member_array(builder->members, stored, true) + strlen("self->");
        g_string_append_printf(swaps, "args.%s = even.%s;\nargs.%s = (%s *)even.%s;\n", from, to,
                               to, c_type(stored->type), from);
    }
    holes_set(builder->holes, "swaps", swaps->str);
    holes_set(builder->holes, "call",
              arena_printf(emitter->arena, "%s += %s_sweep(ctx, args, %s, %s > 1 ? %s : 1) - 1;",
                           code_value(host, sweeps->counter), builder->name,
                           code_name(host, sweeps->reach), emitter->pass,
                           code_definition(host, sweeps->left)));
}

const char *build_for_cpu(KernelBuilder *builder) {
    Holes *holes = builder->holes;
    const StageKind kind = builder->stage->space.kind;
    const bool uneven = builder->work >= WORK_OF_A_LOOP;
    if (kind == STAGE_SCALAR) {
        fill_call(builder);
        return NULL;
    }
    if (kind == STAGE_SCATTER)
        holes_set(holes, "offset_type", offset_type(builder));
    const bool holds = fill_elements(builder);
    fill_call(builder);
    fill_prefetches(builder);
    holes_set(holes, "long", builder->work >= LONG_WORK && !uneven ? "_INTERLEAVED" : "");
    fill_passes(builder, !holds && !uneven);
    holes_set(holes, "schedule", uneven ? "dynamic, tiling.chunk" : "static");
    holes_set(holes, "whole",
              builder->folding
                  ? ""
                  : fill_for_target(builder->emitter,
                                    builder->batched ? "whole_batch" : "whole_block", holes));
    if (!builder->folding)
        return builder->stage->tiled ? "tiles" : "map";
    fill_folding(builder, uneven);
    if (kind == STAGE_SCATTER)
        holes_set(holes, "taken", scattered_value(builder));
    if (kind >= STAGE_SCAN && kind <= STAGE_FILTER) {
        Code *code = stage_code(builder, CODE_REPEATED);
        const int bytes =
            kind == STAGE_FILTER ? compress_reads(builder, code) : accumulator_bytes(builder);
        holes_set(holes, "span", how_many(builder, TILE_BYTES / bytes, LONGEST_TILE));
        print_emitted(builder, code,
                      kind == STAGE_SCAN_COLUMNS ? NULL : stage_stores(builder, true));
        holes_set(holes, "emitted", code->root->text->str);
        fill_if(builder, kind != STAGE_SCAN_COLUMNS, "relay");
    }
    return stage_kind_name(kind == STAGE_REDUCE ? STAGE_ROWS : kind);
}

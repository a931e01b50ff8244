/* Builds the passes of one kernel in order, and its launch. */
#include "emit/kernel_builder.h"

static const char *quote_source(const Emitter *emitter, Stage *stage) {
    Arena *arena = emitter->arena;
    const GPtrArray *lines = source_lines(emitter->plan, 1, &stage);
    GString *text = arena_text(arena);
    for (guint i = 0; i < lines->len; i++) {
        const int line = GPOINTER_TO_INT(lines->pdata[i]);
        const char *source = source_line(arena, emitter->plan->program->source, line);
        g_string_append_printf(text, "%s * %s", i ? "\n" : "",
                               c_comment(arena, arena_printf(arena, "%3d | %s", line, source)));
    }
    return text->str;
}

static const char *stage_name(const Emitter *emitter, const Stage *stage, int number, bool alone) {
    const char *name = NULL;
    for (guint i = 0; i < stage->items->len && !name; i++) {
        const Item *item = stage->items->pdata[i];
        for (int k = 0; k < item->width && !name; k++)
            name = item->buffers[k]->stored ? item->buffers[k]->name : NULL;
    }
    name = name ? name : stage_kind_name(stage->space.kind);
    /* The passes and variants of a stage are 1a, 1b and so on. */
    GString *letters = arena_text(emitter->arena);
    const int earlier = emitter->kernels[number]++;
    for (int rest = alone && earlier == 0 ? 0 : earlier + 1; rest > 0; rest = (rest - 1) / 26)
        g_string_prepend_c(letters, (char)('a' + (rest - 1) % 26));
    return arena_printf(emitter->arena, "%s_%d%s_%s", emitter->prefix, number, letters->str, name);
}

static const char *heading_of(const Emitter *emitter, const Variant *variant, int number,
                              guint pass) {
    const Stage *stage = variant->passes->pdata[pass];
    GString *text = arena_text(emitter->arena);
    g_string_printf(text, "Stage %d: %s", number, stage_kind_name(stage->space.kind));
    if (variant->passes->len > 1)
        g_string_append_printf(text, ", pass %u of %u", pass + 1, variant->passes->len);
    if (variant->condition->kind != NODE_CONSTANT)
        g_string_append_printf(text, ", when %s",
                               describe_condition(emitter->plan, variant->condition));
    return c_comment(emitter->arena, text->str);
}

static const char *extents_of(Code *host, const Stage *stage) {
    const char *extents[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        extents[axis] = code_value(host, stage->extents[axis]);
    return arena_printf(host->emitter->arena, "%s{%s, %s, %s}",
                        host->emitter->target == TARGET_CUDA ? "" : "(gpuc_extents)", extents[0],
                        extents[1], extents[2]);
}

void fill_from(KernelBuilder *builder, const char *hole, const char *template) {
    holes_set(builder->holes, hole,
              template ? fill_for_target(builder->emitter, template, builder->holes) : "");
}

void fill_if(KernelBuilder *builder, bool wanted, const char *hole) {
    fill_from(builder, hole, wanted ? hole : NULL);
}

static const char *build_pass(KernelBuilder *builder) {
    Emitter *emitter = builder->emitter;
    Holes *holes = builder->holes;
    const StageKind kind = builder->stage->space.kind;
    const GPtrArray *values = element_values(emitter->arena, builder->stage);
    builder->work = 1 + work_of(emitter->graph, (int)values->len, (Node **)values->pdata);
    holes_set(holes, "name", builder->name);
    holes_set(holes, "before", builder->before ? builder->before->name : "");
    holes_set(holes, "accumulator", "");
    accumulator_lay_out(builder);
    if (kind == STAGE_SCAN || kind == STAGE_SCAN_COLUMNS)
        fill_start(builder);
    else if (builder->folding && kind == STAGE_SCATTER)
        fill_bins(builder);
    else if (builder->folding)
        fill_finish(builder);
    static const char *(*const build[])(KernelBuilder *) = {build_for_cuda, build_for_cpu,
                                                            build_for_opencl};
    const char *kernel = build[emitter->target](builder);
    if (builder->folding)
        accumulator_define(builder);
    fill_prepare(builder);
    holes_set(holes, "members", builder->members->declarations->str);
    if (emitter->target != TARGET_CUDA) {
        holes_set(holes, "before_member",
                  builder->before
                      ? arena_printf(emitter->arena, "%s_args before;", builder->before->name)
                      : "");
        holes_set(holes, "args", fill_for_target(emitter, "args", holes));
    }
    fill_from(builder, "kernel", kernel);
    if (emitter->sweeps)
        fill_from(builder, "kernel", "sweeps");
    const bool opencl = emitter->target == TARGET_OPENCL;
    if (opencl)
        finish_for_opencl(builder);
    return fill_for_target(emitter, kind == STAGE_SCALAR && !opencl ? "scalar" : "stage", holes);
}

/* A pass is a member of the one after it. */
static Members *members_for(Emitter *emitter, Code *host, const Variant *variant, guint pass) {
    GString *path = g_string_assign(arena_text(emitter->arena), "args");
    for (guint i = pass + 1; i < variant->passes->len; i++)
        g_string_append(path, ".before");
    Members *members =
        members_new(emitter, host, path->str, extents_of(host, variant->passes->pdata[pass]));
    members->fresh = traffic_of(emitter->plan, (int)pass, (Stage **)variant->passes->pdata).stores;
    return members;
}

const char *emit_kernel(Emitter *emitter, Code *host, const Variant *variant, int number) {
    Arena *arena = emitter->arena;
    GString *definitions = arena_text(arena), *arguments = arena_text(arena);
    KernelBuilder *builder = ARENA_NEW(arena, KernelBuilder, variant->passes->len);
    const Memo memo =
        emitter->target == TARGET_CPU ? memo_find(emitter->graph, variant) : (Memo){0};
    for (guint pass = 0; pass < variant->passes->len; pass++) {
        Stage *stage = variant->passes->pdata[pass];
        builder += pass > 0;
        *builder = (KernelBuilder){
            .emitter = emitter,
            .stage = stage,
            .before = pass > 0 ? builder - 1 : NULL,
            .pass = (int)pass,
            .passes = (int)variant->passes->len,
            .last = pass + 1 == variant->passes->len,
            .memo = memo.value && pass + 2 >= variant->passes->len ? &memo : NULL,
            .name = stage_name(emitter, stage, number,
                               variant->passes->len == 1 && node_is(variant->condition, 1)),
            .members = members_for(emitter, host, variant, pass),
            .folds = arena_list(arena),
            .holes = holes_new(arena)};
        holes_set(builder->holes, "source", quote_source(emitter, stage));
        holes_set(builder->holes, "heading", heading_of(emitter, variant, number, pass));
        g_string_append_printf(definitions, "%s\n", build_pass(builder));
        g_string_append(arguments, builder->members->arguments->str);
    }
    holes_set(builder->holes, "arguments", arguments->str);
    fill_stage_marks(emitter, variant, builder->name, builder->holes);
    g_string_append(host->root->text, fill_for_target(emitter, "launch", builder->holes));
    return definitions->str;
}

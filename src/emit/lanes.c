/* On the CPU, values that are held for each vector lane, so that a loop can run outside the loop
 * over lanes: the state of a LOOP in lock step, and what a column needs on every line. */
#include "emit/kernel_builder.h"
#include "graph/index.h"

Held held_new(KernelBuilder *builder, const char *count) {
    Arena *arena = builder->emitter->arena;
    return (Held){builder, count, arena_list(arena), arena_list(arena), arena_text(arena)};
}

/* Lanes of one width keep the vectors full, so a bool takes 32 bits. */
const char *held_add(Held *held, Node *value, const char *wanted) {
    const char *name = names_take(held->builder->members->names, wanted);
    g_string_append_printf(held->declarations, "%s %s[%s];\n",
                           c_type(value->type == GPUC_BOOL ? GPUC_I32 : value->type), name,
                           held->count);
    char *field = arena_printf(held->builder->emitter->arena, "held->%s[lane]", name);
    g_ptr_array_add(held->values, value);
    g_ptr_array_add(held->fields, field);
    return field;
}

void held_define(const Held *held) {
    KernelBuilder *builder = held->builder;
    Code *code = stage_code(builder, CODE_REPEATED);
    for (guint i = 0; i < held->values->len; i++)
        code_expect(code, held->values->pdata[i]);
    for (guint i = 0; i < held->values->len; i++)
        code_line(code, "%s = %s;", (char *)held->fields->pdata[i],
                  code_definition(code, held->values->pdata[i]));
    holes_set(builder->holes, "held_fields", held->declarations->str);
    holes_set(builder->holes, "hold", code->root->text->str);
    fill_from(builder, "held", "held");
}

void bind_held(Code *code, const Node *node, const char *field) {
    code_bind(code, node,
              node->type == GPUC_BOOL ? arena_printf(code->emitter->arena, "(%s != 0)", field)
                                      : field);
}

/* Index arithmetic and reads of neighbours are as quick where they stand. */
static void find_per_column(Held *held, Node *node, GHashTable *seen) {
    Graph *graph = held->builder->emitter->graph;
    Node *col = graph_variable(graph, GPUC_I64, 0, AXIS_COLUMN);
    if (!node->free || !node->on_device || held->values->len == MOST_HELD ||
        !g_hash_table_add(seen, node))
        return;
    if (node->free != LEVEL(0) || node_is_binder(node) ||
        node_uses(graph, node, graph_variable(graph, GPUC_I64, 0, AXIS_LINE))) {
        for (int i = 0; i < node->count; i++)
            find_per_column(held, node->args[i], seen);
    } else if (node_uses(graph, node, col) &&
               !(node->kind == NODE_FETCH && index_steps_by_one(graph, node->args[0], col))) {
        held_add(held, node, node->name);
    }
}

int hold_per_column(KernelBuilder *builder, Code *element) {
    Arena *arena = builder->emitter->arena;
    const GPtrArray *values =
        values_in_roles(arena, builder->stage->items, ROLE_ELEMENT, ROLE_FOLD);
    Held held = held_new(builder, arena_printf(arena, "%s_strip", builder->name));
    GHashTable *seen = arena_table(arena, NULL, NULL);
    for (guint i = 0; !node_is(builder->stage->extents[AXIS_LINE], 1) && i < values->len; i++)
        find_per_column(&held, values->pdata[i], seen);
    if (held.values->len == 0)
        return 0;
    held_define(&held);
    int bytes = 0;
    for (guint i = 0; i < held.values->len; i++) {
        const Node *node = held.values->pdata[i];
        bind_held(element, node, held.fields->pdata[i]);
        bytes += MAX((int)gpuc_type_size(node->type), 4);
    }
    return bytes;
}

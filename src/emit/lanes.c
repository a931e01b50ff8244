/* On the CPU, values that are held for each vector lane, so that a loop can run outside the loop
 * over lanes: the state of a LOOP in lock step, and what a column needs on every line. */
#include "emit/kernel_builder.h"
#include "graph/index.h"

enum { MOST_HELD = 32 };

typedef struct {
    KernelBuilder *builder;
    GPtrArray *nodes;
    GHashTable *seen;
    bool plain; /* the loop's body is arithmetic that any values can go through */
} Held;

static Held held_new(KernelBuilder *builder) {
    Arena *arena = builder->emitter->arena;
    return (Held){builder, arena_list(arena), arena_table(arena, NULL, NULL), true};
}

/* Lanes of one width keep the vectors full, so a bool takes 32 bits. */
static const char *add_field(KernelBuilder *builder, GString *fields, const Node *like,
                             const char *count) {
    const char *name = names_take(builder->members->names, like->name);
    g_string_append_printf(fields, "%s %s[%s];\n",
                           c_type(like->type == GPUC_BOOL ? GPUC_I32 : like->type), name, count);
    return arena_printf(builder->emitter->arena, "held->%s[lane]", name);
}

static const char *reading(const Code *code, gpuc_type type, const char *field) {
    return type == GPUC_BOOL ? arena_printf(code->emitter->arena, "(%s != 0)", field) : field;
}

/* Fills the hole `held` with the struct, and the function that gives one lane these values. */
static const char **define_held(KernelBuilder *builder, const GPtrArray *values,
                                Node *const *namesakes, const char *count) {
    Arena *arena = builder->emitter->arena;
    const char **fields = ARENA_NEW(arena, const char *, values->len);
    GString *declarations = arena_text(arena);
    Code *code = stage_code(builder, CODE_REPEATED);
    for (guint i = 0; i < values->len; i++)
        code_expect(code, values->pdata[i]);
    for (guint i = 0; i < values->len; i++) {
        fields[i] = add_field(builder, declarations, namesakes[i], count);
        code_line(code, "%s = %s;", fields[i], code_definition(code, values->pdata[i]));
    }
    holes_set(builder->holes, "held_fields", declarations->str);
    holes_set(builder->holes, "hold", code->root->text->str);
    holes_set(builder->holes, "held", fill_for_target(builder->emitter, "held", builder->holes));
    return fields;
}

static void find_invariants(Held *held, Node *node) {
    if (!node->free || !g_hash_table_add(held->seen, node))
        return;
    if (node->free == LEVEL(0)) {
        g_ptr_array_add(held->nodes, node);
        return;
    }
    held->plain &= node->kind != NODE_FETCH && node->kind != NODE_CHECK &&
                   node->kind != NODE_PICK && node->kind != NODE_LOOP && node->kind != NODE_REDUCE;
    for (int i = 0; i < node->count; i++)
        find_invariants(held, node->args[i]);
}

static Node *first_loop(const KernelBuilder *builder) {
    const GPtrArray *nodes = element_nodes(builder->emitter->graph, builder->stage);
    for (guint i = 0; i < nodes->len; i++) {
        Node *node = nodes->pdata[i];
        if (node->kind == NODE_LOOP && node->free == LEVEL(0))
            return node;
    }
    return NULL;
}

/* A lane whose loop has ended keeps its values. A count can add the test itself. */
static Node *if_going(Graph *graph, Node *going, Node *next, Node *now) {
    if (!type_is_float(now->type) &&
        next == graph_binary(graph, OP_ADD, now, graph_whole(graph, now->type, 1)))
        return graph_binary(graph, OP_ADD, now, graph_cast(graph, now->type, going));
    return graph_select(graph, going, next, now);
}

static void print_turn(KernelBuilder *builder, const Node *loop, const GPtrArray *invariants,
                       const char **fields) {
    Graph *graph = builder->emitter->graph;
    const int width = (int)loop->number;
    Code *code = code_new(builder->emitter, CODE_REPEATED, builder->members,
                          builder->members->names, loop->level);
    Node **nexts = ARENA_NEW(graph->arena, Node *, width), *going = loop->args[width];
    for (guint i = 0; i < invariants->len; i++)
        code_bind(code, invariants->pdata[i],
                  reading(code, ((Node *)invariants->pdata[i])->type, fields[width + i]));
    for (int i = 0; i < width; i++) {
        Node *next = loop->args[width + 1 + i],
             *now = graph_variable(graph, next->type, loop->level, i);
        nexts[i] = next == now ? NULL : if_going(graph, going, next, now);
        code_bind(code, now, reading(code, now->type, fields[i]));
        if (!nexts[i])
            continue;
        const char *name = names_take(code->names, next->name);
        code_line(code, "const %s %s = %s;", c_type(now->type), name, fields[i]);
        code_bind(code, now, name);
        code_expect(code, nexts[i]);
    }
    const char *test = code_name(code, going);
    for (int i = 0; i < width; i++)
        if (nexts[i])
            code_line(code, "%s = %s;", fields[i], code_definition(code, nexts[i]));
    code_line(code, "return %s;", test);
    holes_set(builder->holes, "turn", code->root->text->str);
}

bool run_in_lock_step(KernelBuilder *builder, Code *element) {
    Graph *graph = builder->emitter->graph;
    Node *loop = first_loop(builder);
    Held held = held_new(builder);
    for (int i = loop ? loop->outer : 0; loop && i < loop->count; i++)
        find_invariants(&held, loop->args[i]);
    if (!loop || !held.plain || loop->number + held.nodes->len > MOST_HELD)
        return false;
    const int width = (int)loop->number;
    GPtrArray *values = arena_list(graph->arena), *namesakes = arena_list(graph->arena);
    for (int i = 0; i < width; i++) {
        g_ptr_array_add(values, loop->args[i]);
        g_ptr_array_add(namesakes, loop->args[width + 1 + i]);
    }
    g_ptr_array_extend(values, held.nodes, NULL, NULL);
    g_ptr_array_extend(namesakes, held.nodes, NULL, NULL);
    const char **fields = define_held(builder, values, (Node **)namesakes->pdata, "GPUC_LANES");
    print_turn(builder, loop, held.nodes, fields);
    for (int i = 0; i < width; i++)
        code_bind(element, graph_result(graph, loop, i),
                  reading(element, loop->args[i]->type, fields[i]));
    const char *faulted = arena_printf(graph->arena, " && !gpuc_faulted(&%s)",
                                       member_scalar(builder->members, "fault"));
    holes_set(builder->holes, "unless_faulted", builder->emitter->plan->can_fault ? faulted : "");
    holes_set(builder->holes, "held",
              fill_for_target(builder->emitter, "lock_step", builder->holes));
    return true;
}

/* Index arithmetic and reads of neighbours are as quick where they stand. */
static void find_per_column(Held *held, Node *node) {
    Graph *graph = held->builder->emitter->graph;
    Node *col = graph_variable(graph, GPUC_I64, 0, AXIS_COLUMN);
    if (!node->free || !node->on_device || held->nodes->len == MOST_HELD ||
        !g_hash_table_add(held->seen, node))
        return;
    if (node->free != LEVEL(0) || node_is_binder(node) ||
        node_uses(graph, node, graph_variable(graph, GPUC_I64, 0, AXIS_LINE))) {
        for (int i = 0; i < node->count; i++)
            find_per_column(held, node->args[i]);
    } else if (node_uses(graph, node, col) &&
               !(node->kind == NODE_FETCH && index_steps_by_one(graph, node->args[0], col))) {
        g_ptr_array_add(held->nodes, node);
    }
}

int hold_per_column(KernelBuilder *builder, Code *element) {
    const GPtrArray *values =
        values_in_roles(builder->emitter->arena, builder->stage->items, ROLE_ELEMENT, ROLE_FOLD);
    Held held = held_new(builder);
    for (guint i = 0; !node_is(builder->stage->extents[AXIS_LINE], 1) && i < values->len; i++)
        find_per_column(&held, values->pdata[i]);
    if (held.nodes->len == 0)
        return 0;
    const char **fields =
        define_held(builder, held.nodes, (Node **)held.nodes->pdata,
                    arena_printf(builder->emitter->arena, "%s_strip", builder->name));
    int bytes = 0;
    for (guint i = 0; i < held.nodes->len; i++) {
        const Node *node = held.nodes->pdata[i];
        code_bind(element, node, reading(element, node->type, fields[i]));
        bytes += MAX((int)gpuc_type_size(node->type), 4);
    }
    return bytes;
}

/* On the CPU, values that are held for each vector lane, so that a loop can run outside the loop
 * over lanes: the state of a LOOP in lock step, and what a column needs on every line. */
#include "emit/kernel_builder.h"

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

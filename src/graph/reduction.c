/* Applies the operator of a reduction, and recognises the common ones. */
#include "graph/reduction.h"

Combiner reduce_combiner(const Node *reduce) {
    return (Combiner){reduce->level, (int)reduce->number, reduce_combinations(reduce)};
}

Node *combiner_operand(Graph *graph, Combiner combiner, int which, bool right) {
    return graph_variable(graph, combiner.combinations[which]->type, combiner.level,
                          SLOT_OPERANDS + (right ? combiner.width : 0) + which);
}

void combiner_apply(Graph *graph, Combiner combiner, Node *const *left, Node *const *right,
                    Node **results) {
    const int count = SLOT_OPERANDS + 2 * combiner.width;
    Node **values = ARENA_NEW(graph->arena, Node *, count);
    for (int i = 0; i < SLOT_OPERANDS; i++)
        values[i] = graph_i64(graph, 0);
    for (int i = 0; i < combiner.width; i++) {
        values[SLOT_OPERANDS + i] = left[i];
        values[SLOT_OPERANDS + combiner.width + i] = right[i];
    }
    for (int i = 0; i < combiner.width; i++)
        results[i] =
            graph_substitute(graph, combiner.combinations[i], combiner.level, count, values);
}

bool combiner_commutes(Graph *graph, Combiner combiner) {
    Node **left = ARENA_NEW(graph->arena, Node *, 3 * combiner.width);
    Node **right = left + combiner.width, **exchanged = right + combiner.width;
    for (int i = 0; i < combiner.width; i++) {
        left[i] = combiner_operand(graph, combiner, i, false);
        right[i] = combiner_operand(graph, combiner, i, true);
    }
    combiner_apply(graph, combiner, right, left, exchanged);
    for (int i = 0; i < combiner.width; i++)
        if (exchanged[i] != combiner.combinations[i])
            return false;
    return true;
}

Node *combiner_identity(Graph *graph, Combiner combiner, int which) {
    const Node *node = combiner.combinations[which];
    const Node *left = combiner_operand(graph, combiner, which, false);
    const Node *right = combiner_operand(graph, combiner, which, true);
    if (node->kind != NODE_OP || node->count != 2 ||
        !((node->args[0] == left && node->args[1] == right) ||
          (node->args[0] == right && node->args[1] == left)))
        return NULL;
    switch (node->number) {
    case OP_ADD: return graph_real(graph, node->type, -0.0);
    case OP_OR:
    case OP_XOR: return graph_whole(graph, node->type, 0);
    case OP_MULTIPLY: return graph_whole(graph, node->type, 1);
    case OP_AND: return graph_whole(graph, node->type, -1);
    case OP_MIN: return graph_extreme(graph, node->type, true);
    case OP_MAX: return graph_extreme(graph, node->type, false);
    default: return NULL;
    }
}

bool combiner_sums_floats(Graph *graph, Combiner combiner) {
    const Node *first = combiner.combinations[0];
    return combiner.width == 1 && node_is_op(first, OP_ADD) && type_is_float(first->type) &&
           combiner_identity(graph, combiner, 0);
}

Node *graph_add_product(Graph *graph, Node *total, Node *element) {
    if (!node_is_op(element, OP_MULTIPLY))
        return graph_binary(graph, OP_ADD, total, element);
    return graph_op(graph, OP_MULADD, (Node *[]){element->args[0], element->args[1], total});
}

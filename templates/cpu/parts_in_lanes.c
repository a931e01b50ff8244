${accumulator}

/* Parts side by side, one for each vector lane. */
enum { ${name}_strip = ${strip} };
typedef struct GPUC_ALIGNED {
    ${lane_fields}
} ${name}_lanes;

GPUC_INLINE ${name}_part ${name}_get(const ${name}_lanes *lanes, int64_t lane) {
    ${name}_part item;
    ${get}
    return item;
}

GPUC_INLINE void ${name}_put(${name}_lanes *lanes, int64_t lane, ${name}_part item) {
    ${put}
}

GPUC_INLINE void ${name}_clear(${name}_lanes *lanes, int count) {
    for (int lane = 0; lane < count; lane++)
        ${name}_put(lanes, lane, ${name}_none());
}

GPUC_INLINE ${name}_part ${name}_either(bool test, ${name}_part item, ${name}_part other) {
    ${either}
    return item;
}

/* A tree has place i above 2 i and 2 i + 1. Goes up from the level of `leaves` to that of `roots`. */
GPUC_INLINE void ${name}_fold_pairs(const ${name}_args *self, ${name}_lanes *tree, int leaves, int roots) {
    for (int first = leaves / 2; first >= roots; first /= 2) {
        GPUC_EACH_LANE(lane, first) {
            const int64_t place = first + (int64_t)lane;
            ${name}_put(tree, place, ${name}_combine(self, ${name}_get(tree, 2 * place), ${name}_get(tree, 2 * place + 1)));
        }
    }
}

GPUC_INLINE ${name}_total ${name}_fold_lanes(const ${name}_args *self, ${name}_lanes *lanes) {
    GPUC_UNROLL
    for (int half = GPUC_LANES / 2; half > 2; half /= 2) {
        GPUC_EACH_LANE(lane, half)
            ${name}_put(lanes, lane, ${name}_combine(self, ${name}_get(lanes, lane), ${name}_get(lanes, lane + half)));
    }
    const ${name}_part even = ${name}_combine(self, ${name}_get(lanes, 0), ${name}_get(lanes, 2));
    return ${name}_widen(${name}_combine(self, even, ${name}_combine(self, ${name}_get(lanes, 1), ${name}_get(lanes, 3))));
}

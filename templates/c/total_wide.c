/* What many come to. Sums of floats, and places, are carried in more bits. */
typedef struct {
    ${total_fields}
} ${name}_total;

GPUC_INLINE ${name}_total ${name}_widen(${name}_part item) {
    ${name}_total folded;
    ${widen}
    return folded;
}

GPUC_INLINE ${name}_total ${name}_merge(const ${name}_args *self, ${name}_total left, ${name}_total right) {
    ${name}_total both = left;
    ${merge}
    return both;
}

${elements}

/* A whole block calls some operators for all its elements at once. */
typedef struct GPUC_ALIGNED {
    ${batch_fields}
} ${name}_batch;

GPUC_INLINE void ${name}_fill(const ${name}_args *self, int64_t row, int64_t line, int64_t first, ${name}_batch *batch, int count) {
    ${steps}
}

${batched}

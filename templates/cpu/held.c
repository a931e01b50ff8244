/* What each vector lane holds. */
typedef struct GPUC_ALIGNED {
    ${held_fields}
} ${name}_held;

GPUC_INLINE void ${name}_hold(const ${name}_args *self, int64_t row, int64_t line, int64_t col, ${name}_held *held, int lane) {
    ${hold}
}


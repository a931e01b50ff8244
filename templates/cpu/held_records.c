${held}
/* Of `count` columns. */
GPUC_INLINE void ${name}_hold_records(const ${name}_args *self, int64_t row, int64_t col, ${name}_held *held, int count) {
    ${records}
}


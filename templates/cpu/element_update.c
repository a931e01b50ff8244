GPUC_INLINE ${name}_part ${name}_${word}(const ${name}_args *self, int64_t line, int64_t col, ${offset_type} *offsets, int lane) {
    ${name}_part item;
    ${element}
    return item;
}

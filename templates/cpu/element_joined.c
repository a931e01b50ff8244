GPUC_INLINE ${name}_part ${name}_${word}(const ${name}_args *self, int64_t row, int64_t line, int64_t col${parameters}, ${name}_part left) {
    ${name}_part item = ${name}_none();
    ${element}
    return ${joined};
}

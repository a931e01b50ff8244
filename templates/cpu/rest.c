for (int64_t col = run.from; col < run.to; col++)
    folded = ${name}_merge(self, folded, ${name}_widen(${name}_element(self, row, run.line, col, ${name}_none())));

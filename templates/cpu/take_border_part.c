folded = ${name}_merge(self, folded, ${name}_widen(${name}_border(self, row, run.line, col, ${name}_none())));

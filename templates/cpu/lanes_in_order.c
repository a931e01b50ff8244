for (; run.to - run.from >= ${name}_strip; run.from += ${name}_strip) {
    ${name}_lanes tree; /* order matters */
    GPUC_EACH_LANE(lane, ${name}_strip / 2) {
        const int64_t col = run.from + 2 * (int64_t)lane;
        const ${name}_part left = ${name}_element(self, row, run.line, col, ${name}_none());
        ${name}_put(&tree, ${name}_strip / 2 + lane, ${name}_element(self, row, run.line, col + 1, left));
    }
    ${name}_fold_pairs(self, &tree, ${name}_strip / 2, 1);
    folded = ${name}_merge(self, folded, ${name}_widen(${name}_get(&tree, 1)));
}

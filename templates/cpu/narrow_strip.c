
/* A narrow strip has its vector lanes along the lines. Returns the first line that is left. */
GPUC_INLINE int64_t ${name}_narrow_strip(const ${name}_args *self, gpuc_strip strip, ${name}_total *totals) {
    for (int col = 0; col < strip.width; col++)
        totals[col] = ${name}_widen(${name}_none());
    while (strip.to - strip.from >= GPUC_LANES) {
        const int64_t stop = gpuc_lanes_end(strip.from, strip.to);
        for (int col = 0; col < strip.width; col++) {
            ${name}_lanes lanes;
            ${name}_clear(&lanes, GPUC_LANES);
            for (int64_t line = strip.from; line < stop; line += GPUC_LANES) {
                ${prefetch_narrow}
                GPUC_EACH_LANE(lane, GPUC_LANES)
                    ${name}_put(&lanes, lane, ${name}_element(self, strip.row, line + lane, strip.col + col, ${name}_get(&lanes, lane)));
            }
            totals[col] = ${name}_merge(self, totals[col], ${name}_fold_lanes(self, &lanes));
        }
        strip.from = stop;
    }
    return strip.from;
}

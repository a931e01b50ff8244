
/* Each row has one vector of lanes, and the first that it reads may overlap the next. The lanes of
 * all rows are then folded together, in neighbouring pairs. */
GPUC_INLINE void ${name}_along(const ${name}_args *self, int64_t row, int count, ${name}_lanes *results) {
    const int width = (int)self->space.width, odd = width % GPUC_VECTOR;
    ${name}_lanes tree;
    for (int lane = 0; lane < GPUC_DEPTH; lane++) {
        ${name}_lanes lanes;
        ${name}_clear(&lanes, GPUC_VECTOR);
        ${prefetch_short}
        if (lane < count && odd > 0) {
            GPUC_EACH_LANE(place, GPUC_VECTOR)
                ${name}_put(&lanes, place, ${name}_either(place < odd, ${name}_element(self, row + lane, 0, place, ${name}_none()), ${name}_none()));
        }
        for (int64_t col = odd; lane < count && col < width; col += GPUC_VECTOR) {
            GPUC_EACH_LANE(place, GPUC_VECTOR)
                ${name}_put(&lanes, place, ${name}_element(self, row + lane, 0, col + place, ${name}_get(&lanes, place)));
        }
        GPUC_EACH_LANE(place, GPUC_VECTOR)
            ${name}_put(&tree, GPUC_SHORT + lane * GPUC_VECTOR + place, ${name}_get(&lanes, place));
    }
    ${name}_fold_pairs(self, &tree, GPUC_SHORT, GPUC_DEPTH);
    GPUC_EACH_LANE(lane, GPUC_DEPTH)
        ${name}_put(results, lane, ${name}_get(&tree, GPUC_DEPTH + lane));
}

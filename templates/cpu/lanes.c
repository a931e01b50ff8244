while (run.to - run.from >= GPUC_LANES) {
    ${name}_lanes rounds; /* folding across the lanes takes long, so it waits for several */
    ${name}_clear(&rounds, GPUC_LANES);
    for (int round = 0; round < GPUC_ROUNDS && run.to - run.from >= GPUC_LANES; round++) {
        ${name}_lanes lanes;
        ${name}_clear(&lanes, GPUC_LANES);
        ${take_lanes}
        GPUC_EACH_LANE(lane, GPUC_LANES)
            ${name}_put(&rounds, lane, ${name}_combine(self, ${name}_get(&rounds, lane), ${name}_get(&lanes, lane)));
    }
    folded = ${name}_merge(self, folded, ${name}_fold_lanes(self, &rounds));
}

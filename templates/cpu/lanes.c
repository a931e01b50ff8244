while (run.to - run.from >= GPUC_LANES) {
    ${name}_lanes lanes;
    for (int lane = 0; lane < GPUC_LANES; lane++)
        ${name}_put(&lanes, lane, ${name}_none());
    ${take_lanes}
    folded = ${name}_merge(self, folded, ${name}_fold_lanes(self, &lanes));
}

GPUC_EACH_LANE(lane, gpuc_whole_lanes(count)) {
    const int64_t col = first + lane;
    ${operands}
}
${calls}

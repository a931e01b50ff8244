GPUC_EACH_LANE(lane, gpuc_whole_lanes(count)) {
    ${operands}
}
${calls}

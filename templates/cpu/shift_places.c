for (int lane = 0; lane < ${split_totals}; lane++) {
    ${shifts}
}

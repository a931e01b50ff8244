if (streams && gpuc_wants_memo_rows(&tiling, sizeof(${type})))
    args.memo_rows = (${type} *)gpuc_spare_scratch(ctx, gpuc_most_threads() * tiling.count * sizeof(${type}));

if (tiling->whole_rows)
    ${before}_rows(args.before, group.row, group.rows);

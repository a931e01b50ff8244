if (tiling->whole_rows)
    ${before}_rows(args.before, line, (int)(stop - line));

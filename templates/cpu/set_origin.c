args.origin = gpuc_max_i64(${first_place} - 1, 0); /* so that no later place looks like none */

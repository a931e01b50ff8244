if (strip.from < strip.to)
    ${name}_hold_records(self, strip.row, strip.col, &held, strip.width);

if (strip.width < GPUC_NARROW)
    line = ${name}_narrow_strip(self, strip, totals);

GPUC_EACH_LANE(lane, count)
    ${name}_put(strip, lane, ${name}_element(self, row, 0, from + lane));

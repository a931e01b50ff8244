const int64_t ahead = first + col + GPUC_TILE_AHEAD, below = ahead >= tile.width;
${name}_prefetch(self, tile.row + below * GPUC_TILE_ROWS, line, tile.col + ahead - below * tile.width, tile.rows);

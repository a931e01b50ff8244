GPUC_INLINE ${name}_total ${name}_start(const ${name}_args *self) {
    ${name}_part item;
    ${start}
    return ${name}_widen(item);
}

GPUC_INLINE void ${name}_emit(const ${name}_args *self, int64_t row, int64_t col, ${name}_part item${outs}) {
    ${emitted}
}

/* Some elements of a row, each as the result of its own short run, and what precedes each run. */
enum { ${name}_span = ${span} };
typedef struct {
    ${name}_lanes strips[${name}_span / ${name}_strip];
    ${name}_total before[${name}_span / GPUC_RUN];
} ${name}_tile;

/* Takes one lane's element into the running result of its run, which it returns. */
GPUC_INLINE ${name}_part ${name}_take(const ${name}_args *self, ${name}_lanes *lanes, int64_t lane, ${name}_part running, ${name}_part element) {
    const ${name}_part next = ${name}_combine(self, running, element);
    ${name}_put(lanes, lane, ${exclusive} ? running : next);
    return next;
}

GPUC_INLINE void ${name}_transpose(${name}_lanes *to, const ${name}_lanes *from, int rows, int width) {
    ${transposes}
}

static ${name}_total ${name}_gather(${name}_args args, ${name}_tile *tile, int64_t row, int64_t from, int count, int64_t ahead) {
    const ${name}_args *const self = &args;
    ${name}_total folded = ${name}_widen(${name}_none()), *before = tile->before;
    ${name}_lanes *strip = tile->strips;
    for (; count >= ${name}_strip; from += ${name}_strip, count -= ${name}_strip, ahead += ${name}_strip / 2) {
        ${name}_lanes along, across, runs; /* across, each run has one vector lane */
        ${prefetch_gathered}
        GPUC_EACH_LANE${long}(lane, ${name}_strip)
            ${name}_put(&along, lane, ${name}_element(self, row, 0, from + lane));
        ${name}_transpose(&across, &along, GPUC_RUNS, GPUC_RUN);
        GPUC_EACH_LANE(run, GPUC_RUNS) {
            ${name}_part running = ${name}_none();
            GPUC_UNROLL
            for (int64_t step = 0; step < GPUC_RUN; step++)
                running = ${name}_take(self, &across, step * GPUC_RUNS + run, running, ${name}_get(&across, step * GPUC_RUNS + run));
            ${name}_put(&runs, run, running);
        }
        ${name}_transpose(strip++, &across, GPUC_RUN, GPUC_RUNS);
        for (int run = 0; run < GPUC_RUNS; run++) {
            *before++ = folded;
            folded = ${name}_merge(self, folded, ${name}_widen(${name}_get(&runs, run)));
        }
    }
    ${compute_first}
    for (int first = 0; first < count; first += GPUC_RUN) {
        ${name}_part running = ${name}_none();
        for (int lane = first; lane < gpuc_min_i32(first + GPUC_RUN, count); lane++)
            running = ${name}_take(self, strip, lane, running, ${scanned});
        *before++ = folded;
        folded = ${name}_merge(self, folded, ${name}_widen(running));
    }
    return folded;
}

/* Gives a block's results. `start` is its place in the tile. */
GPUC_INLINE void ${name}_block(const ${name}_args *self, const ${name}_tile *tile, int64_t row, int64_t col, size_t start, int count, ${name}_total carry, bool streams) {
    const ${name}_lanes *const strip = &tile->strips[start / ${name}_strip];
    ${aim}
    for (int first = 0; first < count; first += GPUC_RUN) {
        const ${name}_part before = ${name}_narrow(${name}_merge(self, carry, tile->before[(start + first) / GPUC_RUN]));
        GPUC_EACH_LANE(step, gpuc_min_i32(count - first, GPUC_RUN)) {
            const int64_t lane = (int64_t)first + step;
            ${name}_emit(self, row, col + lane, ${name}_combine(self, before, ${name}_get(strip, (int64_t)(start % ${name}_strip) + lane))${passed_outs});
        }
    }
    ${flush}
}

static void ${name}_spread(${name}_args args, const ${name}_tile *tile, int64_t row, int64_t from, int length, ${name}_total carry, int64_t ahead) {
    const ${name}_args *const self = &args;
    const bool streams = gpuc_streams(args.space, ${stored_bytes});
    int start = 0;
    for (; length - start >= GPUC_BLOCK; start += GPUC_BLOCK) {
        ${prefetch_spread}
        ${name}_block(self, tile, row, from + start, start, GPUC_BLOCK, carry, streams);
    }
    if (start < length)
        ${name}_block(self, tile, row, from + start, start, length - start, carry, streams);
}

${relay}

GPUC_TASK void ${name}_row(const ${name}_args *self, int64_t row) {
    const int64_t width = self->space.width;
    ${name}_tile tile;
    ${name}_total carry = ${name}_start(self);
    for (int64_t from = 0; from < width; from += ${name}_span) {
        const int count = (int)gpuc_min_i64(width - from, ${name}_span);
        const ${name}_total folded = ${name}_gather(*self, &tile, row, from, count, from + count);
        ${name}_spread(*self, &tile, row, from, count, carry, from + count);
        carry = ${name}_merge(self, carry, folded);
    }
    gpuc_end_streams(gpuc_streams(self->space, ${stored_bytes}));
}

/* Threads take whole rows, or share each. The grouping is the same either way. */
static void ${name}(gpuc_context *ctx, ${name}_args args) {
    ${call_prepare}
    const int64_t rows = args.space.rows, width = args.space.width;
    if (rows < GPUC_ENOUGH_ROWS && width > ${name}_span) {
        for (int64_t row = 0; row < rows; row++)
            ${name}_relay(ctx, args, row, ${name}_start(&args));
        return;
    }
    GPUC_EACH_TASK(row, rows, gpuc_is_worth_threads(args.space, ${work}), schedule(static), ${name}_row(&args, row));
}

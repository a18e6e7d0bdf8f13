/* Prefix sums, by reduce-then-scan: one launch adds up each work-group's span, and in the next each
 * work-group scans its span from the sum of those before. */

/* The elements for each work-item: as many as fill the exchange buffer, but an odd number, to avoid
 * bank conflicts. `size` is a constant. Loops still run to MOST_ROWS, as compilers unroll them
 * before they know it. */
#define MOST_ROWS (2 * TILE_ROWS - 1)
INLINE uint rows_for(uint size) { return size == 4 ? MOST_ROWS : TILE_ROWS; }

/* Spans are of whole tiles. */
INLINE ulong span_start(ulong count, ulong span, uint size) {
    const uint tile = GROUP * rows_for(size);
    return min((count + tile - 1) / tile * span / group_count() * tile, count);
}

INLINE uint tile_length(ulong first, ulong end, uint size) {
    return (uint)min(end - min(first, end), (ulong)(GROUP * rows_for(size)));
}

INLINE void load_tile(ulong *held, global const uchar *input, ulong first, ulong end, uint size) {
    const uint length = tile_length(first, end, size);
    global const uchar *mine = input + (first + item_id()) * size;
    UNROLLED for (uint row = 0; row < MOST_ROWS; row++) {
        held[row] = row < rows_for(size) && row * GROUP + item_id() < length
                        ? load_word(mine, row * GROUP, size)
                        : 0;
    }
}

INLINE ulong load_local(local const ulong *exchange, uint index, uint size) {
    return size == 4 ? ((local const uint *)exchange)[index] : exchange[index];
}

INLINE void store_local(local ulong *exchange, uint index, uint size, ulong value) {
    if (size == 4) {
        ((local uint *)exchange)[index] = (uint)value;
    } else {
        exchange[index] = value;
    }
}

/* Spans are taken in reverse, so that what the next launch reads first is still in the cache. */
INLINE void sum_span(local sums_memory *memory, global const uchar *input, global uchar *sums,
                     ulong count, uint size) {
    const ulong span = group_count() - 1 - group_id();
    const ulong end = span_start(count, span + 1, size);
    ulong sum = 0;
    for (ulong first = span_start(count, span, size); first < end;
         first += GROUP * rows_for(size)) {
        ulong held[MOST_ROWS];
        load_tile(held, input, first, end, size);
        UNROLLED for (uint row = 0; row < MOST_ROWS; row++) { sum += held[row]; }
    }
    const ulong total = scan_items(memory, size == 4 ? (uint)sum : sum).total;
    if (item_id() == 0) {
        store_word(sums, span, size, total);
    }
}

INLINE void stage_tile(local ulong *exchange, const ulong *held, uint size) {
    UNROLLED for (uint row = 0; row < MOST_ROWS; row++) {
        if (row < rows_for(size)) {
            store_local(exchange, row * GROUP + item_id(), size, held[row]);
        }
    }
}

/* Each work-item takes consecutive elements of the tile in the exchange buffer. */
INLINE wide_sums sum_rows(local const ulong *exchange, local sums_memory *memory, uint size) {
    const uint mine = item_id() * rows_for(size);
    ulong sum = 0;
    UNROLLED for (uint row = 0; row < MOST_ROWS; row++) {
        sum += row < rows_for(size) ? load_local(exchange, mine + row, size) : 0;
    }
    return scan_items(memory, size == 4 ? (uint)sum : sum);
}

/* Scans those elements, starting from `sum`. */
INLINE void scan_rows(local ulong *exchange, ulong sum, bool inclusive, uint size) {
    const uint mine = item_id() * rows_for(size);
    UNROLLED for (uint row = 0; row < MOST_ROWS; row++) {
        if (row < rows_for(size)) {
            const ulong inclusive_sum = sum + load_local(exchange, mine + row, size);
            store_local(exchange, mine + row, size, inclusive ? inclusive_sum : sum);
            sum = inclusive_sum;
        }
    }
    group_sync();
}

INLINE void store_tile(local const ulong *exchange, global uchar *output, ulong first, ulong end,
                       uint size) {
    global uchar *mine = output + (first + item_id()) * size;
    UNROLLED for (uint row = 0; row < MOST_ROWS; row++) {
        if (row < rows_for(size) && row * GROUP + item_id() < tile_length(first, end, size)) {
            store_word(mine, row * GROUP, size,
                       load_local(exchange, row * GROUP + item_id(), size));
        }
    }
}

/* Each tile is loaded while the one before it is scanned. `total` may be NULL. */
INLINE void scan_span(local ulong *exchange, local sums_memory *memory, global const uchar *input,
                      global uchar *output, global const uchar *sums, global uchar *total,
                      scan_args args, uint size) {
    const ulong end = span_start(args.count, group_id() + 1, size);
    ulong first = span_start(args.count, group_id(), size);
    ulong held[MOST_ROWS];
    load_tile(held, input, first, end, size);
    ulong before = 0;
    UNROLLED_BY_8 for (uint span = item_id(); span < group_id(); span += GROUP) {
        before += load_word(sums, span, size);
    }
    before = scan_items(memory, before).total;
    group_sync();

    for (; first < end; first += GROUP * rows_for(size)) {
        stage_tile(exchange, held, size);
        load_tile(held, input, first + GROUP * rows_for(size), end, size);
        group_sync();
        const wide_sums rows = sum_rows(exchange, memory, size);
        scan_rows(exchange, before + rows.before_item, args.inclusive, size);
        before += rows.total;
        store_tile(exchange, output, first, end, size);
        group_sync();
    }
    if (total && group_id() + 1 == group_count() && item_id() == 0) {
        store_word(total, 0, size, before);
    }
}

KERNEL void sum_spans_32(ARRAY(input), ARRAY(sums), const scan_args args) {
    local sums_memory memory;
    ASSERT_LOCAL_MEMORY(sum_spans_32, sizeof memory);
    sum_span(&memory, AT(input), AT(sums), args.count, 4);
}

KERNEL void sum_spans_64(ARRAY(input), ARRAY(sums), const scan_args args) {
    local sums_memory memory;
    ASSERT_LOCAL_MEMORY(sum_spans_64, sizeof memory);
    sum_span(&memory, AT(input), AT(sums), args.count, 8);
}

KERNEL void scan_spans_32(ARRAY(input), ARRAY(output), ARRAY(sums), ARRAY(total),
                          const scan_args args) {
    local ulong exchange[TILE];
    local sums_memory memory;
    ASSERT_LOCAL_MEMORY(scan_spans_32, sizeof exchange + sizeof memory);
    scan_span(exchange, &memory, AT(input), AT(output), AT(sums), AT(total), args, 4);
}

KERNEL void scan_spans_64(ARRAY(input), ARRAY(output), ARRAY(sums), ARRAY(total),
                          const scan_args args) {
    local ulong exchange[TILE];
    local sums_memory memory;
    ASSERT_LOCAL_MEMORY(scan_spans_64, sizeof exchange + sizeof memory);
    scan_span(exchange, &memory, AT(input), AT(output), AT(sums), AT(total), args, 8);
}

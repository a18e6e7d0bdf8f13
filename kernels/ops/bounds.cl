/* The bounds and counts of bins. Work is divided by bin and not by key, so a gap between keys costs
 * nothing extra. A bin's *edge* is the number of keys below it. A work-group takes a *block* of
 * bins at a time. */

#define BLOCK TILE

enum { DENSE_LIMIT = 128 }; /* keys to a bin, up to which counting them all beats searching */

typedef struct {
    ulong block_edges[MAX_BLOCKS + 1];
    uint counts[BLOCK + 1]; /* and then edges within the block */
    sums_memory sums;
} bounds_memory;

typedef struct {
    global uchar *lower;
    global uchar *upper;
    global uchar *counts;
    ulong first_radix_key;
    ulong low; /* the edges of its first bin, and of the next block's */
    ulong high;
} block;

/* The block without its first `skipped` bins. */
INLINE block block_from(const block *whole, ulong skipped, uint size) {
    block rest = *whole;
    rest.lower += whole->lower ? skipped * size : 0;
    rest.upper += whole->upper ? skipped * size : 0;
    rest.counts += whole->counts ? skipped * size : 0;
    rest.first_radix_key += skipped;
    return rest;
}

/* `size` and `plain` are constants where speed matters. `plain` says that the keys ascend, and that
 * empty bins get their bounds like any other. */
INLINE void write_bin(const block *own, uint bin, ulong edge, ulong next, search_args args,
                      uint size, bool plain) {
    const ulong lower = !plain && args.reversed ? args.count - next : edge;
    const ulong upper = !plain && args.reversed ? args.count - edge : next;
    const uint absent = plain || next > edge ? ABSENT_BOUND : args.absent;
    if (own->lower && absent != ABSENT_UNTOUCHED) {
        store_word(own->lower, bin, size, absent == ABSENT_FILL ? args.fill : lower);
    }
    if (own->upper && absent != ABSENT_UNTOUCHED) {
        store_word(own->upper, bin, size, absent == ABSENT_FILL ? args.fill : upper);
    }
    if (own->counts && absent != ABSENT_UNTOUCHED) {
        store_word(own->counts, bin, size, next - edge);
    }
}

INLINE void search_bins(const sorted_keys *sorted, const block *own, uint bins, search_args args) {
    ROLLED for (uint bin = item_id(); bin < bins; bin += GROUP) {
        const ulong edge = bound(sorted, own->low, own->high, own->first_radix_key + bin, false);
        const ulong next = bound(sorted, edge, own->high, own->first_radix_key + bin, true);
        write_bin(own, bin, edge, next, args, args.index_size, false);
    }
}

/* Counts the block's `length` keys, and leaves each bin's edge in memory->counts, relative to the
 * block's first edge. */
INLINE void count_keys(local bounds_memory *memory, const sorted_keys *sorted, const block *own,
                       uint length) {
    local uint *mine = memory->counts + item_id() * TILE_ROWS;
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) { mine[row] = 0; }
    group_sync();
    const ulong begin = sorted->reversed ? sorted->count - own->high : own->low;
    for (uint done = item_id(); done < length; done += KEY_ROWS * GROUP) {
        const uint last_row = (length - 1 - done) / GROUP;
        const ulong ahead = begin + done + (KEY_ROWS - 1) * item_id() + 2 * KEY_ROWS * GROUP;
        prefetch_line(sorted->keys + min(ahead, sorted->count - 1) * sorted->column.stride);
        ulong held[KEY_ROWS];
        load_key_rows(held, sorted->column, sorted->keys, begin + done, GROUP, last_row);
        UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
            const uint bin =
                (uint)(to_radix_key(held[row], sorted->column.order, false) - own->first_radix_key);
            atomic_inc(&memory->counts[row <= last_row ? min(bin, (uint)BLOCK) : BLOCK]);
        }
    }
    group_sync();

    uint sum = 0;
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) { sum += mine[row]; }
    uint edge = (uint)scan_items(&memory->sums, sum).before_item;
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        const uint count = mine[row];
        mine[row] = edge;
        edge += count;
    }
    if (item_id() == 0) {
        memory->counts[BLOCK] = length;
    }
    group_sync();
}

INLINE void write_counted(local const uint *edges, const block *own, uint bins, search_args args,
                          uint size, bool plain) {
    const uint rows = (bins + GROUP - 1 - item_id()) / GROUP;
    const block mine = block_from(own, item_id(), size);
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        if (row < rows) {
            local const uint *edge = edges + item_id() + row * GROUP;
            write_bin(&mine, row * GROUP, own->low + edge[0], own->low + edge[1], args, size,
                      plain);
        }
    }
}

INLINE ulong first_bin(ulong bins, ulong span) {
    return min((bins + GROUP - 1) / GROUP * span / group_count() * GROUP, bins);
}

/* The host launches enough work-groups that none has more than MAX_BLOCKS. */
KERNEL void bounds(ARRAY(keys), ARRAY(lower), ARRAY(upper), ARRAY(counts), const search_args args) {
    local bounds_memory memory;
    ASSERT_LOCAL_MEMORY(bounds, sizeof memory);
    const sorted_keys sorted = {args.column, AT(keys), args.count, args.reversed};
    const ulong zero = to_radix_key(0, args.column.order, false);
    const block all = {AT(lower), AT(upper), AT(counts), zero, 0, 0};
    const ulong first = first_bin(args.entries, group_id());
    const ulong end = first_bin(args.entries, group_id() + 1);
    const uint blocks = (uint)((end - first + BLOCK - 1) / BLOCK);
    for (uint i = item_id(); i <= blocks; i += GROUP) {
        memory.block_edges[i] =
            bound(&sorted, 0, args.count, zero + min(first + i * BLOCK, end), false);
    }
    group_sync();

    for (uint i = 0; i < blocks; i++) {
        block own = block_from(&all, first + i * BLOCK, args.index_size);
        own.low = memory.block_edges[i];
        own.high = max(memory.block_edges[i + 1], own.low);
        const uint bins = (uint)min(end - first - i * BLOCK, (ulong)BLOCK);
        const bool dense = own.high - own.low <= DENSE_LIMIT * bins;
        count_keys(&memory, &sorted, &own, dense ? (uint)(own.high - own.low) : 0);
        if (!dense) {
            search_bins(&sorted, &own, bins, args);
        } else if (ON_GPU && args.index_size == 4 && !args.reversed &&
                   args.absent == ABSENT_BOUND) {
            write_counted(memory.counts, &own, bins, args, 4, true);
        } else if (ON_GPU && args.index_size == 4) {
            write_counted(memory.counts, &own, bins, args, 4, false);
        } else {
            write_counted(memory.counts, &own, bins, args, args.index_size, false);
        }
        group_sync();
    }
}

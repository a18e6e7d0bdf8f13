/* Tables of bins. The work goes by bin and not by key, so a gap between keys costs nothing extra.
 * A bin's *edge* is the number of keys below it. A work-group takes a *block* of bins at a time. */

#define BLOCK TILE

enum {
    DENSE_LIMIT = 12 /* keys to a bin, up to which counting them all beats searching */
};

typedef struct {
    ulong block_edges[MOST_BLOCKS + 1];
    union {
        uint counts[BLOCK + 1]; /* where keys are dense; and then edges within the block */
        ulong edges[BLOCK + 1]; /* where they are not */
    } bins;
    sums_memory sums;
} bounds_memory;

INLINE void count_keys(local uint *counts, const sorted_keys *sorted, ulong begin, uint length,
                       ulong first_rank) {
    for (uint done = item_id(); done < length; done += KEY_ROWS * GROUP) {
        const uint last_row = (length - 1 - done) / GROUP;
        ulong held[KEY_ROWS];
        load_key_rows(held, sorted->column, sorted->keys, place_of(sorted, begin + done),
                      sorted->reversed ? -GROUP : GROUP, last_row);
        UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
            const ulong bin = key_rank(held[row], sorted->column.order, false) - first_rank;
            if (row <= last_row && bin < BLOCK) {
                atomic_inc(&counts[bin]);
            }
        }
    }
}

/* Leaves the edges of a block's bins, whose keys lie from `begin` to `end`. */
INLINE void find_edges(local bounds_memory *memory, const sorted_keys *sorted, ulong begin,
                       ulong end, ulong first_rank, uint bins, bool dense) {
    for (uint bin = item_id(); bin <= BLOCK; bin += GROUP) {
        if (dense) {
            memory->bins.counts[bin] = bin < BLOCK ? 0 : (uint)(end - begin);
        } else if (bin <= bins) {
            memory->bins.edges[bin] =
                bound(sorted, bin < bins ? begin : end, end, first_rank + bin, false);
        }
    }
    group_sync();
    count_keys(memory->bins.counts, sorted, begin, dense ? (uint)(end - begin) : 0, first_rank);
    group_sync();

    local uint *mine = memory->bins.counts + item_id() * TILE_ROWS;
    uint sum = 0;
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) { sum += mine[row]; }
    uint edge = (uint)scan_items(&memory->sums, sum).before_item;
    if (dense) {
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            const uint count = mine[row];
            mine[row] = edge;
            edge += count;
        }
    }
    group_sync();
}

typedef struct {
    global uchar *lower;
    global uchar *upper;
    global uchar *counts;
} bin_tables;

INLINE void set_entry(global uchar *table, ulong bin, uint size, ulong value) {
    if (table && size == 4) {
        ((global uint *)table)[bin] = (uint)value;
    } else if (table) {
        ((global ulong *)table)[bin] = value;
    }
}

INLINE void write_bin(bin_tables tables, ulong bin, ulong edge, ulong keys, search_args args) {
    const ulong lower = args.reversed ? args.count - edge - keys : edge;
    const bool filled = keys == 0 && args.absent == ABSENT_FILL;
    if (keys > 0 || args.absent != ABSENT_UNTOUCHED) {
        set_entry(tables.lower, bin, args.index_size, filled ? args.fill : lower);
        set_entry(tables.upper, bin, args.index_size, filled ? args.fill : lower + keys);
        set_entry(tables.counts, bin, args.index_size, keys);
    }
}

INLINE ulong first_bin(ulong bins, ulong span) {
    return min((bins + GROUP - 1) / GROUP * span / get_num_groups(0) * GROUP, bins);
}

/* The host launches enough work-groups that none has more than MOST_BLOCKS. */
KERNEL void bounds(ARRAY(keys), ARRAY(lower), ARRAY(upper), ARRAY(counts), const search_args args) {
    local bounds_memory memory;
    const sorted_keys sorted = {args.column, AT(keys), args.count, args.reversed};
    const bin_tables tables = {AT(lower), AT(upper), AT(counts)};
    const ulong zero = key_rank(0, args.column.order, false);
    const ulong first = first_bin(args.entries, get_group_id(0));
    const ulong end = first_bin(args.entries, get_group_id(0) + 1);
    const uint blocks = (uint)((end - first + BLOCK - 1) / BLOCK);
    for (uint block = item_id(); block <= blocks; block += GROUP) {
        memory.block_edges[block] =
            bound(&sorted, 0, args.count, zero + min(first + block * BLOCK, end), false);
    }
    group_sync();

    for (uint block = 0; block < blocks; block++) {
        const ulong base = first + block * BLOCK;
        const ulong low = memory.block_edges[block];
        const ulong high = max(memory.block_edges[block + 1], low);
        const uint bins = (uint)min(end - base, (ulong)BLOCK);
        const bool dense = high - low <= DENSE_LIMIT * bins;
        find_edges(&memory, &sorted, low, high, zero + base, bins, dense);
        for (uint bin = item_id(); bin < bins; bin += GROUP) {
            const ulong edge = dense ? low + memory.bins.counts[bin] : memory.bins.edges[bin];
            const ulong next =
                dense ? low + memory.bins.counts[bin + 1] : memory.bins.edges[bin + 1];
            write_bin(tables, base + bin, edge, next - edge, args);
        }
        group_sync();
    }
}

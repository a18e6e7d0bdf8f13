/* Prefix sums in one read, by decoupled look-back. Each work-group publishes the sum of its tile,
 * and adds up its predecessors' sums back to one that has published its inclusive prefix sum too.
 *
 * As in radix/look_back.cl, a predecessor need not be running, so a work-item that has polled for
 * too long adds up that tile itself. That is why the output must not be the input. */

#if LOOKBACK

#define MAX_POLLS (STRESS ? 64 : 1 << 14)

/* Under stress, a few tiles never publish their sum, and only a few their prefix sum. */
enum { LATE_TILE_PERIOD = 5, FIRST_LATE_TILE = 2, PREFIX_TILE_PERIOD = 7 };

enum { TILE_SUM, PREFIX_SUM };

/* Only 32-bit atomics are certain to exist. So a sum is published in several words, each of which
 * has STATUS_BITS bits of it above a flag. */
enum { STATUS_BITS = 22 };

typedef struct {
    local ulong *exchange;
    local sums_memory *sums;
    local uint *nearest; /* the lowest work-item that has found a prefix sum */
    global const uchar *input;
    global uint *statuses;
} tile_chain;

INLINE global uint *status_word(global uint *statuses, uint kind, uint tile, uint part, uint size) {
    return statuses + (kind * status_words_for(size) + part) * group_count() + tile;
}

/* Only under stress. */
INLINE bool is_withheld(uint kind, uint tile) {
    return kind == TILE_SUM ? tile % LATE_TILE_PERIOD == FIRST_LATE_TILE
                            : tile % PREFIX_TILE_PERIOD != 0;
}

INLINE void publish_sum(global uint *statuses, uint kind, uint tile, ulong sum, uint size) {
    if (!(STRESS && is_withheld(kind, tile)) && item_id() == 0) {
        UNROLLED for (uint part = 0; part < MAX_STATUS_WORDS; part++) {
            if (part < status_words_for(size)) {
                relaxed_store(status_word(statuses, kind, tile, part, size),
                              (uint)(sum >> part * STATUS_BITS) % (1U << STATUS_BITS) << 1 | 1);
            }
        }
    }
}

/* Returns whether all of it has been published. */
INLINE bool read_sum(global uint *statuses, uint kind, uint tile, ulong *sum, uint size) {
    uint flags = 1;
    *sum = 0;
    UNROLLED for (uint part = 0; part < MAX_STATUS_WORDS; part++) {
        if (part < status_words_for(size)) {
            const uint status = relaxed_load(status_word(statuses, kind, tile, part, size));
            flags &= status;
            *sum |= (ulong)(status >> 1) << part * STATUS_BITS;
        }
    }
    return flags != 0;
}

INLINE_ON_GPU ulong await_tile_sum(global uint *statuses, global const uchar *input, uint tile,
                                   uint size) {
    ulong sum = 0;
    ROLLED for (uint poll = 0; poll < MAX_POLLS; poll++) {
        if (read_sum(statuses, TILE_SUM, tile, &sum, size)) {
            return sum;
        }
    }
    const uint length = CHAINED_PARTS * GROUP * rows_for(size);
    sum = 0;
    ROLLED for (uint i = 0; i < length; i++) {
        sum += load_word(input, (ulong)tile * length + i, size);
    }
    return sum;
}

/* The sum of all tiles before this one. Each work-item looks at one of them at a time. */
INLINE ulong sum_before(const tile_chain *chain, uint tile, uint size) {
    ulong before = 0;
    group_sync();
    for (uint unread = tile; unread > 0;) {
        const bool looks = item_id() < unread;
        const uint other = looks ? unread - 1 - item_id() : 0;
        ulong prefix_sum = 0;
        ulong tile_sum = 0;
        bool has_prefix_sum = false;
        bool has_tile_sum = true;
        if (looks) {
            has_prefix_sum = read_sum(chain->statuses, PREFIX_SUM, other, &prefix_sum, size);
            has_tile_sum = read_sum(chain->statuses, TILE_SUM, other, &tile_sum, size);
        }
        if (has_prefix_sum) {
            atomic_min(chain->nearest, item_id());
        }
        group_sync();
        const uint nearest = *chain->nearest;
        if (item_id() < nearest && !has_tile_sum) {
            tile_sum = await_tile_sum(chain->statuses, chain->input, other, size);
        }
        const ulong addend = item_id() < nearest ? tile_sum : item_id() == nearest ? prefix_sum : 0;
        before += scan_items(chain->sums, addend).total;
        unread = nearest < GROUP ? 0 : unread - min(unread, (uint)GROUP);
        group_sync();
    }
    return before;
}

/* `total` may be NULL. */
INLINE void chain_tile(const tile_chain *chain, global uchar *output, global uchar *total,
                       scan_args args, uint size) {
    const uint tile = (uint)group_id();
    const uint part_length = GROUP * rows_for(size);
    const ulong first = (ulong)tile * CHAINED_PARTS * part_length;
    group_prefetch(chain->input + first * size,
                   (uint)min(args.count - first, (ulong)CHAINED_PARTS * part_length) * size);
    if (item_id() == 0) {
        *chain->nearest = GROUP;
    }
    ulong before_rows[CHAINED_PARTS];
    ulong sum = 0;
    UNROLLED for (uint part = 0; part < CHAINED_PARTS; part++) {
        ulong held[MOST_ROWS];
        load_tile(held, chain->input, first + part * part_length, args.count, size);
        stage_tile(chain->exchange + part * TILE, held, size);
        group_sync();
        const wide_sums rows = sum_rows(chain->exchange + part * TILE, chain->sums, size);
        before_rows[part] = sum + rows.before_item;
        sum += rows.total;
    }
    publish_sum(chain->statuses, TILE_SUM, tile, sum, size);
    const ulong before = sum_before(chain, tile, size);
    publish_sum(chain->statuses, PREFIX_SUM, tile, before + sum, size);
    UNROLLED for (uint part = 0; part < CHAINED_PARTS; part++) {
        scan_rows(chain->exchange + part * TILE, before + before_rows[part], args.inclusive, size);
        store_tile(chain->exchange + part * TILE, output, first + part * part_length, args.count,
                   size);
    }
    if (total && tile + 1 == group_count() && item_id() == 0) {
        store_word(total, 0, size, before + sum);
    }
}

KERNEL void chain_tiles_32(ARRAY(input), ARRAY(output), ARRAY(statuses), ARRAY(total),
                           const scan_args args) {
    local ulong exchange[CHAINED_PARTS * TILE];
    local sums_memory sums;
    local uint nearest;
    ASSERT_LOCAL_MEMORY(chain_tiles_32, sizeof exchange + sizeof sums + sizeof nearest);
    const tile_chain chain = {exchange, &sums, &nearest, AT(input), (global uint *)AT(statuses)};
    chain_tile(&chain, AT(output), AT(total), args, 4);
}

KERNEL void chain_tiles_64(ARRAY(input), ARRAY(output), ARRAY(statuses), ARRAY(total),
                           const scan_args args) {
    local ulong exchange[CHAINED_PARTS * TILE];
    local sums_memory sums;
    local uint nearest;
    ASSERT_LOCAL_MEMORY(chain_tiles_64, sizeof exchange + sizeof sums + sizeof nearest);
    const tile_chain chain = {exchange, &sums, &nearest, AT(input), (global uint *)AT(statuses)};
    chain_tile(&chain, AT(output), AT(total), args, 8);
}

#endif

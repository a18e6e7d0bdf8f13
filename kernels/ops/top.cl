/* Picks the candidates for a top-k. A chunk's *best* key is the one that sorts first. The
 * candidates are the k chunks with the best such keys, and the keys after the last whole chunk. A
 * cluster of work-items takes each chunk. */

typedef struct {
    ulong key;
    ulong radix_key;
} best_key;

/* The upper half of an f32's 64-bit radix key. The masks change no result, but show the compiler
 * that the lower half needs no work. */
INLINE uint f32_radix_key(ulong bits, key_order order) {
    order.minus_zero &= ~(ulong)UINT_MAX;
    order.nan_above |= UINT_MAX;
    return (uint)(to_radix_key(bits << 32, order, true) >> 32);
}

/* The best of this work-item's share of a chunk. `is_f32` is a constant. */
INLINE void find_best(local best_key *best, global const uchar *keys, ulong start, top_args args,
                      bool is_f32) {
    args.column.size = is_f32 ? 4 : args.column.size;
    ulong key = 0;
    ulong lowest = is_f32 ? UINT_MAX : ULONG_MAX;
    for (uint done = item_id() % CLUSTER % args.chunk; done < args.chunk;
         done += KEY_ROWS * CLUSTER) {
        ulong held[KEY_ROWS];
        load_key_rows(held, args.column, keys, start + done, CLUSTER,
                      (args.chunk - 1 - done) / CLUSTER);
        UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
            const ulong radix_key = is_f32 ? f32_radix_key(held[row], args.column.order)
                                           : column_radix_key(args.column, held[row]);
            const bool better = is_f32 ? (uint)radix_key <= (uint)lowest : radix_key <= lowest;
            key = better ? held[row] : key;
            lowest = better ? radix_key : lowest;
        }
    }
    best->key = key;
    best->radix_key = lowest;
}

INLINE ulong best_of_cluster(local const best_key *cluster) {
    uint best = 0;
    ulong lowest = cluster[0].radix_key;
    UNROLLED for (uint i = 1; i < CLUSTER; i++) {
        best = cluster[i].radix_key < lowest ? i : best;
        lowest = min(cluster[i].radix_key, lowest);
    }
    return cluster[best].key;
}

KERNEL void best_of_chunks(ARRAY(keys), ARRAY(best), const top_args args) {
    local best_key
        partial_bests[GROUP / CLUSTER][CLUSTER + 1]; /* one more, against bank conflicts */
    ASSERT_LOCAL_MEMORY(best_of_chunks, sizeof partial_bests);
    const uint clusters = GROUP / CLUSTER;
    const uint cluster = item_id() / CLUSTER;
    const ulong chunks = args.count / args.chunk;
    for (ulong first = group_id() * clusters; first < chunks; first += group_count() * clusters) {
        local best_key *best = &partial_bests[cluster][item_id() % CLUSTER];
        const ulong start = min(first + cluster, chunks - 1) * args.chunk;
        if (args.column.is_float && args.column.size == 4) {
            find_best(best, AT(keys), start, args, true);
        } else {
            find_best(best, AT(keys), start, args, false);
        }
        group_sync();
        if (item_id() < clusters && first + item_id() < chunks) {
            store_word(AT(best), first + item_id(), args.column.size,
                       best_of_cluster(partial_bests[item_id()]));
        }
        group_sync();
    }
}

/* Marks the chosen chunks with 1. `order` is the permutation that sorts the chunks by their best
 * keys. */
KERNEL void mark_chunks(ARRAY(order), ARRAY(marks), const top_args args) {
    for (ulong i = global_id(); i < args.count / args.chunk; i += global_size()) {
        store_word(AT(marks), load_word(AT(order), i, args.index_size), args.index_size,
                   i < args.kept);
    }
}

/* `chosen_through` is the inclusive scan of the marks. */
KERNEL void collect_chunks(ARRAY(keys), ARRAY(chosen_through), ARRAY(candidates), ARRAY(indices),
                           const top_args args) {
    const ulong chunks = args.count / args.chunk;
    for (ulong item = global_id(); item < (chunks + 1) * CLUSTER; item += global_size()) {
        const ulong chunk = item / CLUSTER;
        const ulong chosen_before =
            chunk == 0 ? 0 : load_word(AT(chosen_through), chunk - 1, args.index_size);
        const bool chosen = chunk == chunks ||
                            load_word(AT(chosen_through), chunk, args.index_size) > chosen_before;
        const ulong end = chosen ? min((chunk + 1) * args.chunk, args.count) : 0;
        for (ulong i = chunk * args.chunk + item % CLUSTER; i < end; i += CLUSTER) {
            const ulong destination = i - (chunk - chosen_before) * args.chunk;
            store_word(AT(candidates), destination, args.column.size,
                       load_key(args.column, AT(keys), i));
            store_word(AT(indices), destination, args.index_size, i + args.index_base);
        }
    }
}

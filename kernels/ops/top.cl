/* Picks the candidates for a top-k: the k chunks whose best keys are the best, and the keys after
 * the last whole chunk. A squad of work-items takes a chunk. */

typedef struct {
    ulong key;
    ulong rank;
} contender;

/* The upper half of a lifted rank. The masks change no result, but show the compiler that the lower
 * half needs no work. */
INLINE uint f32_rank(ulong bits, key_order order) {
    order.minus_zero &= ~(ulong)UINT_MAX;
    order.nan_above |= UINT_MAX;
    return (uint)(to_radix_key(bits << 32, order, true) >> 32);
}

/* The best of this work-item's share of a chunk. `is_f32` is a constant. */
INLINE void find_best(local contender *best, global const uchar *keys, ulong start, top_args args,
                      bool is_f32) {
    args.column.size = is_f32 ? 4 : args.column.size;
    ulong key = 0;
    ulong lowest = is_f32 ? UINT_MAX : ULONG_MAX;
    for (uint done = item_id() % SQUAD % args.chunk; done < args.chunk; done += KEY_ROWS * SQUAD) {
        ulong held[KEY_ROWS];
        load_key_rows(held, args.column, keys, start + done, SQUAD,
                      (args.chunk - 1 - done) / SQUAD);
        UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
            const ulong rank = is_f32 ? f32_rank(held[row], args.column.order)
                                      : column_rank(args.column, held[row]);
            const bool better = is_f32 ? (uint)rank <= (uint)lowest : rank <= lowest;
            key = better ? held[row] : key;
            lowest = better ? rank : lowest;
        }
    }
    best->key = key;
    best->rank = lowest;
}

INLINE ulong best_of_squad(local const contender *squad) {
    uint winner = 0;
    ulong lowest = squad[0].rank;
    UNROLLED for (uint i = 1; i < SQUAD; i++) {
        winner = squad[i].rank < lowest ? i : winner;
        lowest = min(squad[i].rank, lowest);
    }
    return squad[winner].key;
}

KERNEL void best_of_chunks(ARRAY(keys), ARRAY(best), const top_args args) {
    local contender finalists[GROUP / SQUAD][SQUAD + 1]; /* one more, against bank conflicts */
    ASSERT_LOCAL_MEMORY(best_of_chunks, sizeof finalists);
    const uint squads = GROUP / SQUAD;
    const uint squad = item_id() / SQUAD;
    const ulong chunks = args.count / args.chunk;
    for (ulong first = group_id() * squads; first < chunks; first += group_count() * squads) {
        local contender *best = &finalists[squad][item_id() % SQUAD];
        const ulong start = min(first + squad, chunks - 1) * args.chunk;
        if (args.column.is_float && args.column.size == 4) {
            find_best(best, AT(keys), start, args, true);
        } else {
            find_best(best, AT(keys), start, args, false);
        }
        group_sync();
        if (item_id() < squads && first + item_id() < chunks) {
            store_word(AT(best), first + item_id(), args.column.size,
                       best_of_squad(finalists[item_id()]));
        }
        group_sync();
    }
}

/* `order` sorts the chunks by their best keys. A scan then turns the marks into slots. */
KERNEL void mark_chunks(ARRAY(order), ARRAY(marks), const top_args args) {
    for (ulong i = global_id(); i < args.count / args.chunk; i += global_size()) {
        store_word(AT(marks), load_word(AT(order), i, args.index_size), args.index_size,
                   i < args.kept);
    }
}

/* `slots` counts the chosen chunks up to and including each. */
KERNEL void collect_chunks(ARRAY(keys), ARRAY(slots), ARRAY(candidates), ARRAY(indices),
                           const top_args args) {
    const ulong chunks = args.count / args.chunk;
    for (ulong item = global_id(); item < (chunks + 1) * SQUAD; item += global_size()) {
        const ulong chunk = item / SQUAD;
        const ulong slot = chunk == 0 ? 0 : load_word(AT(slots), chunk - 1, args.index_size);
        const bool chosen = chunk == chunks || load_word(AT(slots), chunk, args.index_size) > slot;
        const ulong end = chosen ? min((chunk + 1) * args.chunk, args.count) : 0;
        for (ulong i = chunk * args.chunk + item % SQUAD; i < end; i += SQUAD) {
            const ulong place = i - (chunk - slot) * args.chunk;
            store_word(AT(candidates), place, args.column.size, load_key(args.column, AT(keys), i));
            store_word(AT(indices), place, args.index_size, i + args.index_base);
        }
    }
}

/* Picks the candidates for a top-k: the k chunks whose best keys are the best, and the keys after
 * the last whole chunk. A squad of work-items takes a chunk. */

KERNEL void best_of_chunks(ARRAY(keys), ARRAY(best), const top_args args) {
    local ulong finalists[GROUP];
    const key_column column = args.column;
    const uint member = item_id() % SQUAD;
    const ulong chunks = args.count / args.chunk;
    for (ulong first = get_group_id(0) * (GROUP / SQUAD); first < chunks;
         first += get_num_groups(0) * (GROUP / SQUAD)) {
        const ulong start = min(first + item_id() / SQUAD, chunks - 1) * args.chunk;
        ulong best = 0;
        ulong lowest = ULONG_MAX;
        for (uint done = member % args.chunk; done < args.chunk; done += KEY_ROWS * SQUAD) {
            ulong held[KEY_ROWS];
            load_key_rows(held, column, AT(keys), start + done, SQUAD,
                          (args.chunk - 1 - done) / SQUAD);
            UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
                const ulong rank = column_rank(column, held[row]);
                best = rank <= lowest ? held[row] : best;
                lowest = min(rank, lowest);
            }
        }
        finalists[item_id()] = best;
        group_sync();
        if (item_id() < GROUP / SQUAD && first + item_id() < chunks) {
            local const ulong *squad = finalists + item_id() * SQUAD;
            best = squad[0];
            UNROLLED for (uint i = 1; i < SQUAD; i++) {
                best = column_rank(column, squad[i]) < column_rank(column, best) ? squad[i] : best;
            }
            store_word(AT(best), first + item_id(), column.size, best);
        }
        group_sync();
    }
}

/* `order` sorts the chunks by their best keys. A scan then turns the marks into slots. */
KERNEL void mark_chunks(ARRAY(order), ARRAY(marks), const top_args args) {
    for (EACH_ITEM(i, args.count / args.chunk)) {
        store_word(AT(marks), load_word(AT(order), i, args.index_size), args.index_size,
                   i < args.kept);
    }
}

/* `slots` counts the chosen chunks up to and including each. */
KERNEL void collect_chunks(ARRAY(keys), ARRAY(slots), ARRAY(candidates), ARRAY(indices),
                           const top_args args) {
    const ulong chunks = args.count / args.chunk;
    for (EACH_ITEM(item, (chunks + 1) * SQUAD)) {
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

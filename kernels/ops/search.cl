/* Binary searches among sorted keys: for queries, and for the keys of another sorted piece. */

typedef struct {
    key_column column;
    global const uchar *keys;
    ulong count;
    bool reversed; /* read from the end */
} sorted_keys;

INLINE ulong place_of(const sorted_keys *sorted, ulong i) {
    return sorted->reversed ? sorted->count - 1 - i : i;
}

/* The first place from `low` to `high` whose rank is at least `rank`, or with `past` above it. */
INLINE ulong bound(const sorted_keys *sorted, ulong low, ulong high, ulong rank, bool past) {
    while (low < high) {
        const ulong middle = low + (high - low) / 2;
        const ulong found = column_rank(
            sorted->column, load_key(sorted->column, sorted->keys, place_of(sorted, middle)));
        const bool before = found < rank || (past && found == rank);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

INLINE ulong query_rank(global const uchar *queries, ulong i, key_column column) {
    return column_rank(column, load_word(queries, i, column.size));
}

KERNEL void search(ARRAY(keys), ARRAY(queries), ARRAY(lower), ARRAY(upper),
                   const search_args args) {
    const sorted_keys sorted = {args.column, AT(keys), args.count, false};
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        const ulong rank = query_rank(AT(queries), i, args.column);
        if (lower_buffer) {
            store_word(AT(lower), i, args.index_size, bound(&sorted, 0, args.count, rank, false));
        }
        if (upper_buffer) {
            store_word(AT(upper), i, args.index_size, bound(&sorted, 0, args.count, rank, true));
        }
    }
}

/* A key's place among several pieces is that in its own, plus the keys before it in each other. */
KERNEL void add_ranks(ARRAY(other), ARRAY(own), ARRAY(places), const search_args args) {
    const sorted_keys sorted = {args.column, AT(other), args.count, false};
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        const ulong so_far = args.is_first ? i : load_word(AT(places), i, args.index_size);
        const ulong rank = query_rank(AT(own), i, args.column);
        store_word(AT(places), i, args.index_size,
                   so_far + bound(&sorted, 0, args.count, rank, args.is_earlier));
    }
}

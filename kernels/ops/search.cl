/* Binary searches among sorted keys: for queries, and for the keys of another sorted piece. */

typedef struct {
    key_column column;
    global const uchar *keys;
    ulong count;
    bool reversed; /* read from the end */
} sorted_keys;

INLINE ulong stored_index(const sorted_keys *sorted, ulong i) {
    return sorted->reversed ? sorted->count - 1 - i : i;
}

/* The first position from `low` to `high` whose radix key is at least `radix_key`, or with `past`
 * above it. */
INLINE ulong bound(const sorted_keys *sorted, ulong low, ulong high, ulong radix_key, bool past) {
    while (low < high) {
        const ulong middle = low + (high - low) / 2;
        const ulong found = column_radix_key(
            sorted->column, load_key(sorted->column, sorted->keys, stored_index(sorted, middle)));
        const bool before = found < radix_key || (past && found == radix_key);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

INLINE ulong query_radix_key(global const uchar *queries, ulong i, key_column column) {
    return column_radix_key(column, load_word(queries, i, column.size));
}

KERNEL void search(ARRAY(keys), ARRAY(queries), ARRAY(lower), ARRAY(upper),
                   const search_args args) {
    const sorted_keys sorted = {args.column, AT(keys), args.count, false};
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        const ulong radix_key = query_radix_key(AT(queries), i, args.column);
        if (lower_buffer) {
            store_word(AT(lower), i, args.index_size,
                       bound(&sorted, 0, args.count, radix_key, false));
        }
        if (upper_buffer) {
            store_word(AT(upper), i, args.index_size,
                       bound(&sorted, 0, args.count, radix_key, true));
        }
    }
}

/* A key's rank among several pieces is its rank in its own piece, plus the number of keys that
 * precede it in each other piece. */
KERNEL void add_ranks(ARRAY(other), ARRAY(own), ARRAY(ranks), const search_args args) {
    const sorted_keys sorted = {args.column, AT(other), args.count, false};
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        const ulong so_far = args.is_first ? i : load_word(AT(ranks), i, args.index_size);
        const ulong radix_key = query_radix_key(AT(own), i, args.column);
        store_word(AT(ranks), i, args.index_size,
                   so_far + bound(&sorted, 0, args.count, radix_key, args.is_earlier));
    }
}

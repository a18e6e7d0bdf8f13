/* Binary searches among keys of several parts. The layout's first entry is the sorted keys, and its
 * second the queries. */

INLINE bool precedes_query(local const key_list *list, ulong i, ulong query, bool or_ties) {
    for (uint bit = 0; bit < list->layout.key_bits;) {
        const key_part of_keys = part_of(list, 0, bit);
        const key_part of_queries = part_of(list, 1, bit);
        const ulong found = load_part(&of_keys, i);
        const ulong sought = load_part(&of_queries, query);
        if (found != sought) {
            return found < sought;
        }
        bit += of_keys.bits;
    }
    return or_ties;
}

INLINE ulong bound_of_query(local const key_list *list, ulong query, bool past) {
    ulong low = 0;
    ulong high = list->layout.count;
    while (low < high) {
        const ulong middle = low + (high - low) / 2;
        const bool before = precedes_query(list, middle, query, past);
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

KERNEL void search_by_parts(KEY_PARAMETERS, ARRAY(lower), ARRAY(upper), const rank_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(search_by_parts, sizeof list);
    FILL_KEY_LIST(list)
    group_sync();
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        if (lower_buffer) {
            store_word(AT(lower), i, args.offset_size, bound_of_query(&list, i, false));
        }
        if (upper_buffer) {
            store_word(AT(upper), i, args.offset_size, bound_of_query(&list, i, true));
        }
    }
}

/* From sorted indices to the elements at given ranks, and to a partition around them. */

/* `left_out` may be NULL; otherwise it holds the rank of the first of the sorted indices. */
KERNEL void pick_ranks(ARRAY(sorted), ARRAY(ranks), ARRAY(left_out), ARRAY(picked),
                       const rank_args args) {
    const uint first = left_out_buffer ? *(global const uint *)AT(left_out) : 0;
    for (ulong i = global_id(); i < args.entries; i += global_size()) {
        const ulong rank = min(load_word(AT(ranks), i, args.offset_size), args.count - 1);
        store_word(AT(picked), i, args.index_size,
                   load_word(AT(sorted), rank - first, args.index_size));
    }
}

/* The first args.entries indices of each segment. A short one is padded with all ones. */
KERNEL void pick_tops(ARRAY(sorted), ARRAY(offsets), ARRAY(groups), ARRAY(picked),
                      const rank_args args) {
    const segment_list segments =
        list_segments(AT(offsets), args.segment_count, AT(groups), args.offset_size, args.count);
    for (ulong i = global_id(); i < segments.length * args.entries; i += global_size()) {
        const segment whole = segment_of(&segments, i / args.entries);
        const ulong rank = whole.begin + (i - whole.number * args.entries);
        store_word(AT(picked), i, args.index_size,
                   rank < whole.end ? load_word(AT(sorted), rank, args.index_size) : ULONG_MAX);
    }
}

/* The *pivots* are the elements at the ranks. An element's *class* is twice the number of pivots
 * that precede it, and one more if it is a pivot. A stable sort by class gives the partition. */
KERNEL void classify(KEY_PARAMETERS, ARRAY(pivots), ARRAY(classes), const rank_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(classify, sizeof list);
    FILL_KEY_LIST(list)
    group_sync();
    for (ulong i = global_id(); i < args.count; i += global_size()) {
        ulong low = 0;
        bool is_pivot = false;
        for (ulong high = args.entries; low < high;) {
            const ulong middle = low + (high - low) / 2;
            const ulong pivot =
                element_at(&list, load_word(AT(pivots), middle, args.index_size), args.index_base);
            const bool before = element_precedes(&list, pivot, i, 0);
            is_pivot |= pivot == i;
            low = before ? middle + 1 : low;
            high = before ? high : middle;
        }
        store_word(AT(classes), i, args.class_size, 2 * low + is_pivot);
    }
}

/* Moves elements of any size: by indices, into padding, and into the slab layout. An element is
 * args.words words of args.size bytes. */

KERNEL void copy_elements(ARRAY(from), ARRAY(to), const reorder_args args) {
    for (ulong i = global_id(); i < args.count * args.words; i += global_size()) {
        store_word(AT(to), i, args.size, load_word(AT(from), i, args.size));
    }
}

INLINE ulong index_at(global const uchar *indices, ulong i, reorder_args args) {
    return load_word(indices, i, args.index_size) - args.index_base;
}

/* A gather, or with args.scatters a scatter. */
KERNEL void move_elements(ARRAY(from), ARRAY(to), ARRAY(indices), const reorder_args args) {
    for (ulong i = global_id(); i < args.count * args.words; i += global_size()) {
        const ulong element = args.words == 1 ? i : i / args.words;
        const ulong index = index_at(AT(indices), element, args);
        const ulong other = i + (index - element) * args.words;
        if (index < args.range) {
            store_word(AT(to), args.scatters ? other : i, args.size,
                       load_word(AT(from), args.scatters ? i : other, args.size));
        }
    }
}

KERNEL void invert(ARRAY(indices), ARRAY(to), const reorder_args args) {
    for (ulong i = global_id(); i < args.count; i += global_size()) {
        const ulong index = index_at(AT(indices), i, args);
        if (index < args.range) {
            store_word(AT(to), index, args.index_size,
                       (args.in_slabs ? slab_position(i) : i) + args.index_base);
        }
    }
}

/* Fills padding elements with all ones, except for their key, if they have one, which gets the key
 * that sorts last. */
KERNEL void pad(ARRAY(tail), const column_args args) {
    const key_column column = args.column;
    for (ulong i = global_id(); i < args.count * column.stride; i += global_size()) {
        const ulong byte = i % column.stride - column.offset;
        AT(tail)[i] = byte < column.size ? (uchar)(column.order.last_key >> 8 * byte) : 0xff;
    }
}

/* In place: a work-group takes one word of every element of a slab at a time. */
KERNEL void arrange_slabs(ARRAY(array), const reorder_args args) {
    local ulong held[SLAB_KEYS];
    ASSERT_LOCAL_MEMORY(arrange_slabs, sizeof held);
    const ulong words = args.words;
    const ulong tasks = args.count / SLAB_KEYS * words;
    for (ulong task = group_id(); task < tasks; task += group_count()) {
        const ulong first = task / words * SLAB_KEYS * words + task % words;
        for (uint k = item_id(); k < SLAB_KEYS; k += GROUP) {
            held[slab_position(k)] = load_word(AT(array), first + k * words, args.size);
        }
        group_sync_all();
        for (uint k = item_id(); k < SLAB_KEYS; k += GROUP) {
            store_word(AT(array), first + k * words, args.size, held[k]);
        }
        group_sync();
    }
}

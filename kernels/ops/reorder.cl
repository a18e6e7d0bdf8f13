/* Moves elements of any size: by indices, into padding, and into the slab layout. An element is
 * args.words words of args.size bytes. */

KERNEL void clear_words(ARRAY(words), const reorder_args args) {
    for (ulong i = global_id(); i < args.count; i += global_size()) {
        ((global uint *)AT(words))[i] = 0;
    }
}

KERNEL void copy_elements(ARRAY(from), ARRAY(to), const reorder_args args) {
    for (ulong i = global_id(); i < args.count * args.words; i += global_size()) {
        store_word(AT(to), i, args.size, load_word(AT(from), i, args.size));
    }
}

INLINE ulong index_at(global const uchar *indices, ulong i, reorder_args args) {
    return load_word(indices, i, args.index_size) - args.index_base;
}

/* `groups` may be NULL. Otherwise it holds a number, and only the elements of that many count. */
INLINE ulong limited_count(ulong count, global const uchar *groups, group_limit limit) {
    const ulong number = groups ? load_word(groups, 0, limit.size) : 0;
    return groups && number <= count / limit.elements_each ? number * limit.elements_each : count;
}

/* A gather, or with args.scatters a scatter. Without indices, each element keeps its place. */
KERNEL void move_elements(ARRAY(from), ARRAY(to), ARRAY(indices), ARRAY(groups),
                          const reorder_args args) {
    const ulong count = limited_count(args.count, AT(groups), args.limit);
    for (ulong i = global_id(); i < count * args.words; i += global_size()) {
        const ulong element = args.words <= 2 ? i >> (args.words - 1) : i / args.words;
        const ulong part = i - element * args.words;
        const ulong index = indices_buffer ? index_at(AT(indices), element, args) : element;
        if (index < args.range) {
            const ulong source = (args.scatters ? element : index) * args.from_words + part;
            store_word(AT(to), (args.scatters ? index : element) * args.to_words + part, args.size,
                       load_word(AT(from), source, args.size));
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

/* Gives padding elements the key that sorts last. With args.fills, their other bytes get all ones.
 */
KERNEL void pad(ARRAY(tail), ARRAY(groups), const pad_args args) {
    const ulong count = limited_count(args.count, AT(groups), args.limit);
    const uint low_bytes = args.key_size - min(args.key_size, 8U);
    for (ulong i = global_id(); i < count * args.stride; i += global_size()) {
        const ulong byte = i % args.stride - args.key_offset;
        if (byte < args.key_size) {
            AT(tail)
            [i] = (uchar)(byte < low_bytes ? args.low_byte
                                           : args.high_part >> 8 * (byte - low_bytes));
        } else if (args.fills) {
            AT(tail)[i] = 0xff;
        }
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

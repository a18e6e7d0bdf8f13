/* The steps that follow a sort: gathering values, inverting the permutation, padding, and the slab
 * layout. One program serves every plan, so sizes are arguments. An array is a buffer and a byte
 * offset; an element is `words` words of `size` bytes. */

INLINE ulong load_word(global const uchar *array, ulong index, ulong size) {
    switch (size) {
    case 1:
        return array[index];
    case 2:
        return ((global const ushort *)array)[index];
    case 4:
        return ((global const uint *)array)[index];
    default:
        return ((global const ulong *)array)[index];
    }
}

INLINE void store_word(global uchar *array, ulong index, ulong size, ulong value) {
    switch (size) {
    case 1:
        array[index] = (uchar)value;
        break;
    case 2:
        ((global ushort *)array)[index] = (ushort)value;
        break;
    case 4:
        ((global uint *)array)[index] = (uint)value;
        break;
    default:
        ((global ulong *)array)[index] = value;
    }
}

kernel void copy_words(global const uchar *from, ulong from_at, global uchar *to, ulong to_at,
                       ulong count, ulong size) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        store_word(to + to_at, i, size, load_word(from + from_at, i, size));
    }
}

kernel void fill_words(global uchar *to, ulong to_at, ulong count, ulong size, ulong value) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        store_word(to + to_at, i, size, value);
    }
}

kernel void gather(global const uchar *from, ulong from_at, global uchar *to, ulong to_at,
                   global const uchar *order, ulong order_at, ulong index_size, ulong index_base,
                   ulong count, ulong words, ulong size) {
    for (ulong i = get_global_id(0); i < count * words; i += get_global_size(0)) {
        const ulong source = load_word(order + order_at, i / words, index_size) - index_base;
        store_word(to + to_at, i, size,
                   load_word(from + from_at, source * words + i % words, size));
    }
}

kernel void invert(global const uchar *order, ulong order_at, global uchar *to, ulong to_at,
                   ulong index_size, ulong index_base, ulong count, ulong in_slabs) {
    for (ulong i = get_global_id(0); i < count; i += get_global_size(0)) {
        const ulong source = load_word(order + order_at, i, index_size) - index_base;
        store_word(to + to_at, source, index_size, (in_slabs ? slab_position(i) : i) + index_base);
    }
}

/* In place: a work-group takes one word of every element of a slab at a time. */
kernel void arrange_slabs(global uchar *array, ulong at, ulong slabs, ulong words, ulong size) {
    local ulong held[SLAB_KEYS];
    for (ulong task = get_group_id(0); task < slabs * words; task += get_num_groups(0)) {
        const ulong first = task / words * SLAB_KEYS * words + task % words;
        for (size_t k = get_local_id(0); k < SLAB_KEYS; k += get_local_size(0)) {
            held[slab_position(k)] = load_word(array + at, first + k * words, size);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (size_t k = get_local_id(0); k < SLAB_KEYS; k += get_local_size(0)) {
            store_word(array + at, first + k * words, size, held[k]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Keys of any type, within elements of any size. */

/* The size of the keys, or 0 if they are not aligned. */
INLINE uint aligned_size(key_column column) {
    return ((column.stride | column.offset) & (column.size - 1)) == 0 ? column.size : 0;
}

/* With a constant `size`, from aligned_size, loops over this have no branches. */
INLINE ulong load_key_as(key_column column, global const uchar *elements, ulong i, uint size) {
    global const uchar *key = elements + column.offset + i * column.stride;
    if (size > 0) {
        return load_word(key, 0, size);
    }
    ulong bits = 0;
    ROLLED for (uint byte = 0; byte < column.size; byte++) { bits |= (ulong)key[byte] << 8 * byte; }
    return bits;
}

INLINE ulong load_key(key_column column, global const uchar *elements, ulong i) {
    return load_key_as(column, elements, i, aligned_size(column));
}

INLINE ulong column_radix_key(key_column column, ulong bits) {
    return to_wide_radix_key(bits, column.order, column.is_float);
}

enum { KEY_ROWS = 16 }; /* loads that a work-item issues together, to overlap their latency */

/* Loads keys that are `step` elements apart, from `first` on. The rows after `last_row` repeat that
 * row's key. */
INLINE void load_rows_as(ulong *held, key_column column, global const uchar *first, uint step,
                         uint last_row, uint size) {
    const ulong row_size = step * column.stride;
    UNROLLED for (uint row = 0; row < KEY_ROWS; row++) {
        held[row] = load_key_as(column, first, 0, size);
        first += row < last_row ? row_size : 0;
    }
}

INLINE void load_key_rows(ulong *held, key_column column, global const uchar *elements, ulong first,
                          uint step, uint last_row) {
    const uint size = aligned_size(column);
    elements += first * column.stride;
    if (ON_GPU && size == 4) {
        load_rows_as(held, column, elements, step, last_row, 4);
    } else if (ON_GPU && size == 8) {
        load_rows_as(held, column, elements, step, last_row, 8);
    } else {
        load_rows_as(held, column, elements, step, last_row, size);
    }
}

/* Copies the keys out of their records. */
KERNEL void extract_keys(ARRAY(records), ARRAY(keys), const column_args args) {
    for (ulong i = global_id(); i < args.count; i += global_size()) {
        store_word(AT(keys), i, args.column.size, load_key(args.column, AT(records), i));
    }
}

/* Reads the compound keys of any format, which table_args.h defines. They are read a *part* at a
 * time: up to 8 bytes of one key. So a later key is touched only where it is needed. */

/* clang-format off */
#define FOR_EACH_KEY(X)                                                                            \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */
#define KEY_PARAMETER(n) global uchar *keys_##n,
#define KEY_PARAMETERS FOR_EACH_KEY(KEY_PARAMETER) const key_layout table

/* The table goes to local memory, as an argument that is indexed goes to slow private memory. */
typedef struct {
    global uchar *buffers[KEY_ENTRIES];
    key_layout table;
} key_list;

#define COPY_KEY(n)                                                                                \
    if ((n) < table.key_count) {                                                                   \
        filled->buffers[n] = keys_##n;                                                             \
        copy_entry(&filled->table.entries[n], table.entries[n]);                                   \
    }

/* For a kernel that takes KEY_PARAMETERS. A barrier must follow. */
#define FILL_KEY_LIST(list)                                                                        \
    if (item_id() == 0) {                                                                          \
        local key_list *filled = &(list);                                                          \
        FOR_EACH_KEY(COPY_KEY)                                                                     \
        filled->table.count = table.count;                                                         \
        filled->table.key_count = table.key_count;                                                 \
        filled->table.key_bits = table.key_bits;                                                   \
        filled->table.index_bits = table.index_bits;                                               \
    }

/* Field by field, because a copy of the whole would take the argument's address. */
INLINE void copy_entry(local key_entry *to, key_entry from) {
    to->at = from.at;
    to->nan_above = from.nan_above;
    to->stride = from.stride;
    to->size = from.size;
    to->begin = from.begin;
    to->end = from.end;
    to->skipped = from.skipped;
    to->kind = from.kind;
    to->descending = from.descending;
}

/* ---- Parts ---- */

typedef struct {
    global uchar *first;
    ulong flip;
    ulong nan_above;
    uint stride;
    uint size;
    uint word_size; /* its size if it is an aligned word, or else 0 */
    uint kind;
    uint skipped; /* its high bits that are not wanted */
    uint bits;    /* those that are */
} key_part;

/* The part of a key that holds this bit of the compound key, from that bit on. */
INLINE key_part part_of(local const key_list *list, uint key, uint bit) {
    local const key_entry *entry = &list->table.entries[key];
    const uint own_bit = bit - entry->begin + entry->skipped;
    const uint before = own_bit / 64 * 8; /* bytes in the more significant parts */
    const uint size = min(entry->size - before, 8U);
    const ulong at =
        entry->at + (entry->kind == ENTRY_STRING ? before : entry->size - before - size);
    const bool is_word = ((size | (uint)at | entry->stride) & (size - 1)) == 0;
    const ulong sign = entry->kind == ENTRY_SIGNED && before == 0 ? WORD_SIGN : 0;
    const key_part part = {list->buffers[key] + at,
                           entry->descending ? ~sign : sign,
                           entry->nan_above,
                           entry->stride,
                           size,
                           is_word ? size : 0,
                           entry->kind,
                           own_bit % 64,
                           min(64 - own_bit % 64, entry->end - bit)};
    return part;
}

/* A place in the keys' bits of the compound key. */
typedef struct {
    uint bit;
    uint key;
} key_cursor;

INLINE key_cursor cursor_at(local const key_list *list, uint bit) {
    key_cursor cursor = {bit, 0};
    while (cursor.key < list->table.key_count && list->table.entries[cursor.key].end <= bit) {
        cursor.key++;
    }
    return cursor;
}

INLINE key_part next_part(local const key_list *list, key_cursor *cursor) {
    const key_part part = part_of(list, cursor->key, cursor->bit);
    cursor->bit += part.bits;
    cursor->key += cursor->bit == list->table.entries[cursor->key].end;
    return part;
}

INLINE ulong high_ones(uint bits) { return bits >= 64 ? ULONG_MAX : ~(ULONG_MAX >> bits); }

INLINE ulong swap_bytes(ulong bits) { return as_ulong(as_uchar8(bits).s76543210); }

/* With a constant `word_size` or `kind`, loops over these two have no branches. */
INLINE ulong load_part_as(const key_part *part, ulong i, uint word_size) {
    global const uchar *bytes = part->first + i * part->stride;
    if (word_size > 0) {
        return load_word(bytes, 0, word_size);
    }
    if (part->size == 8) {
        return as_ulong(vload8(0, bytes));
    }
    ulong bits = 0;
    ROLLED for (uint byte = 0; byte < part->size; byte++) {
        bits |= (ulong)bytes[byte] << 8 * byte;
    }
    return bits;
}

/* The wanted bits of the radix key, at the top of the word. */
INLINE ulong part_radix_key_as(const key_part *part, ulong loaded, uint kind) {
    const ulong bits = kind == ENTRY_STRING ? swap_bytes(loaded) : loaded << (64 - 8 * part->size);
    const key_order order = {
        part->flip, ULONG_MAX, 0, part->nan_above, part->nan_above == ULONG_MAX ? 0 : WORD_SIGN, 0};
    return to_radix_key(bits, order, kind == ENTRY_FLOAT) << part->skipped & high_ones(part->bits);
}

INLINE ulong load_part(const key_part *part, ulong i) {
    return part_radix_key_as(part, load_part_as(part, i, part->word_size), part->kind);
}

/* ---- One element at a time ---- */

/* Indices come from meaningless results too, which must not lead to a stray access. */
INLINE ulong element_at(local const key_list *list, ulong index, ulong index_base) {
    return min(index - index_base, list->table.count - 1);
}

/* The index's share of the 64 bits of the compound key that start at `from`. */
INLINE ulong index_share(local const key_list *list, ulong i, uint from) {
    const int shift = (int)(from + 64 - list->table.key_bits - list->table.index_bits);
    return abs(shift) >= 64 ? 0 : shift >= 0 ? i << shift : i >> -shift;
}

/* Those 64 bits, with zeros past the compound key's end. */
INLINE ulong load_compound_word(local const key_list *list, ulong i, uint from) {
    ulong bits = index_share(list, i, from);
    for (key_cursor at = cursor_at(list, from); at.bit < min(from + 64, list->table.key_bits);) {
        const uint filled = at.bit - from;
        const key_part part = next_part(list, &at);
        bits |= load_part(&part, i) >> filled;
    }
    return bits;
}

/* For two elements that tie on the bits before `from`. */
INLINE bool element_precedes(local const key_list *list, ulong a, ulong b, uint from) {
    for (key_cursor at = cursor_at(list, from); at.bit < list->table.key_bits;) {
        const key_part part = next_part(list, &at);
        const ulong first = load_part(&part, a);
        const ulong second = load_part(&part, b);
        if (first != second) {
            return first < second;
        }
    }
    return a < b;
}

/* ---- Several elements for each work-item, to overlap the loads' latency ---- */

/* Sets a work-item's elements in a striped tile, and returns a bit for each that is below `end`. */
INLINE uint stripe_rows(ulong *elements, ulong first, ulong end) {
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        elements[row] = first + item_id() + row * GROUP;
    }
    const uint length = (uint)min(end - min(first, end), (ulong)(PART_ROWS * GROUP));
    return (1U << (length + GROUP - 1 - item_id()) / GROUP) - 1;
}

INLINE void load_part_rows_as(ulong *held, const key_part *part, const ulong *elements, uint rows,
                              uint word_size) {
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        held[row] = rows >> row & 1 ? load_part_as(part, elements[row], word_size) : 0;
    }
}

INLINE void convert_part_rows_as(ulong *held, const key_part *part, uint kind) {
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        held[row] = part_radix_key_as(part, held[row], kind);
    }
}

/* As load_part, for the rows that have a bit in `rows`. */
INLINE void load_part_rows(ulong *held, const key_part *part, const ulong *elements, uint rows) {
    if (ON_GPU && part->word_size == 4) {
        load_part_rows_as(held, part, elements, rows, 4);
    } else if (ON_GPU && part->word_size == 8) {
        load_part_rows_as(held, part, elements, rows, 8);
    } else {
        load_part_rows_as(held, part, elements, rows, part->word_size);
    }
    if (ON_GPU && part->kind <= ENTRY_SIGNED) {
        convert_part_rows_as(held, part, ENTRY_UNSIGNED);
    } else if (ON_GPU && part->kind == ENTRY_FLOAT) {
        convert_part_rows_as(held, part, ENTRY_FLOAT);
    } else {
        convert_part_rows_as(held, part, ON_GPU ? ENTRY_STRING : part->kind);
    }
}

/* As load_compound_word, except that only the first `bits` bits have a meaning. */
INLINE void load_compound_rows(ulong *words, local const key_list *list, const ulong *elements,
                               uint rows, uint from, uint bits) {
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) { words[row] = 0; }
    for (key_cursor at = cursor_at(list, from); at.bit < min(from + bits, list->table.key_bits);) {
        const uint filled = at.bit - from;
        const key_part part = next_part(list, &at);
        ulong held[PART_ROWS];
        load_part_rows(held, &part, elements, rows);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) { words[row] |= held[row] >> filled; }
    }
    if (from + bits > list->table.key_bits) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            words[row] |= index_share(list, elements[row], from);
        }
    }
}

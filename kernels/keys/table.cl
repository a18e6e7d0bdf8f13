/* Reads the compound keys of any format, which table_args.h defines. They are read a *part* at a
 * time: up to 8 bytes of one key. So a later key is touched only where it is needed. */

/* clang-format off */
#define FOR_EACH_KEY(X)                                                                            \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */
#define KEY_PARAMETER(n) global uchar *keys_##n,
#define KEY_PARAMETERS FOR_EACH_KEY(KEY_PARAMETER) const key_layout layout

/* The layout goes to local memory, as an argument that is indexed goes to slow private memory. */
typedef struct {
    global uchar *buffers[KEY_ENTRIES];
    key_layout layout;
} key_list;

#define COPY_KEY(n) copy_key(filled, n, layout.key_count, keys_##n, layout.entries[n]);

/* For a kernel that takes KEY_PARAMETERS. A barrier must follow. */
#define FILL_KEY_LIST(list)                                                                        \
    if (item_id() == 0) {                                                                          \
        local key_list *filled = &(list);                                                          \
        FOR_EACH_KEY(COPY_KEY)                                                                     \
        filled->layout.count = layout.count;                                                       \
        filled->layout.key_count = layout.key_count;                                               \
        filled->layout.key_bits = layout.key_bits;                                                 \
        filled->layout.index_bits = layout.index_bits;                                             \
    }

/* Field by field, because a copy of the whole would take the argument's address. */
INLINE void copy_key(local key_list *list, uint key, uint key_count, global uchar *buffer,
                     key_entry from) {
    if (key >= key_count) {
        return;
    }
    local key_entry *to = &list->layout.entries[key];
    list->buffers[key] = buffer;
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
    local const key_entry *entry = &list->layout.entries[key];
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
    while (cursor.key < list->layout.key_count && list->layout.entries[cursor.key].end <= bit) {
        cursor.key++;
    }
    return cursor;
}

INLINE key_part next_part(local const key_list *list, key_cursor *cursor) {
    const key_part part = part_of(list, cursor->key, cursor->bit);
    cursor->bit += part.bits;
    cursor->key += cursor->bit == list->layout.entries[cursor->key].end;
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

/* For a part that is moved to the top of the word. */
INLINE key_order part_order(ulong flip, ulong nan_above) {
    const key_order order = {.flip = flip,
                             .compared = ULONG_MAX,
                             .nan_above = nan_above,
                             .minus_zero = nan_above == ULONG_MAX ? 0 : WORD_SIGN};
    return order;
}

/* The wanted bits of the radix key, at the top of the word. */
INLINE ulong part_radix_key_as(const key_part *part, ulong loaded, uint kind) {
    const ulong bits = kind == ENTRY_STRING ? swap_bytes(loaded) : loaded << (64 - 8 * part->size);
    return to_radix_key(bits, part_order(part->flip, part->nan_above), kind == ENTRY_FLOAT)
               << part->skipped &
           high_ones(part->bits);
}

INLINE ulong load_part(const key_part *part, ulong i) {
    return part_radix_key_as(part, load_part_as(part, i, part->word_size), part->kind);
}

/* ---- One element at a time ---- */

/* Indices come from meaningless results too, which must not lead to a stray access. */
INLINE ulong element_at(local const key_list *list, ulong index, ulong index_base) {
    return min(index - index_base, list->layout.count - 1);
}

/* The index's share of the 64 bits of the compound key that start at `from`. */
INLINE ulong index_share(local const key_list *list, ulong i, uint from) {
    const int shift = (int)(from + 64 - list->layout.key_bits - list->layout.index_bits);
    return abs(shift) >= 64 ? 0 : shift >= 0 ? i << shift : i >> -shift;
}

/* Those 64 bits, with zeros past the compound key's end. */
INLINE ulong load_compound_word(local const key_list *list, ulong i, uint from) {
    ulong bits = index_share(list, i, from);
    for (key_cursor at = cursor_at(list, from); at.bit < min(from + 64, list->layout.key_bits);) {
        const uint filled = at.bit - from;
        const key_part part = next_part(list, &at);
        bits |= load_part(&part, i) >> filled;
    }
    return bits;
}

/* For two elements that tie on the bits before `from`. */
INLINE bool element_precedes(local const key_list *list, ulong a, ulong b, uint from) {
    for (key_cursor at = cursor_at(list, from); at.bit < list->layout.key_bits;) {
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

#define PART_TILE (PART_ROWS * GROUP)

enum { ALL_ROWS = (1 << PART_ROWS) - 1 };

/* Sets this work-item's elements in the striped tile from `first` on. */
INLINE void stripe_rows(ulong *elements, ulong first) {
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        elements[row] = first + item_id() + row * GROUP;
    }
}

/* A bit for each of those that is below `end`. */
INLINE uint rows_below(ulong first, ulong end) {
    const uint length = (uint)min(end - min(first, end), (ulong)PART_TILE);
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
    for (key_cursor at = cursor_at(list, from); at.bit < min(from + bits, list->layout.key_bits);) {
        const uint filled = at.bit - from;
        const key_part part = next_part(list, &at);
        ulong held[PART_ROWS];
        load_part_rows(held, &part, elements, rows);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) { words[row] |= held[row] >> filled; }
    }
    if (from + bits > list->layout.key_bits) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            words[row] |= index_share(list, elements[row], from);
        }
    }
}

/* ---- A first key of 4 bytes ---- */

/* Such a *narrow* key has too few bytes to hide the instructions above behind its load. */
typedef struct {
    global const uchar *own; /* this work-item's key in the first tile; NULL if it is not narrow */
    uint stride;
    uint flip;
    uint nan_above;
    bool is_float;
} narrow_key;

INLINE narrow_key narrow_key_of(local const key_list *list) {
    narrow_key key = {0, 0, 0, 0, false};
    if (list->layout.key_count > 0) {
        const key_part part = part_of(list, 0, 0);
        const bool is_narrow = part.word_size == 4 && part.bits == 32 && part.kind != ENTRY_STRING;
        key.own = is_narrow ? part.first + item_id() * part.stride : 0;
        key.stride = part.stride;
        key.flip = (uint)(part.flip >> 32);
        key.nan_above = (uint)(part.nan_above >> 32);
        key.is_float = part.kind == ENTRY_FLOAT;
    }
    return key;
}

/* The upper half of a 64-bit radix key, whose lower half the compiler sees to need no work. */
INLINE uint f32_radix_key(const narrow_key *key, uint bits) {
    const key_order order = part_order(upsample(key->flip, 0U), upsample(key->nan_above, UINT_MAX));
    return (uint)(to_radix_key(upsample(bits, 0U), order, true) >> 32);
}

/* The radix keys of this work-item's rows in a whole striped tile from `first` on. */
INLINE void load_narrow_rows(uint *held, const narrow_key *key, ulong first) {
    global const uchar *own = key->own + first * key->stride;
    if (ON_GPU && key->stride == sizeof(uint)) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            held[row] = ((global const uint *)own)[row * GROUP];
        }
    } else {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++, own += GROUP * key->stride) {
            held[row] = *(global const uint *)own;
        }
    }
    if (key->is_float) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            held[row] = f32_radix_key(key, held[row]);
        }
    } else {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) { held[row] ^= key->flip; }
    }
}

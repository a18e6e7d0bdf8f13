/* The arrays of a sort, and access to their keys and payload. */

/* Every sorting kernel takes the same parameters, and begins with `const arrays all = ARRAYS`. */
#define SORT_BUFFERS                                                                               \
    global uchar *keys_in, global uchar *keys_out, global uchar *payload_in,                       \
        global uchar *payload_out, global uchar *payload_alternate, global uchar *scratch
#define SORT_PARAMETERS SORT_BUFFERS, const sort_args args
#define ARRAYS                                                                                     \
    {                                                                                              \
        side_at(keys_in, payload_in, args, BUFFER_INPUT),                                          \
            side_at(keys_out, payload_out, args, BUFFER_OUTPUT),                                   \
            side_at(scratch, payload_alternate, args, BUFFER_ALTERNATE),                           \
            (global sort_control *)scratch, scratch + args.table_at                                \
    }

typedef struct {
    global key_bits *keys;
    global value_word *payload;
    bool numbered;
    value_word index_base;
} side;

typedef struct {
    side input;
    side output;
    side spare;
    global sort_control *control;
    global void *table;
} arrays;

INLINE side side_at(global uchar *keys, global uchar *payload, sort_args args, uint which) {
    const side place = {(global key_bits *)(keys + args.keys_at[which]),
                        (global value_word *)(payload + args.payload_at[which]),
                        which == BUFFER_INPUT && args.numbered, (value_word)args.index_base};
    return place;
}

/* Field by field, because choosing between whole structs would take them out of registers. */
INLINE side side_of(const arrays *all, uint which) {
    const bool input = which == BUFFER_INPUT;
    const bool output = which == BUFFER_OUTPUT;
    const side place = {input ? all->input.keys : (output ? all->output.keys : all->spare.keys),
                        input ? all->input.payload
                              : (output ? all->output.payload : all->spare.payload),
                        input && all->input.numbered, all->input.index_base};
    return place;
}

INLINE uint other_side(uint which) {
    return which == BUFFER_ALTERNATE ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
}

INLINE global digit_table *digit_tables(const arrays *all) {
    return (global digit_table *)(all->control + 1);
}

INLINE word rank_of(held_bits bits, key_order order) {
    return to_radix_key((word)(bits >> KEY_SHIFT), order, IS_FLOAT);
}

INLINE word code_of(held_bits bits, key_order order) {
    return to_ordered_key((word)(bits >> KEY_SHIFT), order, IS_FLOAT);
}

INLINE uint digit_of(word rank, uint digit) { return (uint)(rank >> digit * DIGIT_BITS) % RADIX; }

INLINE size_t word_index(size_t element, uint part) { return element * VALUE_WORDS + part; }

INLINE value_word payload_of(side from, size_t element, uint part) {
    return from.numbered ? (value_word)(element + from.index_base)
                         : from.payload[word_index(element, part)];
}

INLINE void prefetch_payload(side from, position first, uint size) {
    if (VALUE_WORDS > 0 && !from.numbered) {
        group_prefetch(from.payload + word_index(first, 0),
                       size * VALUE_WORDS * sizeof(value_word));
    }
}

/* The load_ functions fill this work-item's rows up to `filled`, and the rest with zero. */
INLINE void load_keys_within(key_bits *held, uint rows, global const key_bits *keys, uint filled) {
    keys += spot_of(0, rows);
    UNROLLED for (uint row = 0; row < rows; row++) {
        held[row] = row < filled ? keys[row * LANES] : 0;
    }
}

INLINE void load_payload(value_word *held, uint rows, side from, position first, uint filled,
                         uint part) {
    const size_t mine = (size_t)first + spot_of(0, rows);
    if (from.numbered) {
        UNROLLED for (uint row = 0; row < rows; row++) {
            held[row] = payload_of(from, mine + row * LANES, part);
        }
    } else {
        global const value_word *words = from.payload + word_index(mine, part);
        UNROLLED for (uint row = 0; row < rows; row++) {
            held[row] = row < filled ? words[word_index(row * LANES, 0)] : 0;
        }
    }
}

INLINE void move_element(side from, size_t source, side to, size_t target) {
    to.keys[target] = from.keys[source];
    for (uint part = 0; part != VALUE_WORDS; part++) {
        to.payload[word_index(target, part)] = payload_of(from, source, part);
    }
}

INLINE void group_copy(side from, side to, position begin, position end) {
    for (position i = begin + item_id(); i < end; i += GROUP) {
        move_element(from, i, to, i);
    }
}

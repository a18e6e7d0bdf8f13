/* The arrays of a sort, and access to their keys and payload. */

/* Every sorting kernel takes the same parameters, and begins with `const arrays all = ARRAYS`. */
#define SORT_BUFFERS                                                                               \
    global uchar *keys_in, global uchar *keys_out, global uchar *payload_in,                       \
        global uchar *payload_out, global uchar *payload_alternate, global uchar *scratch
#define SORT_PARAMETERS SORT_BUFFERS, const sort_args args
#define SEGMENT_PARAMETERS                                                                         \
    SORT_BUFFERS, global uchar *offsets, global uchar *groups, const sort_args args
#define ARRAYS                                                                                     \
    {                                                                                              \
        buffer_at(keys_in, payload_in, args, BUFFER_INPUT),                                        \
            buffer_at(keys_out, payload_out, args, BUFFER_OUTPUT),                                 \
            buffer_at(scratch, payload_alternate, args, BUFFER_ALTERNATE),                         \
            (global sort_control *)scratch, scratch + args.table_at                                \
    }

/* The input, output or alternate buffer. If it is `numbered`, its payload is not stored: each
 * element's is index_base plus its position. */
typedef struct {
    global key_bits *keys;
    global value_word *payload;
    bool numbered;
    value_word index_base;
} sort_buffer;

typedef struct {
    sort_buffer input;
    sort_buffer output;
    sort_buffer alternate;
    global sort_control *control;
    global void *table;
} arrays;

INLINE sort_buffer buffer_at(global uchar *keys, global uchar *payload, sort_args args,
                             uint which) {
    const sort_buffer buffer = {(global key_bits *)(keys + args.keys_at[which]),
                                (global value_word *)(payload + args.payload_at[which]),
                                which == BUFFER_INPUT && args.numbered,
                                (value_word)args.index_base};
    return buffer;
}

/* Field by field, because choosing between whole structs would take them out of registers. */
INLINE sort_buffer buffer_of(const arrays *all, uint which) {
    const bool input = which == BUFFER_INPUT;
    const bool output = which == BUFFER_OUTPUT;
    const sort_buffer buffer = {
        input ? all->input.keys : (output ? all->output.keys : all->alternate.keys),
        input ? all->input.payload : (output ? all->output.payload : all->alternate.payload),
        input && all->input.numbered, all->input.index_base};
    return buffer;
}

INLINE uint other_buffer(uint which) {
    return which == BUFFER_ALTERNATE ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
}

/* Whether sort_blocks sorts the keys, and where it leaves them. */
INLINE bool is_presorted(global const sort_control *control, sort_args args) {
    return args.blocks > 0 && !control->summary.disordered;
}

INLINE uint presorted_buffer(sort_args args) {
    return args.in_place ? BUFFER_ALTERNATE : BUFFER_OUTPUT;
}

/* A float of 2 bytes is lifted to fill its word for order.h, and the result is brought down to the
 * low digits. Ones come in above it, so that the highest key is still all ones. */
#define LIFT (IS_FLOAT ? WORD_BITS - 8 * KEY_BYTES : 0)

INLINE word radix_key_of(held_bits bits, key_order order) {
    return ~(~to_radix_key((word)(bits >> KEY_SHIFT) << LIFT, order, IS_FLOAT) >> LIFT);
}

INLINE word ordered_key_of(held_bits bits, key_order order) {
    return ~(~to_ordered_key((word)(bits >> KEY_SHIFT) << LIFT, order, IS_FLOAT) >> LIFT);
}

/* For a key that is not in a record. */
INLINE word key_of_ordered(word ordered_key, key_order order) {
    return from_ordered_key(ordered_key << LIFT, order, IS_FLOAT) >> LIFT;
}

INLINE uint digit_of(word radix_key, uint digit) {
    return (uint)(radix_key >> digit * DIGIT_BITS) % RADIX;
}

INLINE size_t word_index(size_t element, uint part) { return element * VALUE_WORDS + part; }

INLINE value_word payload_of(sort_buffer from, size_t element, uint part) {
    return from.numbered ? (value_word)(element + from.index_base)
                         : from.payload[word_index(element, part)];
}

INLINE void prefetch_payload(sort_buffer from, position first, uint size) {
    if (VALUE_WORDS > 0 && !from.numbered) {
        group_prefetch(from.payload + word_index(first, 0),
                       size * VALUE_WORDS * sizeof(value_word));
    }
}

/* The load_ functions load this work-item's first `filled` rows, and set the rest to zero. */
INLINE void load_keys_within(key_bits *held, uint rows, global const key_bits *keys, uint filled) {
    keys += striped_index(0, rows);
    UNROLLED for (uint row = 0; row < rows; row++) {
        held[row] = row < filled ? keys[row * LANES] : 0;
    }
}

INLINE void load_payload(value_word *held, uint rows, sort_buffer from, position first, uint filled,
                         uint part) {
    const size_t own_first = (size_t)first + striped_index(0, rows);
    if (from.numbered) {
        UNROLLED for (uint row = 0; row < rows; row++) {
            held[row] = payload_of(from, own_first + row * LANES, part);
        }
    } else {
        global const value_word *words = from.payload + word_index(own_first, part);
        UNROLLED for (uint row = 0; row < rows; row++) {
            held[row] = row < filled ? words[word_index(row * LANES, 0)] : 0;
        }
    }
}

INLINE void move_element(sort_buffer from, size_t source, sort_buffer to, size_t destination) {
    to.keys[destination] = from.keys[source];
    for (uint part = 0; part != VALUE_WORDS; part++) {
        to.payload[word_index(destination, part)] = payload_of(from, source, part);
    }
}

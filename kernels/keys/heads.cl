/* The first launch of those that find the groups of neighbours whose keys tie. A *head* is the
 * position at which a group starts, or `count`, at which the last one ends. It reads the keys, and
 * leaves a bit for each position and a summary of each work-group's span. */

#define HEAD_TILE (GROUP * HEAD_ROWS)

/* Spans are of whole tiles, and the last one includes position `count`. */
INLINE ulong span_start(ulong span, ulong count) {
    return (count / HEAD_TILE + 1) * span / group_count() * HEAD_TILE;
}

typedef struct {
    uint found;
    uint last; /* from the start of the span */
} head_tally;

INLINE void add_heads(head_tally *own, uint first, uint heads) {
    own->found += popcount(heads);
    own->last = heads != 0 ? first + 31 - clz(heads) : own->last;
}

INLINE void publish_tally(local head_tally *all, head_tally own, global uchar *spans, ulong count) {
    if (item_id() == 0) {
        all->found = all->last = 0;
    }
    group_sync();
    atomic_add(&all->found, own.found);
    atomic_max(&all->last, own.last);
    group_sync();
    if (item_id() == 0) {
        const span_heads summary = {all->found, span_start(group_id(), count) + all->last};
        ((global span_heads *)spans)[group_id()] = summary;
    }
}

/* ---- Keys of any format ---- */

/* A bit for each of this work-item's rows in the striped tile from `first` on that is a head. */
INLINE uint find_heads(local const key_list *list, ulong first, ulong count) {
    uint tied = rows_below(first, count) & ~(uint)(first + item_id() == 0);
    for (key_cursor at = {0, 0}; at.bit < list->layout.key_bits && tied != 0;) {
        const key_part part = next_part(list, &at);
        key_part neighbours = part;
        neighbours.first -= part.stride;
        ulong elements[PART_ROWS];
        ulong own[PART_ROWS];
        ulong previous[PART_ROWS];
        stripe_rows(elements, first);
        load_part_rows(own, &part, elements, tied);
        load_part_rows(previous, &neighbours, elements, tied);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            tied &= ~((uint)(own[row] != previous[row]) << row);
        }
    }
    return rows_below(first, count + 1) & ~tied;
}

/* Gathers the flags of this work-item's consecutive positions into bits. */
INLINE uint pack_flags(local const uint *flags) {
    uint heads = 0;
    UNROLLED for (uint i = 0; i < HEAD_ROWS / 4; i++) {
        /* The product has the low bits of the four bytes in its top four bits. */
        heads |= flags[item_id() * (HEAD_ROWS / 4) + i] * 0x10204080U >> 28 << 4 * i;
    }
    return heads;
}

KERNEL void mark_heads(KEY_PARAMETERS, ARRAY(heads), ARRAY(spans), const group_args args) {
    local key_list list;
    local uint flags[HEAD_TILE / 4]; /* a byte for each position */
    local head_tally tally;
    ASSERT_LOCAL_MEMORY(mark_heads, sizeof list + sizeof flags + sizeof tally);
    FILL_KEY_LIST(list)
    group_sync();
    const ulong start = span_start(group_id(), args.count);
    const uint length = (uint)(span_start(group_id() + 1, args.count) - start);
    head_tally own = {0, 0};
    for (uint tile = 0; tile < length; tile += HEAD_TILE) {
        ROLLED for (uint done = 0; done < HEAD_TILE; done += PART_TILE) {
            const uint rows = find_heads(&list, start + tile + done, args.count);
            UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
                ((local uchar *)flags)[done + row * GROUP + item_id()] = rows >> row & 1;
            }
        }
        group_sync();
        const uint heads = pack_flags(flags);
        store_word(AT(heads), (start + tile) / HEAD_ROWS + item_id(), 4, heads);
        add_heads(&own, tile + item_id() * HEAD_ROWS, heads);
        group_sync();
    }
    publish_tally(&tally, own, AT(spans), args.count);
}

/* ---- Plain keys ---- */

/* An array of numbers of 4 or 8 bytes has too few bytes to hide the instructions above behind its
 * loads. Each work-item takes an *octet* of consecutive keys, whose flags fill a byte. */
enum { OCTET = 8 };

/* `size` and `is_float` are constants. */
INLINE bool plain_keys_tie(ulong a, ulong b, key_order order, uint size, bool is_float) {
    const uint lift = 64 - 8 * size;
    return is_float ? to_radix_key(a << lift, order, true) == to_radix_key(b << lift, order, true)
                    : ((a ^ b) & order.compared) == 0;
}

/* For an octet after the first, which is whole and aligned for vectors. */
INLINE uint heads_in_octet(global const uchar *octet, key_order order, uint size, bool is_float) {
    const ulong8 own =
        size == 4 ? convert_ulong8(*(global const uint8 *)octet) : *(global const ulong8 *)octet;
    const ulong keys[] = {load_word(octet - size, 0, size),
                          own.s0,
                          own.s1,
                          own.s2,
                          own.s3,
                          own.s4,
                          own.s5,
                          own.s6,
                          own.s7};
    uint heads = 0;
    UNROLLED for (uint i = 0; i < OCTET; i++) {
        heads |= (uint)!plain_keys_tie(keys[i], keys[i + 1], order, size, is_float) << i;
    }
    return heads;
}

/* For any octet. */
INLINE uint heads_one_by_one(global const uchar *keys, ulong first, group_args args) {
    uint heads = 0;
    ulong previous = 0;
    ROLLED for (ulong i = max(first, 1UL) - 1; i < min(first + OCTET, args.count + 1); i++) {
        const ulong bits = i < args.count ? load_word(keys, i, args.record_size) : 0;
        const ulong own = to_wide_radix_key(bits, args.order, args.is_float);
        const bool is_head = i >= first && (i == 0 || i == args.count || own != previous);
        heads |= is_head ? 1U << (i - first) : 0;
        previous = own;
    }
    return heads;
}

INLINE head_tally mark_octets(global const uchar *keys, global uchar *heads, group_args args,
                              uint size, bool is_float) {
    const ulong start = span_start(group_id(), args.count);
    const uint length = (uint)(span_start(group_id() + 1, args.count) - start);
    const bool is_aligned = (uintptr_t)keys % sizeof(ulong8) == 0;
    head_tally own = {0, 0};
    for (uint tile = 0; tile < length; tile += HEAD_TILE) {
        uint found[HEAD_ROWS / OCTET];
        const ulong first = start + tile + item_id() * OCTET;
        if (is_aligned && start + tile > 0 && start + tile + HEAD_TILE <= args.count) {
            UNROLLED for (uint row = 0; row < HEAD_ROWS / OCTET; row++) {
                found[row] = heads_in_octet(keys + (first + row * GROUP * OCTET) * size, args.order,
                                            size, is_float);
            }
        } else {
            UNROLLED for (uint row = 0; row < HEAD_ROWS / OCTET; row++) {
                found[row] = heads_one_by_one(keys, first + row * GROUP * OCTET, args);
            }
        }
        UNROLLED for (uint row = 0; row < HEAD_ROWS / OCTET; row++) {
            heads[first / OCTET + row * GROUP] = (uchar)found[row];
            add_heads(&own, tile + (row * GROUP + item_id()) * OCTET, found[row]);
        }
    }
    return own;
}

KERNEL void mark_plain_heads(ARRAY(heads), ARRAY(spans), ARRAY(keys), const group_args args) {
    local head_tally tally;
    ASSERT_LOCAL_MEMORY(mark_plain_heads, sizeof tally);
    head_tally own;
    if (args.record_size == 4) {
        own = args.is_float ? mark_octets(AT(keys), AT(heads), args, 4, true)
                            : mark_octets(AT(keys), AT(heads), args, 4, false);
    } else {
        own = args.is_float ? mark_octets(AT(keys), AT(heads), args, 8, true)
                            : mark_octets(AT(keys), AT(heads), args, 8, false);
    }
    publish_tally(&tally, own, AT(spans), args.count);
}

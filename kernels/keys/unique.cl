/* Finds the groups of neighbours whose keys tie. A *head* is the position at which a group starts,
 * or `count`, at which the last one ends. The first launch reads the keys, and leaves a bit for
 * each position. The second reads only those bits, and numbers the heads. */

#define HEAD_TILE (GROUP * HEAD_ROWS)

/* Spans are of whole tiles, and the last one includes position `count`. */
INLINE ulong first_tile_of(ulong span, ulong count) {
    return (count / HEAD_TILE + 1) * span / group_count();
}

/* Of this work-item's rows in the striped tile from `first` on, keeps those in `tied` whose keys
 * tie with their predecessors' from `at` on. */
INLINE uint keep_tied(local const key_list *list, ulong first, uint tied, key_cursor at) {
    while (at.bit < list->layout.key_bits && tied != 0) {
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
    return tied;
}

/* A bit for each of those rows that is a head. */
INLINE uint find_heads(local const key_list *list, const narrow_key *narrow, ulong first,
                       ulong count) {
    const bool is_narrow = narrow->own && first > 0 && first + PART_TILE <= count;
    uint positions = ALL_ROWS;
    uint tied = 0;
    if (is_narrow) {
        uint own[PART_ROWS];
        uint previous[PART_ROWS];
        load_narrow_rows(own, narrow, first);
        load_narrow_rows(previous, narrow, first - 1);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            tied |= (uint)(own[row] == previous[row]) << row;
        }
    } else {
        positions = rows_below(first, count + 1);
        tied = rows_below(first, count) & ~(uint)(first + item_id() == 0);
    }
    const key_cursor rest = {32 * is_narrow, is_narrow};
    return positions & ~keep_tied(list, first, tied, rest);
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
    local uint found;
    local uint last; /* from the start of the span */
    ASSERT_LOCAL_MEMORY(mark_heads, sizeof list + sizeof flags + sizeof found + sizeof last);
    FILL_KEY_LIST(list)
    if (item_id() == 0) {
        found = last = 0;
    }
    group_sync();
    const narrow_key narrow = narrow_key_of(&list);
    const ulong first_tile = first_tile_of(group_id(), args.count);
    const uint tiles = (uint)(first_tile_of(group_id() + 1, args.count) - first_tile);
    uint own_found = 0;
    uint own_last = 0;
    for (uint tile = 0; tile < tiles; tile++) {
        ROLLED for (uint done = 0; done < HEAD_TILE; done += PART_TILE) {
            const uint rows =
                find_heads(&list, &narrow, (first_tile + tile) * HEAD_TILE + done, args.count);
            UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
                ((local uchar *)flags)[done + row * GROUP + item_id()] = rows >> row & 1;
            }
        }
        group_sync();
        const uint own = pack_flags(flags);
        store_word(AT(heads), (first_tile + tile) * GROUP + item_id(), 2, own);
        own_found += popcount(own);
        own_last = own ? tile * HEAD_TILE + item_id() * HEAD_ROWS + 31 - clz(own) : own_last;
        group_sync();
    }
    atomic_add(&found, own_found);
    atomic_max(&last, own_last);
    group_sync();
    if (item_id() == 0) {
        const span_heads summary = {found, first_tile * HEAD_TILE + last};
        ((global span_heads *)AT(spans))[group_id()] = summary;
    }
}

typedef struct {
    ushort heads[HEAD_TILE]; /* of a tile, in order */
    uint items[GROUP];       /* the number of heads before a work-item's, above its bits */
    sums_memory sums;
    uint latest_span; /* one more than the latest before this one that has a head */
} heads_memory;

/* Any of them may be NULL, except for group_count. */
typedef struct {
    global const uchar *keys;
    global uchar *keys_out;
    global uchar *offsets;
    global uchar *sizes;
    global uchar *group_count;
} group_outputs;

/* For the head of group number `group`, which ends the group that starts at `previous`. */
INLINE void write_head(const group_outputs *to, ulong group, ulong head, ulong previous,
                       group_args args) {
    if (head == args.count) {
        store_word(to->group_count, 0, args.index_size, group);
    } else if (to->keys_out && group < args.room) {
        store_word(to->keys_out, group, args.record_size,
                   load_word(to->keys, head, args.record_size));
    }
    if (to->offsets && group <= args.room) {
        store_word(to->offsets, group, args.index_size, head);
    }
    if (to->sizes && group > 0 && group <= args.room) {
        store_word(to->sizes, group - 1, args.index_size, head - previous);
    }
}

/* Fills in `heads` and `items`, and returns the number of heads in the tile. */
INLINE uint list_tile_heads(local heads_memory *memory, uint own) {
    const wide_sums sums = scan_items(&memory->sums, popcount(own));
    memory->items[item_id()] = (uint)sums.before_item << HEAD_ROWS | own;
    for (uint next = (uint)sums.before_item; own != 0; own &= own - 1) {
        memory->heads[next++] = (ushort)(item_id() * HEAD_ROWS + popcount((own - 1) & ~own));
    }
    group_sync();
    return (uint)sums.total;
}

INLINE void number_elements(local const heads_memory *memory, global uchar *groups, ulong first,
                            ulong before, group_args args) {
    const uint length = groups ? (uint)min(args.count - first, (ulong)HEAD_TILE) : 0;
    for (uint i = item_id(); i < length; i += GROUP) {
        const uint item = memory->items[i / HEAD_ROWS];
        const uint through = (item >> HEAD_ROWS) + popcount(item & ((2U << i % HEAD_ROWS) - 1));
        store_word(groups, first + i, args.index_size, before + through - 1);
    }
}

KERNEL void list_groups(ARRAY(heads), ARRAY(spans), ARRAY(keys), ARRAY(keys_out), ARRAY(offsets),
                        ARRAY(sizes), ARRAY(groups), ARRAY(total), const group_args args) {
    local heads_memory memory;
    ASSERT_LOCAL_MEMORY(list_groups, sizeof memory);
    const group_outputs to = {AT(keys), AT(keys_out), AT(offsets), AT(sizes), AT(total)};
    global const span_heads *spans = (global const span_heads *)AT(spans);
    if (item_id() == 0) {
        memory.latest_span = 0;
    }
    group_sync();
    ulong before = 0;
    uint latest_span = 0;
    for (uint span = item_id(); span < group_id(); span += GROUP) {
        before += spans[span].heads;
        latest_span = spans[span].heads > 0 ? span + 1 : latest_span;
    }
    atomic_max(&memory.latest_span, latest_span);
    before = scan_items(&memory.sums, before).total;
    ulong previous = spans[max(memory.latest_span, 1U) - 1].last_head;
    group_sync();

    const ulong end = first_tile_of(group_id() + 1, args.count);
    for (ulong tile = first_tile_of(group_id(), args.count); tile < end; tile++) {
        const ulong first = tile * HEAD_TILE;
        const uint found =
            list_tile_heads(&memory, (uint)load_word(AT(heads), tile * GROUP + item_id(), 2));
        for (uint i = item_id(); i < found; i += GROUP) {
            write_head(&to, before + i, first + memory.heads[i],
                       i > 0 ? first + memory.heads[i - 1] : previous, args);
        }
        number_elements(&memory, AT(groups), first, before, args);
        previous = found > 0 ? first + memory.heads[found - 1] : previous;
        before += found;
        group_sync();
    }
}

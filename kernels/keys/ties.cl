/* Completes a sort by prefixes of 64 bits. A *tie* is a run of equal prefixes within a segment. The
 * indices of each are put in order by a merge sort, in which every element finds its own place.
 * They take the next 64 bits of their compound keys along, which decide most comparisons.
 *
 * Each element has its *reach*: how far its tie goes on in either direction, up to MAX_REACH. One
 * that goes further includes a *mark*, a multiple of TIE_MARK_SPACING, whose tie is in a table. */

typedef struct {
    global ties_header *header;
    global key_range *marks;
    global uchar2 *reaches;
} tie_tables;

INLINE tie_tables tie_tables_at(global uchar *ties, ulong count) {
    global key_range *marks = (global key_range *)(ties + sizeof(ties_header));
    const tie_tables tables = {(global ties_header *)ties, marks,
                               (global uchar2 *)(marks + count / TIE_MARK_SPACING + 1)};
    return tables;
}

/* How many neighbours in one direction, up to `limit`, equal this prefix: an exponential search. */
INLINE ulong reach_of(global const ulong *prefix, long direction, ulong limit) {
    ulong reach = 0;
    ulong stride = 1;
    for (; reach + stride <= limit && prefix[direction * (long)(reach + stride)] == *prefix;
         stride *= 2) {
        reach += stride;
    }
    for (stride /= 2; stride > 0; stride /= 2) {
        if (reach + stride <= limit && prefix[direction * (long)(reach + stride)] == *prefix) {
            reach += stride;
        }
    }
    return reach;
}

INLINE key_range find_tie(global const ulong *prefixes, const segment_list *segments, ulong i) {
    const segment whole = find_segment(segments, i);
    const ulong limit = i % TIE_MARK_SPACING == 0 ? ULONG_MAX : MAX_REACH;
    const key_range tie = {i - reach_of(prefixes + i, -1, min(i - whole.begin, limit)),
                           i + 1 + reach_of(prefixes + i, 1, min(whole.end - 1 - i, limit))};
    return tie;
}

KERNEL void find_ties(KEY_PARAMETERS, ARRAY(ties), ARRAY(prefixes), ARRAY(indices), ARRAY(words),
                      ARRAY(offsets), ARRAY(groups), const prefix_args args) {
    local key_list list;
    local uint most_passes;
    ASSERT_LOCAL_MEMORY(find_ties, sizeof list + sizeof most_passes);
    FILL_KEY_LIST(list)
    if (item_id() == 0) {
        most_passes = 0;
    }
    group_sync();
    const tie_tables tables = tie_tables_at(AT(ties), args.count);
    const uint rest = prefix_start(AT(ties), layout.key_bits, args) + 64;
    /* Where the prefixes hold all that differs, their stable sort was enough. */
    const ulong count = args.skips_shared && rest == layout.key_bits ? 0 : tables.header->count;
    const segment_list segments = with_remainder(
        list_segments(AT(offsets), args.segment_count, AT(groups), args.offset_size, count));
    global const ulong *prefixes = (global const ulong *)AT(prefixes);
    ulong longest = 1;
    for (ulong i = global_id(); i < count; i += global_size()) {
        key_range tie = {i, i + 1};
        if (((i > 0) & (prefixes[i - (i > 0)] == prefixes[i])) |
            ((i + 1 < count) & (prefixes[i + (i + 1 < count)] == prefixes[i]))) {
            const ulong index = load_word(AT(indices), i, args.index_size);
            store_word(AT(words), i, 8,
                       load_compound_word(&list, element_at(&list, index, args.index_base), rest));
            tie = find_tie(prefixes, &segments, i);
        }
        tables.reaches[i] = (uchar2)((uchar)min(i - tie.begin, (ulong)MAX_REACH),
                                     (uchar)min(tie.end - 1 - i, (ulong)MAX_REACH));
        if (i % TIE_MARK_SPACING == 0) {
            tables.marks[i / TIE_MARK_SPACING] = tie;
        }
        longest = max(longest, tie.end - tie.begin);
    }
    if (longest > 1) {
        atomic_max(&most_passes, tie_passes_for(longest));
    }
    group_sync();
    if (item_id() == 0 && most_passes > 0) {
        atomic_max(&tables.header->passes, most_passes);
    }
}

INLINE key_range tie_at(const tie_tables *tables, ulong i) {
    const uchar2 reach = tables->reaches[i];
    key_range tie = {i - reach.x, i + 1 + reach.y};
    if (reach.x == MAX_REACH || reach.y == MAX_REACH) {
        global const key_range *mark = &tables->marks[i / TIE_MARK_SPACING + (reach.x < MAX_REACH)];
        tie.begin = min(mark->begin, i);
        tie.end = max(mark->end, i + 1);
    }
    return tie;
}

typedef struct {
    global const ulong *words;
    global const uchar *indices;
    ulong index_base;
    uint index_size;
    uint rest; /* the first bit after the words */
} tied_elements;

/* How many of the sorted elements from `begin` to `end` precede the one at `own`. */
INLINE ulong count_preceding(local const key_list *list, const tied_elements *all, ulong begin,
                             ulong end, ulong own) {
    const ulong own_word = all->words[own];
    ulong low = begin;
    while (low < end) {
        const ulong middle = low + (end - low) / 2;
        bool precedes = all->words[middle] < own_word;
        if (all->words[middle] == own_word) {
            const ulong other = load_word(all->indices, middle, all->index_size);
            const ulong index = load_word(all->indices, own, all->index_size);
            precedes = element_precedes(list, element_at(list, other, all->index_base),
                                        element_at(list, index, all->index_base), all->rest);
        }
        low = precedes ? middle + 1 : low;
        end = precedes ? end : middle;
    }
    return low - begin;
}

/* The host launches the passes that one huge tie would need. */
KERNEL void break_ties(KEY_PARAMETERS, ARRAY(ties), ARRAY(words), ARRAY(indices), ARRAY(words_out),
                       ARRAY(indices_out), const prefix_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(break_ties, sizeof list);
    const tie_tables tables = tie_tables_at(AT(ties), args.count);
    if (args.pass >= tables.header->passes) {
        return;
    }
    FILL_KEY_LIST(list)
    group_sync();
    const tied_elements all = {(global const ulong *)AT(words), AT(indices), args.index_base,
                               args.index_size,
                               prefix_start(AT(ties), layout.key_bits, args) + 128};
    const ulong run = 1UL << TIE_WAY_BITS * args.pass;
    for (ulong i = global_id(); i < tables.header->count; i += global_size()) {
        const key_range tie = tie_at(&tables, i);
        if ((tie.end - tie.begin - 1) >> TIE_WAY_BITS * (args.pass & ~1U) == 0) {
            continue;
        }
        const ulong first = i - ((i - tie.begin) & ((run << TIE_WAY_BITS) - 1));
        ulong place = first;
        ROLLED for (ulong begin = first; begin < min(first + (run << TIE_WAY_BITS), tie.end);
                    begin += run) {
            place += i - begin < run
                         ? i - begin
                         : count_preceding(&list, &all, begin, min(begin + run, tie.end), i);
        }
        store_word(AT(words_out), place, 8, all.words[i]);
        store_word(AT(indices_out), place, args.index_size,
                   load_word(all.indices, i, args.index_size));
    }
}

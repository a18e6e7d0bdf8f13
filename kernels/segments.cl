/* The segmented sort. A segment is cut into pieces from its own start. The first launch sorts all
 * pieces, as many at a time as fit the stage, which is the end for short segments. Each further
 * launch merges the runs of the longer ones in pairs. Every segment starts on the side that makes
 * its last merge land in the output.
 *
 * The offsets are the caller's, and unchecked. Whatever is made from them is clamped. */

#define SEGMENT_PARAMETERS SORT_BUFFERS, global const uchar *offsets, const sort_args args

typedef struct {
    global const uchar *offsets;
    ulong length;
    ulong key_count;
    uint offset_size;
} segment_list;

typedef struct {
    ulong number;
    ulong begin;
    ulong end;
} segment;

INLINE ulong offset_of(const segment_list *list, ulong i) {
    return list->offset_size == 4 ? ((global const uint *)list->offsets)[i]
                                  : ((global const ulong *)list->offsets)[i];
}

INLINE bool starts_by(const segment_list *list, ulong number, ulong at) {
    return number < list->length && offset_of(list, number) <= at;
}

/* The segment that holds position `at`: number `earliest`, or one about `stride` later. */
INLINE segment segment_at(const segment_list *list, ulong at, ulong earliest, ulong stride) {
    for (; starts_by(list, earliest + stride, at); stride *= 2) {
        earliest += stride;
    }
    for (stride /= 2; stride > 0; stride /= 2) {
        earliest += starts_by(list, earliest + stride, at) ? stride : 0;
    }
    const segment found = {earliest, min(offset_of(list, earliest), at),
                           min(max(offset_of(list, earliest + 1), at + 1), list->key_count)};
    return found;
}

INLINE segment find_segment(const segment_list *list, ulong at) {
    return segment_at(list, at, 0, 1UL << (64 - clz(list->length)));
}

INLINE ulong piece_start(ulong segment_begin, ulong at) {
    return at - (at - segment_begin) % PIECE;
}

INLINE uint merges_for(ulong length) { return 64 - (uint)clz((length - 1) / PIECE); }

/* Notes the segment at this work-item's first spot, and returns the spots that start one. The
 * spots past the keys are one each. */
INLINE uint find_heads(local stage_memory *memory, const segment_list *list, ulong earliest,
                       ulong first, uint size) {
    const uint mine = first_held();
    const uint filled = min(size - min(mine, size), (uint)TILE_ROWS);
    uint heads = UINT_MAX << filled;
    memory->begins[item_id()] = memory->ends[item_id()] = (ushort)mine;
    for (uint row = 0; row < filled;) {
        const segment found = segment_at(list, first + mine + row, earliest, 1);
        const uint end = (uint)min(found.end - first, (ulong)size);
        if (row == 0) {
            memory->begins[item_id()] = (ushort)(max(found.begin, first) - first);
            memory->ends[item_id()] = (ushort)end;
        }
        heads |= 1U << row;
        earliest = found.number;
        row = end - mine;
    }
    return heads;
}

/* Where a work-group's span starts, at the start of a piece. */
INLINE ulong span_start(const segment_list *list, ulong span, ulong *number) {
    const ulong even = list->key_count * span / get_num_groups(0);
    const segment found = find_segment(list, min(even, list->key_count - 1));
    *number = found.number;
    return even < list->key_count ? piece_start(found.begin, even) : even;
}

/* Also fills the table with the segment at each multiple of PIECE. */
KERNEL void sort_pieces(SEGMENT_PARAMETERS) {
    local stage_memory memory;
    const arrays all = ARRAYS;
    const segment_list list = {offsets + args.offsets_at, args.segment_count, args.count,
                               args.offset_size};
    for (ulong i = get_group_id(0) * GROUP + item_id(); i * PIECE < args.count;
         i += get_num_groups(0) * GROUP) {
        const segment found = find_segment(&list, i * PIECE);
        const key_range range = {found.begin, found.end};
        ((global key_range *)all.table)[i] = range;
    }
    ulong number;
    const ulong end = span_start(&list, get_group_id(0) + 1, &number);
    ulong first = span_start(&list, get_group_id(0), &number);
    group_sync();

    while (first < end) {
        const segment opening = segment_at(&list, first, number, 1);
        const ulong limit = min(first + PIECE, end);
        const segment beyond = segment_at(&list, min(limit, args.count - 1), opening.number, 1);
        const ulong cut = limit < end ? piece_start(beyond.begin, limit) : end;
        const uint size = (uint)((cut > first ? cut : limit) - first);

        const stage_source source = {all.input, first, 0, size, size};
        const uint heads = find_heads(&memory, &list, opening.number, first, size);
        load_stage(&memory, &source);
        sort_stage(&memory, heads, args.order);
        const bool starts_spare = merges_for(opening.end - opening.begin) % 2 == 1;
        store_stage(&memory, &source, &all, first,
                    starts_spare ? (uint)min(opening.end - first, (ulong)size) : 0);
        first += size;
        number = beyond.number;
        group_sync();
    }
}

/* How many of the first `taken` merged keys come from the left run. */
INLINE ulong cut_runs(global const key_bits *left, ulong left_size, ulong right_size, ulong taken,
                      key_order order) {
    ulong low = taken - min(taken, right_size);
    ulong high = min(taken, left_size);
    while (low < high) {
        const ulong i = (low + high) / 2;
        if (rank_of(left[left_size + taken - 1 - i], order) < rank_of(left[i], order)) {
            high = i;
        } else {
            low = i + 1;
        }
    }
    return low;
}

/* Makes the piece from `first` on of a merge at this level. */
INLINE void merge_piece(local stage_memory *memory, const arrays *all, key_range whole, ulong first,
                        uint level, key_order order) {
    const bool to_spare = (merges_for(whole.end - whole.begin) - level) % 2 == 0;
    const side from = side_of(all, to_spare ? SIDE_OUTPUT : SIDE_SPARE);
    const ulong run = (ulong)PIECE << level;
    const ulong base = whole.begin + ((first - whole.begin) / PIECE >> (level + 1)) * 2 * run;
    const ulong left_size = min(whole.end - base, run);
    const ulong right_size = min(whole.end - base - left_size, run);
    const uint size = (uint)min(whole.end - first, (ulong)PIECE);
    for (uint i = item_id(); i < 2; i += GROUP) {
        memory->cuts[i] =
            cut_runs(from.keys + base, left_size, right_size, first - base + i * size, order);
    }
    group_sync();

    const ulong cut = memory->cuts[0];
    const stage_source source = {from, base + cut, first + left_size - cut,
                                 (uint)(clamp(memory->cuts[1], cut, cut + size) - cut), size};
    const run_pair runs = {0, source.first_size, size, 0, size};
    load_stage(memory, &source);
    merge_on_stage(memory, runs, order);
    store_stage(memory, &source, all, first, to_spare ? size : 0);
}

/* Each entry of the table stands for the piece at its position, and for a last one that has none.
 */
KERNEL void merge_pieces(SEGMENT_PARAMETERS) {
    local stage_memory memory;
    const arrays all = ARRAYS;
    for (ulong i = get_group_id(0); i * PIECE < args.count; i += get_num_groups(0)) {
        const key_range whole = ((global const key_range *)all.table)[i];
        ulong first = piece_start(whole.begin, i * PIECE);
        const ulong last = (i + 1) * PIECE < whole.end ? first + 1 : whole.end;
        const ulong end = args.slot < merges_for(whole.end - whole.begin) ? last : first;
        group_sync();
        for (; first < end; first += PIECE) {
            merge_piece(&memory, &all, whole, first, args.slot, args.order);
            group_sync();
        }
        group_sync();
    }
}

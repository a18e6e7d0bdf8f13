/* Reduces segments of any lengths. A segment is cut into *blocks* of BLOCK_LENGTH numbers, counted
 * from its own start, and a shorter *rest*. The results of its blocks are its numbers at level 1,
 * which are cut likewise, and so on. Its result combines the rests of all levels, from the top
 * down.
 *
 * A block's result goes to the *slot* that is its position divided by BLOCK_LENGTH. Blocks do not
 * overlap, so no two have the same slot, and those of a segment have consecutive ones. */

#define REDUCE_PARAMETERS                                                                          \
    ARRAY(input), ARRAY(output), ARRAY(levels), ARRAY(starts), ARRAY(offsets), ARRAY(groups),      \
        const number_args args
#define SEGMENTS                                                                                   \
    list_segments(AT(offsets), args.segment_count, AT(groups), args.offset_size, args.count)

/* ---- Up to a block of numbers, by one work-item ---- */

enum { LEAF_LEVELS = BLOCK_BITS - LEAF_BITS + 1 };

/* Numbers in global memory, or else in a staged tile. `is_staged` is a constant. */
typedef struct {
    bool is_staged;
    local const word *staged;
    global const word *numbers;
    uint next;
} number_source;

/* Takes `length` numbers, which is a constant power of two. */
INLINE word take_leaf(number_source *from, uint length, const number_args *args, uint operation) {
    word held[LEAF];
    UNROLLED for (uint i = 0; i < LEAF; i++) {
        if (i < length) {
            held[i] = from->is_staged ? from->staged[spaced_index(from->next + i)]
                                      : from->numbers[(from->next + i) * args->components];
        }
    }
    from->next += length;
    UNROLLED for (uint level = 0; level < LEAF_BITS; level++) {
        UNROLLED for (uint i = 0; i < LEAF; i++) {
            if (i % (2U << level) == 0 && i + (1U << level) < length) {
                held[i] = combine(held[i], held[i + (1U << level)], args, operation);
            }
        }
    }
    return held[0];
}

/* Combines `so_far` with each power of two of so many leaves in turn. */
INLINE word fold_leaves(word so_far, number_source *from, uint leaves, const number_args *args,
                        uint operation) {
    /* As in a binary counter, a level holds a result if the number of leaves has that bit. */
    word pending[LEAF_LEVELS] = {0};
    ROLLED for (uint leaf = 0; leaf < leaves; leaf++) {
        word carried = take_leaf(from, LEAF, args, operation);
        const uint carries = popcount(leaf & ~(leaf + 1));
        UNROLLED for (uint level = 0; level < LEAF_LEVELS; level++) {
            if (level < carries) {
                carried = combine(pending[level], carried, args, operation);
            }
            pending[level] = level == carries ? carried : pending[level];
        }
    }
    UNROLLED for (uint done = 1; done <= LEAF_LEVELS; done++) {
        if (leaves >> (LEAF_LEVELS - done) & 1) {
            so_far = combine(so_far, pending[LEAF_LEVELS - done], args, operation);
        }
    }
    return so_far;
}

/* The same for the fewer than LEAF numbers that follow the leaves of `length`. */
INLINE word fold_remainder(word so_far, number_source *from, uint length, const number_args *args,
                           uint operation) {
    UNROLLED for (uint level = 1; level <= LEAF_BITS; level++) {
        if (length & LEAF >> level) {
            const word leaf = take_leaf(from, LEAF >> level, args, operation);
            so_far = combine(so_far, leaf, args, operation);
        }
    }
    return so_far;
}

/* The same for `length` numbers. */
INLINE word fold_as(word so_far, number_source *from, uint length, const number_args *args,
                    uint operation) {
    if (length >= LEAF) {
        so_far = fold_leaves(so_far, from, length / LEAF, args, operation);
    }
    return fold_remainder(so_far, from, length, args, operation);
}

INLINE word fold(word so_far, number_source *from, uint length, const number_args *args) {
    if (ON_GPU && args->operation == ADD_FLOATS) {
        return fold_as(so_far, from, length, args, ADD_FLOATS);
    }
    if (ON_GPU && args->operation == ADD_INTEGERS) {
        return fold_as(so_far, from, length, args, ADD_INTEGERS);
    }
    return fold_as(so_far, from, length, args, ON_GPU ? KEEP_FIRST : args->operation);
}

/* ---- The segments of slots ---- */

/* For each slot of level 1, and one more, counts the segments that start before it. */
KERNEL void map_blocks(ARRAY(starts), ARRAY(offsets), ARRAY(groups), const number_args args) {
    const segment_list segments = SEGMENTS;
    const ulong slots = args.count / BLOCK_LENGTH + 1;
    for (ulong slot = global_id(); slot <= slots; slot += global_size()) {
        ulong before = slot == slots ? segments.length : 0;
        if (slot > 0 && slot < slots && segments.length > 0) {
            before = find_segment(&segments, slot * BLOCK_LENGTH - 1).number + 1;
        }
        store_word(AT(starts), slot, 8, before);
    }
}

/* The only segment that can have a block in this slot of this level; or an empty one. */
INLINE segment segment_of_slot(const segment_list *segments, global const uchar *starts, ulong slot,
                               uint level) {
    const ulong next = (slot + 1) << (level - 1) * BLOCK_BITS;
    const ulong before =
        next <= segments->key_count / BLOCK_LENGTH ? load_word(starts, next, 8) : 0;
    const segment none = {0, 0, 0};
    return before > 0 ? segment_of(segments, before - 1) : none;
}

/* Whether it has one. If so, that starts at `*start` in the level below. */
INLINE bool find_block(segment whole, ulong slot, uint level, ulong *start) {
    const uint shift = (level - 1) * BLOCK_BITS;
    *start = slot * BLOCK_LENGTH + (whole.begin >> shift) % BLOCK_LENGTH;
    return *start + BLOCK_LENGTH <= (whole.begin >> shift) + ((whole.end - whole.begin) >> shift);
}

INLINE global word *level_at(global uchar *levels, uint level, ulong slot, uint component,
                             const number_args *args) {
    return (global word *)levels + (level_start(args->count, level) + slot) * args->components +
           component;
}

/* ---- The levels above the first, and the segments that reach them ---- */

/* One work-item's loads follow each other, so they had better find the cache. */
INLINE void prefetch_numbers(global const word *numbers, uint length) {
    ROLLED for (uint at = 0; at < length * WORD_SIZE; at += CACHE_LINE) {
        prefetch_line((global const uchar *)numbers + at);
    }
}

/* Fills args.level, which is 2 or more, from the level below. */
KERNEL void reduce_blocks(REDUCE_PARAMETERS) {
    const number_args own_args = args;
    const segment_list segments = SEGMENTS;
    const ulong slots = args.count >> args.level * BLOCK_BITS;
    for (ulong task = global_id(); task < slots * args.components; task += global_size()) {
        const ulong slot = task / args.components;
        const uint component = (uint)(task % args.components);
        const segment whole = segment_of_slot(&segments, AT(starts), slot, args.level);
        ulong start;
        if (find_block(whole, slot, args.level, &start)) {
            number_source from = {
                false, 0, level_at(AT(levels), args.level - 1, start, component, &own_args), 0};
            prefetch_numbers(from.numbers, BLOCK_LENGTH * args.components);
            *level_at(AT(levels), args.level, slot, component, &own_args) =
                fold((word)args.identity, &from, BLOCK_LENGTH, &own_args);
        }
    }
}

/* Completes each segment that has a block, at the slot of its first one. */
KERNEL void finish_segments(REDUCE_PARAMETERS) {
    const number_args own_args = args;
    const segment_list segments = SEGMENTS;
    const ulong slots = args.count / BLOCK_LENGTH;
    for (ulong task = global_id(); task < slots * args.components; task += global_size()) {
        const uint component = (uint)(task % args.components);
        const segment whole = segment_of_slot(&segments, AT(starts), task / args.components, 1);
        const ulong length = whole.end - whole.begin;
        if (length < BLOCK_LENGTH || whole.begin / BLOCK_LENGTH != task / args.components) {
            continue;
        }
        word result = (word)args.identity;
        ROLLED for (uint level = (uint)(63 - clz(length)) / BLOCK_BITS + 1; level-- > 0;) {
            const uint shift = level * BLOCK_BITS;
            const uint rest = (uint)(length >> shift) % BLOCK_LENGTH;
            const ulong start = (whole.begin >> shift) + (length >> shift) - rest;
            number_source from = {
                false, 0,
                level > 0 ? level_at(AT(levels), level, start, component, &own_args)
                          : (global const word *)AT(input) + start * args.components + component,
                0};
            prefetch_numbers(from.numbers, rest * args.components);
            result = fold(result, &from, rest, &own_args);
        }
        ((global word *)AT(output))[whole.number * args.components + component] =
            as_result(result, &own_args);
    }
}

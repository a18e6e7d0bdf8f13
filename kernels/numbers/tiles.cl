/* The first launch of a reduction, and the only one that reads all numbers. It completes the
 * segments that are shorter than a block, and fills level 1 for the others.
 *
 * A work-group *stages* its tile in local memory, with one slot more for what starts in the last.
 * All work-items combine the leaves of the segments, so that the one that completes a segment has
 * few results left to add. As with blocks, a leaf's result goes to its position divided by LEAF. */

typedef struct {
    word numbers[STAGED * 33 / 32];
    word leaves[STAGED / LEAF * 33 / 32];
    ushort bounds[STAGED + 1]; /* where consecutive segments start and end among the numbers */
} staged_tile;

typedef struct {
    segment_list segments;
    ulong first;         /* its position */
    ulong first_segment; /* of those that start in it */
    ulong end_segment;
    uint length; /* of the staged numbers */
    uint slots;
    global word *results; /* these two are at the work-group's component */
    global word *blocks;
} reduced_tile;

/* It writes whole tiles. TILE is a power of two, so STAGED is a multiple of it. */
INLINE void stage_numbers(local word *staged, global const word *numbers, uint length,
                          uint components) {
    for (uint done = item_id(); done < length; done += TILE) {
        word held[TILE_ROWS];
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            const uint i = done + row * GROUP;
            held[row] = i < length ? numbers[i * components] : 0;
        }
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            staged[spaced_index(done + row * GROUP)] = held[row];
        }
    }
}

/* A segment that starts before the tile is taken from its first block in it. If it has none, its
 * start is past its end, and find_start finds nothing there. */
INLINE ushort bound_of(const reduced_tile *tile, ulong offset) {
    return (ushort)min(offset < tile->first ? offset % BLOCK_LENGTH : offset - tile->first,
                       (ulong)tile->length);
}

/* Lists the bounds of `listed` segments from this one on. `size` is a constant on a GPU. */
INLINE void list_bounds(local ushort *bounds, const reduced_tile *tile, ulong number, uint listed,
                        uint size) {
    enum { ROWS = 4 }; /* loads that a work-item issues together, to overlap their latency */
    global const uchar *offsets = tile->segments.offsets + number * size;
    ROLLED for (uint base = item_id(); base <= listed; base += ROWS * GROUP) {
        ulong held[ROWS];
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            const uint i = min(base + row * GROUP, listed);
            held[row] = tile->segments.offsets ? load_offset(offsets, i, size)
                                               : i * tile->segments.key_count;
        }
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            if (base + row * GROUP <= listed) {
                bounds[base + row * GROUP] = bound_of(tile, held[row]);
            }
        }
    }
}

/* Where the leaf or the block, as `length` says, starts whose result goes to this place. It is
 * STAGED if no listed segment has one. */
INLINE uint find_start(local const ushort *bounds, uint listed, uint place, uint length) {
    for (; listed > 1; listed -= listed / 2) {
        bounds += bounds[listed / 2] < (place + 1) * length ? listed / 2 : 0;
    }
    const uint start = place * length + bounds[0] % length;
    return start >= bounds[0] && start + length <= bounds[1] ? start : (uint)STAGED;
}

INLINE word fold_staged(local const staged_tile *staged, uint start, uint length,
                        const number_args *args, uint operation) {
    number_source leaves = {true, staged->leaves, 0, start / LEAF};
    number_source rest = {true, staged->numbers, 0, start + length / LEAF * LEAF};
    const word so_far = length >= LEAF
                            ? fold_as((word)args->identity, &leaves, length / LEAF, args, operation)
                            : (word)args->identity;
    return fold_remainder(so_far, &rest, length, args, operation);
}

/* The *tasks* are the blocks in the tile's slots, and then the listed segments. */
INLINE void reduce_listed(local staged_tile *staged, const reduced_tile *tile, ulong number,
                          uint listed, const number_args *args, uint operation) {
    for (uint place = item_id(); place < STAGED / LEAF; place += GROUP) {
        number_source from = {true, staged->numbers, 0,
                              find_start(staged->bounds, listed, place, LEAF)};
        if (from.next < STAGED) {
            staged->leaves[spaced_index(place)] = take_leaf(&from, LEAF, args, operation);
        }
    }
    group_sync();
    const uint started_before = number < tile->first_segment;
    global word *results = tile->results + number * args->components;
    ROLLED for (uint task = item_id(); task + started_before < tile->slots + listed;
                task += GROUP) {
        const bool is_block = task < tile->slots;
        const uint i = task + started_before - tile->slots;
        const uint start =
            is_block ? find_start(staged->bounds, listed, task, BLOCK_LENGTH) : staged->bounds[i];
        const uint length = is_block ? BLOCK_LENGTH : staged->bounds[i + 1] - start;
        if (is_block ? start == STAGED : length >= BLOCK_LENGTH) {
            continue;
        }
        const word result =
            length > 0 ? fold_staged(staged, start, length, args, operation) : (word)args->empty;
        if (is_block) {
            tile->blocks[task * args->components] = result;
        } else {
            results[i * args->components] = as_result(result, args);
        }
    }
    group_sync();
}

/* There is a work-group for each component of each tile. Only empty segments can make the list of
 * bounds take several rounds. */
KERNEL void reduce_tiles(REDUCE_PARAMETERS) {
    local staged_tile staged;
    ASSERT_LOCAL_MEMORY(reduce_tiles, sizeof staged);
    const number_args own_args = args;
    const uint component = (uint)group_id() % args.components;
    const ulong first_slot = (ulong)((uint)group_id() / args.components) * TILE_SLOTS;
    const ulong first = first_slot * BLOCK_LENGTH;
    const uint slots = (uint)min(args.count / BLOCK_LENGTH + 1 - first_slot, (ulong)TILE_SLOTS);
    const reduced_tile tile = {SEGMENTS,
                               first,
                               load_word(AT(starts), first_slot, 8),
                               load_word(AT(starts), first_slot + slots, 8),
                               (uint)min(args.count - first, (ulong)STAGED),
                               slots,
                               (global word *)AT(output) + component,
                               level_at(AT(levels), 1, first_slot, component, &own_args)};
    global const word *numbers = (global const word *)AT(input) + first * args.components;
    stage_numbers(staged.numbers, numbers + component, tile.length, args.components);

    for (ulong number = max(tile.first_segment, 1UL) - 1; number < tile.end_segment;
         number += STAGED) {
        const uint listed = (uint)min(tile.end_segment - number, (ulong)STAGED);
        if (ON_GPU && args.offset_size == 4) {
            list_bounds(staged.bounds, &tile, number, listed, 4);
        } else {
            list_bounds(staged.bounds, &tile, number, listed, args.offset_size);
        }
        group_sync();
        if (ON_GPU && args.operation == ADD_FLOATS) {
            reduce_listed(&staged, &tile, number, listed, &own_args, ADD_FLOATS);
        } else if (ON_GPU && args.operation == ADD_INTEGERS) {
            reduce_listed(&staged, &tile, number, listed, &own_args, ADD_INTEGERS);
        } else {
            reduce_listed(&staged, &tile, number, listed, &own_args,
                          ON_GPU ? KEEP_FIRST : args.operation);
        }
    }
}

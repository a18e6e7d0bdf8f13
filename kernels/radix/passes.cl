/* A radix pass over the whole array: by look-back, or by reduce-then-scan. */

INLINE radix_pass scheduled_pass(const arrays *all, sort_args args) {
    global const pass_descriptor *descriptor = &all->control->passes[args.pass];
    const radix_pass pass = {buffer_of(all, descriptor->from),
                             buffer_of(all, descriptor->to),
                             args.order,
                             all->control->is_mapped ? map_of(all, args) : 0,
                             descriptor->digit,
                             (word)descriptor->sorted_bits,
                             descriptor->ties_are_identical != 0,
                             &all->control->rare};
    return pass;
}

/* Unrolled rows make a program slow to build, and no known device needs repairs. */
enum { REPAIR_ROWS = 1 };

/* An unstable tile can be done again, because the first attempt wrote only the tile's own output
 * positions, and a pass never changes its input. It reads the schedule anew, which frees registers
 * in that attempt. */
INLINE void repair_tile(local tile_memory *memory, const arrays *all, sort_args args,
                        const tile_state *tile, bool is_stable) {
    if (ATOMIC_RANK) {
        const radix_pass pass = scheduled_pass(all, args);
        scatter_matched(memory, &pass, tile->starts, tile->first,
                        tile->first + (is_stable ? 0 : tile->size), REPAIR_ROWS);
    }
}

#if LOOKBACK

/* Onesweep: a work-group for each tile, which gets its offsets from the tiles before it. */
KERNEL void scatter(SORT_PARAMETERS) {
    local tile_memory memory;
    ASSERT_LOCAL_MEMORY(scatter, sizeof memory);
    const arrays all = ARRAYS;
    const uint action = all.control->passes[args.pass].action;
    const radix_pass pass = scheduled_pass(&all, args);
    if (action == PASS_IDLE) {
        return;
    }

    /* Under stress, neighbours swap tiles, so that some start before their predecessor. */
    const uint group = (uint)group_id();
    const look_back_state tile_statuses = {
        all.table, STRESS && (group ^ 1) < group_count() ? group ^ 1 : group,
        args.pass % 2 == 0 ? STATUS_PARITY : 0};
    tile_state tile = {.rows = TILE_ROWS};
    tile.first = tile_statuses.tile * TILE;
    tile.size = min((uint)args.count - tile.first, (uint)TILE);
    if (action == PASS_COPY) {
        group_copy(pass.from, pass.to, tile.first, tile.first + tile.size);
        return;
    }
    for (uint i = 0; i < OWNED; i++) {
        tile.starts[i] = (position)all.control->starts[pass.digit][owned_value(i)];
    }
    lanes_init(&memory.group.lanes);
    const bool is_stable = scatter_tile(&memory, &pass, &tile, &tile_statuses);
    repair_tile(&memory, &all, args, &tile, is_stable);
}

#else

/* Reduce-then-scan: the array is cut into one span of whole tiles for each work-group. One launch
 * counts every span, and in the next each work-group adds up the spans before its own. */
INLINE position span_start(sort_args args, uint span) {
    const uint64_t tiles = (args.count + TILE - 1) / TILE;
    return (position)min(tiles * span / args.spans * TILE, args.count);
}

KERNEL void count_spans(SORT_PARAMETERS) {
    local uint counts[RADIX];
    ASSERT_LOCAL_MEMORY(count_spans, sizeof counts);
    const arrays all = ARRAYS;
    const uint span = (uint)group_id();
    if (all.control->passes[args.pass].action != PASS_SCATTER) {
        return;
    }
    const radix_pass pass = scheduled_pass(&all, args);
    count_range(counts, &pass, span_start(args, span), span_start(args, span + 1));
    for (uint value = item_id(); value < RADIX; value += GROUP) {
        ((global uint *)all.table)[span * RADIX + value] = counts[value];
    }
}

KERNEL void scatter(SORT_PARAMETERS) {
    local tile_memory memory;
    ASSERT_LOCAL_MEMORY(scatter, sizeof memory);
    const arrays all = ARRAYS;
    const uint action = all.control->passes[args.pass].action;
    const radix_pass pass = scheduled_pass(&all, args);
    const uint span = (uint)group_id();
    const position begin = span_start(args, span);
    const position end = span_start(args, span + 1);
    if (action != PASS_SCATTER) {
        group_copy(pass.from, pass.to, begin, action == PASS_COPY ? end : begin);
        return;
    }

    tile_state tile = {.rows = TILE_ROWS};
    for (uint i = 0; i < OWNED; i++) {
        global const uint *counts = (global const uint *)all.table + owned_value(i);
        tile.starts[i] = (position)all.control->starts[pass.digit][owned_value(i)];
        UNROLLED_BY_8 for (uint earlier = 0; earlier < span; earlier++) {
            tile.starts[i] += counts[earlier * RADIX];
        }
    }
    lanes_init(&memory.group.lanes);
    for (tile.first = begin; tile.first < end; tile.first += TILE) {
        tile.size = (uint)min(end - tile.first, (position)TILE);
        const bool is_stable = scatter_tile(&memory, &pass, &tile, 0);
        repair_tile(&memory, &all, args, &tile, is_stable);
        for (uint i = 0; i < OWNED; i++) {
            tile.starts[i] += tile.counts[i];
        }
    }
}

#endif

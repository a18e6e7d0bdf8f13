/* Sorts the ranges that the local sort has left: buckets that are too long for a batch, and batches
 * with too many keys in large bins. One work-group gives each of them radix passes of its own. */

/* These ranges are rare, and unrolled rows make a program slow to build. More rows than a batch has
 * spill registers on Intel's GPUs. */
enum {
    MOST_DEFERRED_ROWS = BATCH_ROWS < 8 ? BATCH_ROWS : 8,
    DEFERRED_ROWS = TILE_ROWS < MOST_DEFERRED_ROWS ? TILE_ROWS : MOST_DEFERRED_ROWS
};

/* Sets `starts` to where the range's keys with each digit value go. Returns whether the keys differ
 * in this digit. */
INLINE bool find_digit_starts(local tile_memory *memory, const radix_pass *pass, position *starts,
                              position begin, position end) {
    /* In portions, because local counters have 32 bits. */
    const position portion = 1U << 30;
    local position *totals = memory->global_offsets;
    for (uint i = 0; i < OWNED; i++) {
        totals[owned_value(i)] = 0;
    }
    for (position first = begin; first < end; first += portion) {
        count_range(memory->counters.of[0], pass, first, min(first + portion, end));
        for (uint i = 0; i < OWNED; i++) {
            totals[owned_value(i)] += memory->counters.of[0][owned_value(i)];
        }
    }
    group_sync();

    position start = begin;
    UNROLLED_BY_8 for (uint value = 0; value < owned_value(0); value++) { start += totals[value]; }
    for (uint i = 0; i < OWNED; i++) {
        starts[i] = start;
        start += totals[owned_value(i)];
    }
    const uint some_value =
        digit_of(radix_key_of(pass->from.keys[begin], pass->order), pass->digit);
    const bool varies = totals[some_value] != end - begin;
    group_sync();
    return varies;
}

KERNEL void sort_deferred(SORT_PARAMETERS) {
    local tile_memory memory;
    ASSERT_LOCAL_MEMORY(sort_deferred, sizeof memory);
    const arrays all = ARRAYS;
    const uint deferred = all.control->deferred;
    lanes_init(&memory.group.lanes);

    for (uint i = (uint)group_id(); i < deferred; i += (uint)group_count()) {
        const position begin = (position)deferred_ranges(&all, args)[i].begin;
        const position end = (position)deferred_ranges(&all, args)[i].end;
        uint from = all.control->local_from;
        global const key_bits *keys = buffer_of(&all, from).keys;
        const word ends_differ =
            radix_key_of(keys[begin], args.order) ^ radix_key_of(keys[end - 1], args.order);

        for (uint digit = 0; digit < args.digits; digit++) {
            const uint bit = digit * DIGIT_BITS;
            const bool may_vary = digit_of((word)all.control->varying, digit) != 0 &&
                                  (bit < all.control->local_bits || ends_differ >> bit != 0);
            const radix_pass pass = {buffer_of(&all, from),
                                     buffer_of(&all, other_buffer(from)),
                                     args.order,
                                     0,
                                     digit,
                                     0,
                                     false,
                                     &all.control->rare};
            position starts[OWNED];
            if (find_digit_starts(&memory, &pass, starts, begin, may_vary ? end : begin)) {
                scatter_matched(&memory, &pass, starts, begin, end, DEFERRED_ROWS);
                from = other_buffer(from);
            }
        }
        group_copy(all.alternate, all.output, begin, from == BUFFER_OUTPUT ? begin : end);
        group_sync();
    }
}

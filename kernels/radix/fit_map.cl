/* The two launches that make the map of float_map.cl. */

/* Zeros are not counted. A work-group's counts fit 16 bits, so a word holds two. */
KERNEL void sample_for_map(SORT_PARAMETERS) {
    local uint pairs[INTERVALS / 2];
    ASSERT_LOCAL_MEMORY(sample_for_map, sizeof pairs);
    const arrays all = ARRAYS;
    if (!may_use_map(all.control, args)) {
        return;
    }
    for (uint i = item_id(); i < INTERVALS / 2; i += GROUP) {
        pairs[i] = 0;
    }
    group_sync();
    const uint first_draw = MAX_SAMPLE_SIZE + (uint)group_id() * INTERVAL_SAMPLE_SIZE;
    for (uint base = item_id(); base < INTERVAL_SAMPLE_SIZE; base += SAMPLE_ROWS * GROUP) {
        word radix_keys[SAMPLE_ROWS];
        draw_sample(radix_keys, all.input.keys, args, first_draw + base);
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            const uint interval = interval_of(radix_keys[row]);
            if (!is_zero(radix_keys[row], args.order)) {
                atomic_add(&pairs[interval / 2], 1U << interval % 2 * 16);
            }
        }
    }
    group_sync();
    for (uint interval = item_id(); interval < INTERVALS; interval += GROUP) {
        const uint count = (ushort)(pairs[interval / 2] >> interval % 2 * 16);
        if (count > 0) {
            atomic_add(&all.control->counts.intervals[interval], count);
        }
    }
}

/* For one work-group. It leaves the counts zero. */
KERNEL void fit_map(SORT_PARAMETERS) {
    /* Zero takes a high digit, and leaves the one before it part empty. */
    const uint shared_buckets = RADIX * RADIX - INTERVALS - 2 * RADIX;
    enum { ROWS = 4 }; /* neighbouring intervals for each work-item; more would not coalesce */
    local group_memory memory;
    ASSERT_LOCAL_MEMORY(fit_map, sizeof memory);
    const arrays all = ARRAYS;
    if (!may_use_map(all.control, args)) {
        return;
    }
    global uint *entries = map_of(&all, args)->entries;
    global uint *counts = all.control->counts.intervals;
    uint sampled = 0;
    UNROLLED_BY_8 for (uint interval = item_id(); interval < INTERVALS; interval += GROUP) {
        sampled += counts[interval];
    }
    sampled = group_scan(&memory, sampled).total;
    group_sync_all();
    const uint share = (shared_buckets << 16) / max(sampled, 1U); /* of each key, in 65536ths */
    /* The upper half ends at the last bucket, as the highest key, which pads a tile, must have the
     * highest digits. */
    const uint gap = RADIX * RADIX - INTERVALS - (sampled * share >> 16);

    uint earlier = 0;
    ROLLED for (uint round = 0; round < INTERVALS; round += ROWS * GROUP) {
        const uint first = round + item_id() * ROWS;
        uint own[ROWS];
        uint own_keys = 0;
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            own[row] = counts[first + row];
            own_keys += own[row];
        }
        const group_sums keys = group_scan(&memory, own_keys);
        uint before = earlier + keys.before_item;
        uint end = first + (before * share >> 16);
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            const uint start = end;
            before += own[row];
            end = first + row + 1 + (before * share >> 16);
            entries[first + row] =
                (start + (first < INTERVALS / 2 ? 0 : gap)) << 16 | (end - start);
            counts[first + row] = 0;
        }
        if (first + ROWS == INTERVALS / 2) {
            entries[INTERVALS] = (end + RADIX - 1) / RADIX * RADIX << 16;
        }
        earlier += keys.total;
        group_sync();
    }
}

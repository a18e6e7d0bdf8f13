/* One tile of a radix pass, from loading to writing. */

/* Returns whether the result is stable. With a look-back, it adds the earlier tiles' counts to
 * tile->starts. */
INLINE bool scatter_by(rank_method method, local tile_memory *memory, const radix_pass *pass,
                       tile_state *tile, const look_back_state *tile_statuses) {
    held_bits held[TILE_ROWS];
    uint digits[(TILE_ROWS + 3) / 4] = {0};
    uint first_ranks[OWNED];
    load_keys(held, pass, tile, method);
    count_digits(memory, held, digits, pass, tile, method);
    scan_counters(memory, tile, tile_statuses, first_ranks);
    prefetch_payload(pass->from, tile->first, tile->size);

    /* On a GPU, the calls in each branch below compile to separate loops, each with its condition
     * as a constant. */
    const bool skewed = method != RANK_MATCHED && memory->frequent != 0;
    if (seeks_runs(method) && memory->in_runs > GROUP / 2) {
        rank_keys(memory, held, digits, pass, tile, method, DIGITS_IN_RUNS);
    } else if (ON_GPU && skewed) {
        rank_keys(memory, held, digits, pass, tile, method, DIGITS_SKEWED);
    } else {
        rank_keys(memory, held, digits, pass, tile, method, skewed ? DIGITS_SKEWED : DIGITS_EVEN);
    }
    find_global_offsets(memory, pass, tile, tile_statuses, first_ranks);

    const bool in_order =
        ON_GPU && is_full(tile)
            ? write_tile(memory, held, pass, tile, method, tile->rows)
            : write_tile(memory, held, pass, tile, method, rows_within(tile->size, tile->rows));
    if (method != RANK_MATCHED && !in_order && atomic_or(&memory->misordered, 1) == 0) {
        atomic_inc(&pass->rare->repairs);
    }
    group_sync_all();
    return !memory->misordered;
}

/* One work-group takes a range tile by tile. `starts` holds where its first keys go, and `rows` is
 * a constant. */
INLINE void scatter_matched(local tile_memory *memory, const radix_pass *pass,
                            const position *starts, position begin, position end, uint rows) {
    tile_state tile = {.rows = rows};
    for (uint i = 0; i < OWNED; i++) {
        tile.starts[i] = starts[i];
    }
    for (tile.first = begin; tile.first < end; tile.first += GROUP * rows) {
        tile.size = (uint)min(end - tile.first, (position)(GROUP * rows));
        scatter_by(RANK_MATCHED, memory, pass, &tile, 0);
        for (uint i = 0; i < OWNED; i++) {
            tile.starts[i] += tile.counts[i];
        }
    }
}

/* Returns whether the result is stable. */
INLINE bool scatter_tile(local tile_memory *memory, const radix_pass *pass, tile_state *tile,
                         const look_back_state *tile_statuses) {
    if (!ATOMIC_RANK) {
        return scatter_by(RANK_MATCHED, memory, pass, tile, tile_statuses);
    }
    const bool has_only_keys = KEY_BYTES == sizeof(key_bits) + VALUE_WORDS;
    return has_only_keys && (ALWAYS_BARE || (pass->ties_are_identical && !pass->map))
               ? scatter_by(RANK_ATOMIC_KEYS, memory, pass, tile, tile_statuses)
               : scatter_by(RANK_ATOMIC_INDICES, memory, pass, tile, tile_statuses);
}

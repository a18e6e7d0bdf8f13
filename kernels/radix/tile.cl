/* One tile of a radix pass, from loading to writing, with a second attempt if the first was
 * unstable. */

/* The rare paths have short tiles, because unrolled rows are what makes a program slow to build. */
#define MATCHED_ROWS (TILE_ROWS < 8 ? TILE_ROWS : 8)

/* Returns whether the result is stable. With a chain, adds the earlier tiles to tile->starts. */
INLINE bool scatter_by(deal_method method, local tile_memory *memory, const radix_pass *pass,
                       tile_state *tile, const tile_chain *chain) {
    held_bits held[TILE_ROWS];
    uint staged[OWNED];
    load_keys(held, pass, tile, method);
    count_digits(memory, held, pass, tile, method);
    assign_seats(memory, tile, chain, staged);
    prefetch_payload(pass->from, tile->first, tile->size);

    /* On a GPU, each branch from here on is a copy of its loop without the test inside. */
    const bool skewed = method != DEAL_MATCHED && memory->popular != 0;
    if (ON_GPU && skewed) {
        deal_rows(memory, held, pass, tile, method, true);
    } else {
        deal_rows(memory, held, pass, tile, method, skewed);
    }
    find_targets(memory, pass, tile, chain, staged);

    const bool ordered =
        ON_GPU && is_full(tile)
            ? write_tile(memory, held, pass, tile, method, tile->rows)
            : write_tile(memory, held, pass, tile, method, rows_within(tile->size, tile->rows));
    if (method != DEAL_MATCHED && !ordered && atomic_or(&memory->misordered, 1) == 0) {
        atomic_inc(&pass->rare->repairs);
    }
    group_sync_all();
    return !memory->misordered;
}

/* One work-group takes a range tile by tile. `starts` holds where its first keys go. */
INLINE void scatter_matched(local tile_memory *memory, const radix_pass *pass,
                            const position *starts, position begin, position end) {
    tile_state tile = {.rows = MATCHED_ROWS};
    for (uint i = 0; i < OWNED; i++) {
        tile.starts[i] = starts[i];
    }
    for (tile.first = begin; tile.first < end; tile.first += GROUP * MATCHED_ROWS) {
        tile.size = (uint)min(end - tile.first, (position)(GROUP * MATCHED_ROWS));
        scatter_by(DEAL_MATCHED, memory, pass, &tile, 0);
        for (uint i = 0; i < OWNED; i++) {
            tile.starts[i] += tile.counts[i];
        }
    }
}

/* A failed attempt has written only the tile's own places, and a pass never changes its input. */
INLINE void scatter_tile(local tile_memory *memory, const radix_pass *pass, tile_state *tile,
                         const tile_chain *chain) {
    if (!ATOMIC_RANK) {
        scatter_by(DEAL_MATCHED, memory, pass, tile, chain);
        return;
    }
    const bool is_alone = KEY_BYTES == sizeof(key_bits) + VALUE_WORDS;
    const bool stable = is_alone && pass->bare ? scatter_by(DEAL_CODES, memory, pass, tile, chain)
                                               : scatter_by(DEAL_TAGS, memory, pass, tile, chain);
    scatter_matched(memory, pass, tile->starts, tile->first,
                    tile->first + (stable ? 0 : tile->size));
}

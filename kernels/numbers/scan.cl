/* Prefix sums of floats and of vectors, by Brent and Kung's scheme. One launch adds up each whole
 * tile, the host has those sums scanned in the same way, and the last launch scans each tile from
 * the sum before it. A work-group takes one component of one tile.
 *
 * Sums are kept as in a Fenwick tree: entry i holds that of the numbers up to and including i, as
 * many of them as the lowest set bit of i + 1. A prefix is then made of the powers of two that the
 * fixed order asks for, whatever the size of a tile. */

typedef struct {
    word numbers[TILE + TILE / 32];
    word items[GROUP]; /* the tree of the work-items' sums */
} scanned_tile;

INLINE ulong own_tile(const number_args *args) { return (uint)group_id() / args->components; }

INLINE uint own_component(const number_args *args) { return (uint)group_id() % args->components; }

INLINE uint own_length(const number_args *args) {
    return (uint)min(args->count - own_tile(args) * TILE, (ulong)TILE);
}

INLINE global word *own_numbers(global uchar *array, const number_args *args) {
    return (global word *)array + own_tile(args) * TILE * args->components + own_component(args);
}

/* Loads the tile, and makes the tree of this work-item's consecutive numbers in `rows`, and that of
 * all work-items in memory->items. */
INLINE void build_trees(local scanned_tile *memory, word *rows, global uchar *input,
                        const number_args *args) {
    global const word *numbers = own_numbers(input, args);
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        const uint i = row * GROUP + item_id();
        rows[row] = i < own_length(args) ? numbers[i * args->components] : (word)args->identity;
    }
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        memory->numbers[spaced_index(row * GROUP + item_id())] = rows[row];
    }
    group_sync();
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        rows[row] = memory->numbers[spaced_index(item_id() * TILE_ROWS + row)];
    }
    UNROLLED for (uint level = 0; level < 4; level++) {
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            if ((row + 1) % (2U << level) == 0) {
                rows[row] = add(rows[row - (1U << level)], rows[row], args->operation);
            }
        }
    }
    memory->items[item_id()] = rows[TILE_ROWS - 1];
    group_sync();
    for (uint width = 1; width < GROUP; width *= 2) {
        if (((item_id() + 1) & (2 * width - 1)) == 0) {
            memory->items[item_id()] =
                add(memory->items[item_id() - width], memory->items[item_id()], args->operation);
        }
        group_sync();
    }
}

KERNEL void sum_tiles(ARRAY(input), ARRAY(sums), const number_args args) {
    local scanned_tile memory;
    ASSERT_LOCAL_MEMORY(sum_tiles, sizeof memory);
    const number_args own_args = args;
    word rows[TILE_ROWS];
    build_trees(&memory, rows, AT(input), &own_args);
    if (item_id() == 0) {
        ((global word *)AT(sums))[group_id()] = memory.items[GROUP - 1];
    }
}

/* Replaces the tile's numbers with their exclusive prefix sums. */
INLINE void write_prefixes(local scanned_tile *memory, const word *rows, word before,
                           const number_args *args) {
    UNROLLED for (uint width = GROUP / 2; width > 0; width /= 2) {
        if (item_id() & width) {
            before = add(before, memory->items[(item_id() & ~(width - 1)) - 1], args->operation);
        }
    }
    word prefixes[TILE_ROWS];
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        prefixes[row] =
            row == 0 ? before : add(prefixes[row & (row - 1)], rows[row - 1], args->operation);
        memory->numbers[spaced_index(item_id() * TILE_ROWS + row)] = prefixes[row];
    }
    group_sync();
}

/* The last tile is not whole, and may be empty. `befores` has the sum before each tile, or is NULL
 * if there is only one. `total` may be NULL. */
KERNEL void scan_tiles(ARRAY(input), ARRAY(output), ARRAY(befores), ARRAY(total),
                       const number_args args) {
    local scanned_tile memory;
    ASSERT_LOCAL_MEMORY(scan_tiles, sizeof memory);
    const number_args own_args = args;
    global const word *befores = (global const word *)AT(befores) + group_id();
    word rows[TILE_ROWS];
    build_trees(&memory, rows, AT(input), &own_args);
    write_prefixes(&memory, rows, befores_buffer ? befores[0] : (word)args.identity, &own_args);
    group_sync_all();

    const uint length = own_length(&own_args);
    const bool is_first = own_tile(&own_args) == 0;
    global word *output = own_numbers(AT(output), &own_args);
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        const uint i = row * GROUP + item_id();
        const uint taken = i + args.inclusive;
        if (i < length) {
            const word sum =
                taken < TILE ? memory.numbers[spaced_index(taken)] : befores[args.components];
            output[i * args.components] =
                is_first && taken == 0 ? (word)args.empty : as_result(sum, &own_args);
        }
    }
    if (total_buffer && length < TILE && item_id() == 0) {
        ((global word *)AT(total))[own_component(&own_args)] =
            args.count == 0 ? (word)args.empty
                            : as_result(memory.numbers[spaced_index(length)], &own_args);
    }
}

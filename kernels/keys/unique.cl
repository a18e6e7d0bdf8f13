/* Numbers the heads that heads.cl has marked, and writes what is wanted of each group. */

typedef struct {
    ushort heads[HEAD_TILE + 2 * GROUP]; /* of a tile, in order; see head_at */
    uint bits[GROUP];                    /* each work-item's heads */
    uint before[GROUP];                  /* and how many precede those in the tile */
    sums_memory sums;
    uint latest_span; /* one more than the latest before this one that has a head */
} heads_memory;

/* There is a gap after every HEAD_ROWS, so that work-items whose positions are all heads write to
 * different banks. */
INLINE local ushort *head_at(local heads_memory *memory, uint i) {
    return &memory->heads[i + i / HEAD_ROWS * 2];
}

typedef struct {
    ulong first;    /* its position */
    ulong group;    /* the number of its first head */
    ulong previous; /* the position of the head before that */
    uint found;
} head_tile;

/* Returns the number of heads in the tile. */
INLINE uint list_tile_heads(local heads_memory *memory, uint own) {
    const wide_sums sums = scan_items(&memory->sums, popcount(own));
    memory->bits[item_id()] = own;
    memory->before[item_id()] = (uint)sums.before_item;
    for (uint next = (uint)sums.before_item; own != 0; own &= own - 1) {
        *head_at(memory, next++) = (ushort)(item_id() * HEAD_ROWS + popcount((own - 1) & ~own));
    }
    group_sync();
    return (uint)sums.total;
}

/* How many of the tile's heads have a number below `limit`. */
INLINE uint heads_below(const head_tile *tile, ulong limit) {
    return (uint)min(limit - min(tile->group, limit), (ulong)tile->found);
}

/* In these two, `size` is a constant where speed matters. */
INLINE void write_keys(local heads_memory *memory, const head_tile *tile, global const uchar *keys,
                       global uchar *keys_out, uint length, uint size) {
    enum { ROWS = 4 }; /* loads that a work-item issues together, to overlap their latency */
    keys += tile->first * size;
    keys_out += tile->group * size;
    ROLLED for (uint base = item_id(); base < length; base += ROWS * GROUP) {
        ulong held[ROWS];
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            const uint i = base + row * GROUP;
            held[row] = i < length ? load_word(keys, *head_at(memory, i), size) : 0;
        }
        UNROLLED for (uint row = 0; row < ROWS; row++) {
            if (base + row * GROUP < length) {
                store_word(keys_out + base * size, row * GROUP, size, held[row]);
            }
        }
    }
}

/* Each head starts a group, and ends the one before. `offsets` and `sizes` may be NULL. */
INLINE void write_extents(local heads_memory *memory, const head_tile *tile, global uchar *offsets,
                          global uchar *sizes, uint length, uint size) {
    ROLLED for (uint i = item_id(); i < length; i += GROUP) {
        const ulong head = tile->first + *head_at(memory, i);
        if (offsets) {
            store_word(offsets, tile->group + i, size, head);
        }
        if (sizes && head > 0) {
            store_word(sizes, tile->group + i - 1, size,
                       head - (i > 0 ? tile->first + *head_at(memory, i - 1) : tile->previous));
        }
    }
}

INLINE void number_elements(local const heads_memory *memory, const head_tile *tile,
                            global uchar *groups, group_args args) {
    const uint length = groups ? (uint)min(args.count - tile->first, (ulong)HEAD_TILE) : 0;
    for (uint i = item_id(); i < length; i += GROUP) {
        const uint through = memory->before[i / HEAD_ROWS] +
                             popcount(memory->bits[i / HEAD_ROWS] & ((2U << i % HEAD_ROWS) - 1));
        store_word(groups, tile->first + i, args.index_size, tile->group + through - 1);
    }
}

/* What map_blocks would find for a reduction: the groups that start before each slot. */
INLINE void write_starts(local const heads_memory *memory, const head_tile *tile,
                         global uchar *starts, group_args args) {
    const ulong own = tile->first + item_id() * HEAD_ROWS;
    if (own % BLOCK_LENGTH == 0 && own <= args.count) {
        store_word(starts, own / BLOCK_LENGTH, 8,
                   min(tile->group + memory->before[item_id()], args.room));
    }
}

/* The first tile of this work-group's span, from the summaries of the spans before. */
INLINE head_tile first_tile(local heads_memory *memory, global const span_heads *spans,
                            ulong count) {
    if (item_id() == 0) {
        memory->latest_span = 0;
    }
    group_sync();
    ulong before = 0;
    uint latest_span = 0;
    for (uint span = item_id(); span < group_id(); span += GROUP) {
        before += spans[span].heads;
        latest_span = spans[span].heads > 0 ? span + 1 : latest_span;
    }
    atomic_max(&memory->latest_span, latest_span);
    head_tile tile = {span_start(group_id(), count), scan_items(&memory->sums, before).total, 0, 0};
    tile.previous = spans[max(memory->latest_span, 1U) - 1].last_head;
    group_sync();
    return tile;
}

INLINE uint own_heads(global const uchar *heads, ulong first, ulong end) {
    return first < end ? (uint)load_word(heads, first / HEAD_ROWS + item_id(), 4) : 0;
}

/* Any output may be NULL, except for `total`. Each tile's bits are loaded during the one before. */
KERNEL void list_groups(ARRAY(heads), ARRAY(spans), ARRAY(keys), ARRAY(keys_out), ARRAY(offsets),
                        ARRAY(sizes), ARRAY(groups), ARRAY(total), const group_args args) {
    local heads_memory memory;
    ASSERT_LOCAL_MEMORY(list_groups, sizeof memory);
    const ulong end = span_start(group_id() + 1, args.count);
    head_tile tile = first_tile(&memory, (global const span_heads *)AT(spans), args.count);
    for (uint own = own_heads(AT(heads), tile.first, end); tile.first < end;
         tile.first += HEAD_TILE) {
        const uint next = own_heads(AT(heads), tile.first + HEAD_TILE, end);
        tile.found = list_tile_heads(&memory, own);
        own = next;

        const bool is_last = tile.first + HEAD_TILE > args.count;
        const uint keys =
            keys_out_buffer ? min(heads_below(&tile, args.room), tile.found - is_last) : 0;
        const uint boundaries = heads_below(&tile, args.room + 1);
        if (ON_GPU && args.index_size == 4) {
            write_extents(&memory, &tile, AT(offsets), AT(sizes), boundaries, 4);
        } else {
            write_extents(&memory, &tile, AT(offsets), AT(sizes), boundaries, args.index_size);
        }
        if (ON_GPU && args.record_size == 4) {
            write_keys(&memory, &tile, AT(keys), AT(keys_out), keys, 4);
        } else {
            write_keys(&memory, &tile, AT(keys), AT(keys_out), keys, args.record_size);
        }
        number_elements(&memory, &tile, AT(groups), args);
        if (args.starts_at > 0) {
            write_starts(&memory, &tile, AT(spans) + args.starts_at, args);
        }
        tile.previous =
            tile.found > 0 ? tile.first + *head_at(&memory, tile.found - 1) : tile.previous;
        tile.group += tile.found;
        group_sync();
    }
    if (end > args.count && item_id() == 0) {
        store_word(AT(total), 0, args.index_size, tile.group - 1);
        if (args.starts_at > 0) {
            store_word(AT(spans) + args.starts_at, args.count / BLOCK_LENGTH + 1, 8,
                       min(tile.group - 1, args.room));
        }
    }
}

/* Prefix sums, by reduce-then-scan: one launch adds up each work-group's span, and in the next each
 * work-group scans its span from the sum of those before. */

#define TILE (GROUP * TILE_ROWS)
#define SQUAD (GROUP < MOST_SQUAD ? GROUP : MOST_SQUAD)

typedef struct {
    ulong items[GROUP];
    ulong squads[GROUP / SQUAD];
} sums_memory;

typedef struct {
    ulong before_item;
    ulong total;
} wide_sums;

/* Prefix sums of one value per work-item. A barrier must lie between two calls. */
INLINE wide_sums scan_items(local sums_memory *memory, ulong value) {
    memory->items[item_id()] = value;
    group_sync();
    if (item_id() < GROUP / SQUAD) {
        ulong sum = 0;
        UNROLLED for (uint i = 0; i < SQUAD; i++) {
            const ulong addend = memory->items[item_id() * SQUAD + i];
            memory->items[item_id() * SQUAD + i] = sum;
            sum += addend;
        }
        memory->squads[item_id()] = sum;
    }
    group_sync();
    wide_sums sums = {memory->items[item_id()], 0};
    UNROLLED for (uint squad = 0; squad < GROUP / SQUAD; squad++) {
        sums.before_item += squad < item_id() / SQUAD ? memory->squads[squad] : 0;
        sums.total += memory->squads[squad];
    }
    return sums;
}

/* Spans are of whole tiles. */
INLINE ulong span_start(ulong count, ulong span) {
    return min((count + TILE - 1) / TILE * span / get_num_groups(0) * TILE, count);
}

INLINE void load_tile(ulong *held, global const uchar *input, ulong first, ulong end, uint size) {
    const uint length = (uint)min(end - first, (ulong)TILE);
    if (size == 4) {
        global const uint *mine = (global const uint *)input + first + item_id();
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            held[row] = row * GROUP + item_id() < length ? mine[row * GROUP] : 0;
        }
    } else {
        global const ulong *mine = (global const ulong *)input + first + item_id();
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            held[row] = row * GROUP + item_id() < length ? mine[row * GROUP] : 0;
        }
    }
}

INLINE void store_tile(local const ulong *stage, global uchar *output, ulong first, ulong end,
                       uint size) {
    const uint length = (uint)min(end - first, (ulong)TILE);
    UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
        const uint spot = row * GROUP + item_id();
        if (spot < length && size == 4) {
            ((global uint *)output + first)[spot] = (uint)stage[spot];
        } else if (spot < length) {
            ((global ulong *)output + first)[spot] = stage[spot];
        }
    }
}

/* From the end, so that what the next launch reads first is still in the cache. */
KERNEL void sum_spans(ARRAY(input), ARRAY(sums), const scan_args args) {
    local sums_memory memory;
    const ulong begin = span_start(args.count, get_group_id(0));
    const ulong end = span_start(args.count, get_group_id(0) + 1);
    ulong sum = 0;
    for (ulong tile = (end - begin + TILE - 1) / TILE; tile > 0; tile--) {
        ulong held[TILE_ROWS];
        load_tile(held, AT(input), begin + (tile - 1) * TILE, end, args.size);
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) { sum += held[row]; }
    }
    const ulong total = scan_items(&memory, sum).total;
    if (item_id() == 0) {
        store_word(AT(sums), get_group_id(0), sizeof total, total);
    }
}

KERNEL void scan_spans(ARRAY(input), ARRAY(output), ARRAY(sums), ARRAY(total),
                       const scan_args args) {
    local ulong stage[TILE];
    local sums_memory memory;
    const ulong end = span_start(args.count, get_group_id(0) + 1);
    ulong before = 0;
    for (uint span = item_id(); span < get_group_id(0); span += GROUP) {
        before += load_word(AT(sums), span, sizeof before);
    }
    before = scan_items(&memory, before).total;
    group_sync();

    for (ulong first = span_start(args.count, get_group_id(0)); first < end; first += TILE) {
        ulong held[TILE_ROWS];
        load_tile(held, AT(input), first, end, args.size);
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            stage[row * GROUP + item_id()] = held[row];
        }
        group_sync();
        ulong sum = 0;
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            const ulong addend = stage[item_id() * TILE_ROWS + row];
            held[row] = sum + (args.inclusive ? addend : 0);
            sum += addend;
        }
        const wide_sums sums = scan_items(&memory, sum);
        UNROLLED for (uint row = 0; row < TILE_ROWS; row++) {
            stage[item_id() * TILE_ROWS + row] = before + sums.before_item + held[row];
        }
        before += sums.total;
        group_sync();
        store_tile(stage, AT(output), first, end, args.size);
        group_sync();
    }
    if (total_buffer && get_group_id(0) + 1 == get_num_groups(0) && item_id() == 0) {
        store_word(AT(total), 0, args.size, before);
    }
}

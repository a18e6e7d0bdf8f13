/* Sorts evenly spread keys in one step. A key's rank picks its slot, without a histogram: slots
 * hold twice their average load. They lie side by side, so a network sorts LANES of them at once
 * with no shuffles. A slot that overflows is sorted again with its spilled tags. */
#ifndef DUOSORT_SLOTS_H
#define DUOSORT_SLOTS_H

#include "cpu/leaves/workspace-inl.h"

enum { KEYS_PER_FETCH = 64, TOGETHER = 4 };

/* Scales a rank to a *place*: a slot's number above the bits that are left for its tags. */
typedef struct {
    word lowest;
    unsigned dropped_bits;
    uint32_t factor;
    unsigned place_bits;
    size_t slots;
} slot_scale;

static slot_scale scale_to_slots(const workbench *bench) {
    slot_scale scale = {.lowest = bench->lowest,
                        .place_bits = 32 - duo_bit_width(bench->count - 1),
                        .slots = bench->count / SLOT_LOAD};
    const uint32_t places = (uint32_t)scale.slots << scale.place_bits;
    /* A factor of 16 or more leaves few slots unused when it is rounded down. */
    scale.dropped_bits = duo_bit_width(bench->spread / (places / 16));
    scale.factor = places / ((uint32_t)(bench->spread >> scale.dropped_bits) + 1);
    return scale;
}

INLINE uint32_t place_of(slot_scale scale, word rank) {
    return (uint32_t)((rank - scale.lowest) >> scale.dropped_bits) * scale.factor;
}

/* Whether 64 of the keys leave no eighth of the range with 20 of them. */
static bool looks_even(const workbench *bench) {
    const unsigned shift = duo_bit_width(bench->spread >> 10);
    const uint32_t factor = (8U << 20) / ((uint32_t)(bench->spread >> shift) + 1);
    uint64_t eighths = 0; /* a byte for each */
    for (size_t i = 0; i < 64; i++) {
        const word offset = bench->ranks[i * bench->count / 64] - bench->lowest;
        eighths += UINT64_C(1) << ((uint32_t)(offset >> shift) * factor >> 20) * 8;
    }
    const uint64_t each = UINT64_MAX / 255;
    return ((eighths + (128 - 20) * each) & 128 * each) == 0;
}

typedef struct {
    uint32_t *cursors; /* each slot's next cell */
    uint32_t *cells;
    uint32_t stride;
    spill *spills; /* the next */
} slot_filler;

/* Loads come before stores as far as they can, so as not to wait behind them. */
INLINE void fill_together(slot_filler *to, const uint32_t *slots, const uint32_t *tags,
                          size_t count, bool gives_notice) {
    uint32_t cells[TOGETHER];
    UNROLLED for (size_t i = 0; i < count; i++) { cells[i] = slots[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        uint32_t *const cursor = duo_plainly_addressed(to->cursors + cells[i]);
        cells[i] = *cursor;
        *cursor += to->stride;
        if (gives_notice) {
            duo_give_notice(to->cells, cells[i], sizeof *to->cells);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(cells[i] < SLOT_DEPTH * to->stride, 1)) {
            to->cells[cells[i]] = tags[i];
        } else {
            *to->spills++ = (spill){cells[i] % to->stride, tags[i]};
        }
    }
}

/* Apart, so that it has the registers to itself. */
__attribute__((noinline)) static void fill_batch(slot_filler *filler, const uint32_t *slots,
                                                 const uint32_t *tags, size_t count) {
    slot_filler to = *filler;
    size_t i = 0;
    const size_t grouped = count / TOGETHER * TOGETHER;
    for (const size_t end = duo_stores_need_notice() ? grouped : 0; i < end; i += TOGETHER) {
        fill_together(&to, slots + i, tags + i, TOGETHER, true);
    }
    for (; i < grouped; i += TOGETHER) {
        fill_together(&to, slots + i, tags + i, TOGETHER, false);
    }
    for (; i < count; i++) {
        fill_together(&to, slots + i, tags + i, 1, false);
    }
    filler->spills = to.spills;
}

/* Divides by the stride, of which they are multiples, through the inverse of its odd part. */
static void cursors_to_loads(uint32_t *cursors, uint32_t stride) {
    const uint32_t odd = stride / 16;
    uint32_t inverse = odd;
    for (int newton = 0; newton < 4; newton++) {
        inverse *= 2 - odd * inverse;
    }
    for (uint32_t slot = 0; slot < stride; slot++) {
        cursors[slot] = (cursors[slot] - slot) / 16 * inverse;
    }
}

/* Returns the end of the spills. */
INLINE const spill *fill_slots(const workbench *bench, slot_scale scale, bool codes) {
    const uint32_t stride = (uint32_t)bench->stride;
    slot_filler filler = {bench->loads, bench->cells, stride, bench->spills};
    for (uint32_t slot = 0; slot < stride; slot++) {
        filler.cursors[slot] = slot;
    }
    for (size_t first = 0; first < bench->count; first += KEYS_PER_FETCH) {
        _Alignas(64) uint32_t slots[KEYS_PER_FETCH];
        _Alignas(64) uint32_t made[KEYS_PER_FETCH];
        const word *ranks = bench->ranks + first;
        for (uint32_t i = 0; i < KEYS_PER_FETCH; i++) {
            const uint32_t place = place_of(scale, ranks[i]);
            slots[i] = place >> scale.place_bits;
            made[i] = place << (32 - scale.place_bits) | ((uint32_t)first + i);
        }
        duo_fetch_some(bench->upcoming);
        fill_batch(&filler, slots, codes ? (const uint32_t *)ranks : made,
                   duo_min(bench->count - first, KEYS_PER_FETCH));
    }
    cursors_to_loads(bench->loads, stride);
    return filler.spills;
}

/* Sorts LANES slots, and packs them from `packed` on. Returns where they end. */
INLINE size_t empty_shelf(const workbench *bench, size_t first, size_t packed) {
    const uint32_t *const loads = bench->loads + first;
    const vector load = load_vector(loads);
    vector rows[SLOT_DEPTH];
    UNROLLED for (uint32_t depth = 0; depth < SLOT_DEPTH; depth++) {
        rows[depth] =
            load_vector(bench->cells + depth * bench->stride + first) | (vector)(load <= depth);
    }
    sort_columns(rows, SLOT_DEPTH);
    transpose(rows, SLOT_DEPTH);
    uint32_t *const sorted = bench->sorted;
    UNROLLED for (size_t row = 0; row < SLOT_DEPTH; row++) {
        const size_t at = row * LANES;
        store_vector(sorted + packed + at % SLOT_DEPTH, rows[row]);
        packed += (at + LANES) % SLOT_DEPTH == 0 ? loads[at / SLOT_DEPTH] : 0;
    }
    return packed;
}

/* Notes a shelf's overflowed slots, and turns their loads into where their spilled tags go. */
static size_t note_overflows(const workbench *bench, size_t first, size_t packed, size_t noted) {
    for (uint32_t *load = bench->loads + first; load < bench->loads + first + LANES; load++) {
        const stretch slot = {(uint32_t)packed, *load};
        bench->overflowed[noted] = slot;
        noted += slot.count > SLOT_DEPTH;
        *load = slot.begin + SLOT_DEPTH;
        packed += slot.count;
    }
    return noted;
}

/* Returns whether the tags told all ranks apart. */
static bool sort_by_slots(const workbench *bench) {
    const slot_scale scale = scale_to_slots(bench);
    const spill *const spills_end =
        bench->spot_bits == 0 ? fill_slots(bench, scale, true) : fill_slots(bench, scale, false);

    size_t overflows = 0;
    for (size_t first = 0, packed = 0; packed < bench->count; first += LANES) {
        duo_fetch_some(bench->upcoming);
        const size_t end = empty_shelf(bench, first, packed);
        if (greatest_lane(load_vector(bench->loads + first)) > SLOT_DEPTH) {
            overflows = note_overflows(bench, first, packed, overflows);
        }
        duo_fetch_some(bench->upcoming);
        packed = end;
    }
    for (const spill *next = bench->spills; next < spills_end; next++) {
        bench->sorted[bench->loads[next->slot]++] = next->tag;
    }
    for (size_t i = 0; i < overflows; i++) {
        sort_again(bench, bench->sorted + bench->overflowed[i].begin, bench->overflowed[i].count);
    }
    return bench->spot_bits == 0 || scale.dropped_bits == 0;
}

#endif

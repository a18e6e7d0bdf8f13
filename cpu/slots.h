/* Sorts evenly spread keys in one step. A key's rank picks its slot, without a histogram: slots
 * hold twice their average load. They lie side by side, so a network sorts LANES of them at once
 * with no shuffles. A slot that overflows is sorted again with its spilled tags. */
#ifndef DUOSORT_SLOTS_H
#define DUOSORT_SLOTS_H

#include "cpu/bench.h"

enum { KEYS_PER_FETCH = 128 };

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

/* Returns how many tags spilled. They are in the first spare, and their slots in the second. */
INLINE size_t fill_slots(const workbench *bench, slot_scale scale, bool codes) {
    uint32_t *restrict const loads = bench->loads;
    uint32_t *restrict const cells = bench->cells;
    const size_t stride = bench->stride;
    size_t spills = 0;
    for (size_t first = 0; first < bench->count; first += KEYS_PER_FETCH) {
        _Alignas(64) uint32_t slots[KEYS_PER_FETCH];
        _Alignas(64) uint32_t tags[KEYS_PER_FETCH];
        const word *ranks = bench->ranks + first;
        const uint32_t size = (uint32_t)duo_min(bench->count - first, KEYS_PER_FETCH);
        for (uint32_t i = 0; i < size; i++) {
            const uint32_t place = place_of(scale, ranks[i]);
            slots[i] = place >> scale.place_bits;
            tags[i] = codes ? (uint32_t)ranks[i]
                            : place << (32 - scale.place_bits) | ((uint32_t)first + i);
        }
        duo_fetch_piece(bench->upcoming);
#pragma GCC unroll 8
        for (size_t i = 0; i < size; i++) {
            const size_t slot = slots[i];
            const size_t depth = loads[slot]++;
            if (__builtin_expect(depth < SLOT_DEPTH, 1)) {
                cells[depth * stride + slot] = tags[i];
            } else {
                bench->spares[0][spills] = tags[i];
                bench->spares[1][spills++] = (uint32_t)slot;
            }
        }
    }
    return spills;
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

INLINE bool any_overflows(const uint32_t *loads) {
    vector most = load_vector(loads);
    UNROLLED for (int level = 0; level < __builtin_ctz(LANES); level++) {
        most = greatest(most, swap_lanes(most, 1U << level));
    }
    return most[0] > SLOT_DEPTH;
}

/* Returns whether the tags told all ranks apart. */
static bool sort_by_slots(const workbench *bench) {
    const slot_scale scale = scale_to_slots(bench);
    memset(bench->loads, 0, bench->stride * sizeof *bench->loads);
    const size_t spills =
        bench->spot_bits == 0 ? fill_slots(bench, scale, true) : fill_slots(bench, scale, false);

    size_t overflows = 0;
    for (size_t first = 0, packed = 0; packed < bench->count; first += LANES) {
        const size_t end = empty_shelf(bench, first, packed);
        if (any_overflows(bench->loads + first)) {
            overflows = note_overflows(bench, first, packed, overflows);
        }
        duo_fetch_piece(bench->upcoming);
        packed = end;
    }
    for (size_t i = 0; i < spills; i++) {
        bench->sorted[bench->loads[bench->spares[1][i]]++] = bench->spares[0][i];
    }
    for (size_t i = 0; i < overflows; i++) {
        sort_again(bench, bench->sorted + bench->overflowed[i].begin, bench->overflowed[i].count);
    }
    return bench->spot_bits == 0 || scale.dropped_bits == 0;
}

#endif

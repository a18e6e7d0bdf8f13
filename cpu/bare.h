/* A shortcut for buckets of keys alone, when ranks that tie are the same key and a slot spans few
 * of them. A tag is then just the 16 low bits of a rank, which halves the slots' share of the
 * cache, and the sorted keys are rebuilt from their slots rather than gathered. */
#ifndef DUOSORT_BARE_H
#define DUOSORT_BARE_H

#include "cpu/bucket.h"

/* Returns whether every code is the key's rank too. */
INLINE bool encode_as(key_order order, const char *restrict keys, size_t count,
                      word *restrict codes, bool is_float) {
    word lost = 0;
    for (size_t i = 0; i < count; i++) {
        const word bits = load_key(keys, i, sizeof(word));
        codes[i] = key_code(bits, order, is_float);
        lost |= codes[i] ^ key_rank(bits, order, is_float);
    }
    return lost == 0;
}

INLINE void decode_as(key_order order, const word *restrict codes, size_t count,
                      char *restrict keys, bool is_float) {
    for (size_t i = 0; i < count; i++) {
        const word bits = key_from_code(codes[i], order, is_float);
        memcpy(keys + i * sizeof bits, &bits, sizeof bits);
    }
}

/* Returns how many keys spilled, and gives up once those are more than `tolerated`. */
static size_t fill_bare_slots(const workbench *bench, size_t count, word lowest, unsigned shift,
                              size_t tolerated) {
    const word *restrict const codes = bench->ranks;
    uint32_t *restrict const counts = bench->counts;
    uint16_t *restrict const cells = bench->tags;
    const size_t stride = bench->stride;
    size_t spills = 0;
    for (size_t first = 0; first < count && spills <= tolerated; first += DUO_BLOCK) {
        _Alignas(64) uint16_t slots[DUO_BLOCK];
        _Alignas(64) uint16_t tags[DUO_BLOCK];
        const size_t size = duo_min(count - first, DUO_BLOCK);
        for (size_t i = 0; i < size; i++) {
            slots[i] = (uint16_t)((codes[first + i] - lowest) >> shift);
            tags[i] = (uint16_t)((codes[first + i] - lowest) & ((1U << shift) - 1));
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < size; i++) {
            const size_t slot = slots[i];
            const size_t depth = counts[slot]++;
            if (__builtin_expect(depth < SLOT_DEPTH, 1)) {
                cells[depth * stride + slot] = tags[i];
            } else {
                bench->spilled[spills++] = (uint32_t)(first + i);
            }
        }
    }
    return spills;
}

/* Leaves a gap behind each overflowed slot, and where it starts in the slot's count. */
static void rebuild_codes(workbench *bench, size_t shelves, word lowest, unsigned shift,
                          word *restrict sorted) {
    uint32_t packed = 0;
    for (size_t s = 0; s < shelves; s++) {
        _Alignas(64) uint16_t tags[SHELF_TAGS];
        uint32_t *counts = bench->counts + s * SHELF_SLOTS;
        sort_shelf((uint16_t *)bench->tags + s * SHELF_SLOTS, sizeof *tags, bench->stride, counts,
                   tags);
        prefetch_some(bench);
        for (size_t slot = 0; slot < SHELF_SLOTS; slot++) {
            const word base = lowest + ((word)(s * SHELF_SLOTS + slot) << shift);
            word *to = sorted + packed;
            for (size_t i = 0; i < SLOT_DEPTH; i++) {
                to[i] = base + tags[slot * SLOT_DEPTH + i];
            }
            const uint32_t count = counts[slot];
            if (__builtin_expect(count > SLOT_DEPTH, 0)) {
                to[count - 1] = base; /* stops the next slot's insertions while the gap is open */
            }
            counts[slot] = packed + SLOT_DEPTH;
            packed += count;
        }
    }
}

static void insert_spills(const workbench *bench, size_t spills, word lowest, unsigned shift,
                          word *sorted) {
    for (size_t i = 0; i < spills; i++) {
        const word code = bench->ranks[bench->spilled[i]];
        size_t place = bench->counts[(code - lowest) >> shift]++;
        for (; place > 0 && sorted[place - 1] > code; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = code;
    }
}

static bool sort_bare(const duo_format *format, const char *keys, size_t count, char *to,
                      char *memory, duo_upcoming upcoming) {
    workbench bench = {0};
    arrange_bench(count, memory, &bench);
    bench.upcoming = upcoming;
    if (count <= INSERTION_LIMIT || format->key_size != sizeof(word) ||
        !(format->is_float ? encode_as(format->order, keys, count, bench.ranks, true)
                           : encode_as(format->order, keys, count, bench.ranks, false))) {
        return false;
    }
    const duo_rank_range range = range_of(bench.ranks, count);
    const word lowest = (word)range.lowest;
    const unsigned shift = duo_bit_width((range.highest - lowest) / most_slots(count));
    if (range.ascending || shift > DUO_SPOT_BITS) {
        return false;
    }
    const size_t shelves = (size_t)((range.highest - lowest) >> shift) / SHELF_SLOTS + 1;
    memset(bench.counts, 0, shelves * SHELF_SLOTS * sizeof *bench.counts);
    const size_t tolerated = count / 128;
    const size_t spills = fill_bare_slots(&bench, count, lowest, shift, tolerated);
    if (spills > tolerated) {
        return false;
    }

    rebuild_codes(&bench, shelves, lowest, shift, bench.inner_ranks);
    insert_spills(&bench, spills, lowest, shift, bench.inner_ranks);
    if (format->is_float) {
        decode_as(format->order, bench.inner_ranks, count, to, true);
    } else {
        decode_as(format->order, bench.inner_ranks, count, to, false);
    }
    return true;
}

#endif

/* The leaves that map keys to ranks. The includer first defines `word`. */
#ifndef DUOSORT_RANKS_H
#define DUOSORT_RANKS_H

#include "cpu/leaves.h"
#include "kernels/order.h"
#include "lib/base.h"

#include <string.h>

#define LEAVES_PASTE(bits, isa) duo_leaves_##bits##_##isa
#define LEAVES_NAME(bits, isa) LEAVES_PASTE(bits, isa)

/* By memcpy, because the keys may be floats. */
INLINE word load_key(const char *keys, size_t index, size_t size) {
    uint8_t byte;
    uint16_t half;
    word whole;
    switch (size) {
    case sizeof byte:
        memcpy(&byte, keys + index * size, sizeof byte);
        return byte;
    case sizeof half:
        memcpy(&half, keys + index * size, sizeof half);
        return half;
    default:
        memcpy(&whole, keys + index * size, sizeof whole);
        return whole;
    }
}

INLINE void rank_keys_as(key_order order, const char *restrict keys, size_t count,
                         word *restrict ranks, size_t size, bool is_float) {
    for (size_t i = 0; i < count; i++) {
        ranks[i] = key_rank(load_key(keys, i, size), order, is_float);
    }
}

static void rank_keys(const duo_format *format, const char *keys, size_t count, word *ranks) {
    if (format->is_float) {
        rank_keys_as(format->order, keys, count, ranks, sizeof(word), true);
    } else if (format->key_size == sizeof(word)) {
        rank_keys_as(format->order, keys, count, ranks, sizeof(word), false);
    } else if (format->key_size == 2) {
        rank_keys_as(format->order, keys, count, ranks, 2, false);
    } else {
        rank_keys_as(format->order, keys, count, ranks, 1, false);
    }
}

static duo_rank_range range_of(const word *ranks, size_t count) {
    word lowest = ranks[0];
    word highest = ranks[0];
    word descents = 0;
    for (size_t i = 1; i < count; i++) {
        lowest = ranks[i] < lowest ? ranks[i] : lowest;
        highest = ranks[i] > highest ? ranks[i] : highest;
        descents += ranks[i] < ranks[i - 1];
    }
    return (duo_rank_range){lowest, highest, descents == 0};
}

static duo_rank_range survey(const duo_format *format, const char *keys, size_t count) {
    const uint64_t top = format->rank_bits == 0 ? 0 : UINT64_MAX >> (64 - format->rank_bits);
    duo_rank_range all = {UINT64_MAX, 0, true};
    for (size_t first = 0; first < count; first += DUO_BLOCK) {
        _Alignas(64) word ranks[DUO_BLOCK];
        const size_t size = duo_min(count - first, DUO_BLOCK);
        rank_keys(format, keys + first * format->key_size, size, ranks);
        all = duo_join_ranges(all, range_of(ranks, size));
        /* Reading on could narrow the range by less than a bit. */
        if (!all.ascending && all.highest - all.lowest > top / 4 * 3) {
            return (duo_rank_range){0, top, false};
        }
    }
    return all;
}

static void classify(const duo_format *format, const char *keys, size_t count, uint64_t lowest,
                     unsigned shift, uint16_t *buckets) {
    _Alignas(64) word ranks[DUO_BLOCK];
    rank_keys(format, keys, count, ranks);
    for (size_t i = 0; i < count; i++) {
        buckets[i] = (uint16_t)((ranks[i] - (word)lowest) >> shift);
    }
}

#endif

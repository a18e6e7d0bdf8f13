/* The leaves that map between keys and ranks. The includer first defines `word`. */
#ifndef DUOSORT_RANKS_H
#define DUOSORT_RANKS_H

#include "cpu/simd/vector.h"
#include "kernels/common/order.h"
#include "lib/core/base.h"

typedef struct {
    word lowest;
    word highest;
    bool are_codes; /* every rank is its key's code too */
} ranked;

INLINE ranked rank_as(key_order order, const char *restrict keys, size_t count,
                      word *restrict ranks, size_t stride, size_t size, bool is_float) {
    word lowest = ~(word)0;
    word highest = 0;
    word lost = 0;
    for (size_t i = 0; i < count; i++) {
        const word bits = (word)duo_load(keys + i * stride, size);
        const word rank = to_radix_key(bits, order, is_float);
        ranks[i] = rank;
        lowest = rank < lowest ? rank : lowest;
        highest = rank > highest ? rank : highest;
        lost |= rank ^ to_ordered_key(bits, order, is_float);
    }
    return (ranked){lowest, highest, lost == 0};
}

INLINE ranked rank_words(const duo_format *format, const char *keys, size_t count, word *ranks,
                         size_t stride) {
    return format->is_float
               ? rank_as(format->order, keys, count, ranks, stride, sizeof(word), true)
               : rank_as(format->order, keys, count, ranks, stride, sizeof(word), false);
}

/* The usual sizes of an element get loops of their own, which vectorize. */
INLINE ranked rank_by_size(const duo_element *element, const char *elements, size_t count,
                           word *ranks) {
    const duo_format *format = element->format;
    const char *keys = elements + element->key_offset;
    const size_t stride = element->size;
    if (format->key_size == sizeof(word)) {
        return stride == sizeof(word) ? rank_words(format, keys, count, ranks, sizeof(word))
               : stride == 2 * sizeof(word)
                   ? rank_words(format, keys, count, ranks, 2 * sizeof(word))
                   : rank_words(format, keys, count, ranks, stride);
    }
    if (format->key_size == 2) {
        return stride == 2 ? rank_as(format->order, keys, count, ranks, 2, 2, false)
                           : rank_as(format->order, keys, count, ranks, stride, 2, false);
    }
    return rank_as(format->order, keys, count, ranks, stride, 1, false);
}

static ranked rank_and_measure(const duo_element *element, const duo_piece *first,
                               const duo_piece *end, word *ranks) {
    ranked all = {~(word)0, 0, true};
    for (const duo_piece *piece = first; piece < end; piece++) {
        duo_fetch_ahead(piece, end);
        const size_t count = piece[1].position - piece->position;
        const ranked some = rank_by_size(element, piece->elements, count, ranks);
        all.lowest = some.lowest < all.lowest ? some.lowest : all.lowest;
        all.highest = some.highest > all.highest ? some.highest : all.highest;
        all.are_codes &= some.are_codes;
        ranks += count;
    }
    return all;
}

/* Faster, as the measuring drops out. */
static void rank_keys(const duo_element *element, const char *elements, size_t count, word *ranks) {
    rank_by_size(element, elements, count, ranks);
}

static void rank_widely(const duo_element *element, const char *elements, size_t count,
                        uint64_t *wide) {
    _Alignas(64) word ranks[DUO_BLOCK];
    rank_keys(element, elements, count, ranks);
    for (size_t i = 0; i < count; i++) {
        wide[i] = ranks[i];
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

static duo_rank_range survey(const duo_element *element, const char *elements, size_t count) {
    _Alignas(64) word ranks[DUO_BLOCK];
    rank_keys(element, elements, count, ranks);
    return range_of(ranks, count);
}

INLINE uint32_t position_of(const duo_bucket_map *map, word rank) {
    const word raised = rank > (word)map->lowest ? rank : (word)map->lowest;
    const word offset =
        (raised < (word)map->highest ? raised : (word)map->highest) - (word)map->lowest;
    return (uint32_t)(offset >> map->down) << map->up;
}

static void classify(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *shared_map, uint32_t *restrict buckets) {
    const duo_bucket_map map = *shared_map;
    _Alignas(64) word ranks[DUO_BLOCK];
    rank_keys(element, elements, count, ranks);
    if (!map.curve) {
        for (size_t i = 0; i < count; i++) {
            buckets[i] = duo_straight_bucket(&map, position_of(&map, ranks[i]));
        }
        return;
    }
    _Alignas(64) duo_curve_cell lines[DUO_BLOCK];
    for (size_t i = 0; i < count; i++) {
        buckets[i] = position_of(&map, ranks[i]);
    }
    for (size_t i = 0; i < (map.logarithmic ? count : 0); i++) {
        buckets[i] = duo_log_position(buckets[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        lines[i] = map.curve[buckets[i] >> DUO_CELL_BITS];
    }
    for (size_t i = 0; i < count; i++) {
        buckets[i] = duo_curved_bucket(lines[i], buckets[i]);
    }
}

INLINE void decode_as(key_order order, duo_order from, size_t count, char *restrict keys,
                      size_t size, bool is_float) {
    const uint32_t *restrict const tags = from.tags;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const word code = sizeof(word) == sizeof *tags
                              ? tags[i]
                              : ((const word *)from.codes)[tags[i] & from.spot_mask];
        duo_store(keys + i * size, size, from_ordered_key(code, order, is_float));
    }
}

static void decode(const duo_format *format, duo_order order, size_t first, size_t count,
                   char *keys) {
    order.tags += first;
    if (format->is_float) {
        decode_as(format->order, order, count, keys, sizeof(word), true);
    } else if (format->key_size == sizeof(word)) {
        decode_as(format->order, order, count, keys, sizeof(word), false);
    } else if (format->key_size == 2) {
        decode_as(format->order, order, count, keys, 2, false);
    } else {
        decode_as(format->order, order, count, keys, 1, false);
    }
}

#endif

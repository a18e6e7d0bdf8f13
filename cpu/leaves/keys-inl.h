/* The leaves that map between keys and radix keys. The includer first defines `word`. */
#ifndef DUOSORT_RADIX_KEYS_H
#define DUOSORT_RADIX_KEYS_H

#include "cpu/leaves/leaves.h"
#include "cpu/simd/vector.h"
#include "kernels/common/order.h"
#include "lib/core/base.h"

typedef struct {
    word lowest;
    word highest;
    bool are_ordered_keys; /* every radix key is its key's ordered key too */
} measured_keys;

INLINE measured_keys convert_as(key_order order, const char *restrict keys, size_t count,
                                word *restrict radix_keys, size_t stride, size_t size,
                                bool is_float) {
    word lowest = ~(word)0;
    word highest = 0;
    word lost = 0;
    for (size_t i = 0; i < count; i++) {
        const word bits = (word)duo_load(keys + i * stride, size);
        const word radix_key = to_radix_key(bits, order, is_float);
        radix_keys[i] = radix_key;
        lowest = radix_key < lowest ? radix_key : lowest;
        highest = radix_key > highest ? radix_key : highest;
        lost |= radix_key ^ to_ordered_key(bits, order, is_float);
    }
    return (measured_keys){lowest, highest, lost == 0};
}

INLINE measured_keys convert_words(const duo_format *format, const char *keys, size_t count,
                                   word *radix_keys, size_t stride) {
    return format->is_float
               ? convert_as(format->order, keys, count, radix_keys, stride, sizeof(word), true)
               : convert_as(format->order, keys, count, radix_keys, stride, sizeof(word), false);
}

/* The usual sizes of an element get loops of their own, which vectorize. */
INLINE measured_keys convert_by_size(const duo_element *element, const char *elements, size_t count,
                                     word *radix_keys) {
    const duo_format *format = element->format;
    const char *keys = elements + element->key_offset;
    const size_t stride = element->size;
    if (format->key_size == sizeof(word)) {
        return stride == sizeof(word) ? convert_words(format, keys, count, radix_keys, sizeof(word))
               : stride == 2 * sizeof(word)
                   ? convert_words(format, keys, count, radix_keys, 2 * sizeof(word))
                   : convert_words(format, keys, count, radix_keys, stride);
    }
    if (format->key_size == 2) {
        return stride == 2 ? convert_as(format->order, keys, count, radix_keys, 2, 2, false)
                           : convert_as(format->order, keys, count, radix_keys, stride, 2, false);
    }
    return convert_as(format->order, keys, count, radix_keys, stride, 1, false);
}

static measured_keys convert_and_measure(const duo_element *element, const duo_block *first,
                                         const duo_block *end, word *radix_keys) {
    measured_keys all = {~(word)0, 0, true};
    for (const duo_block *block = first; block < end; block++) {
        duo_prefetch_ahead(block, end);
        const size_t count = block[1].position - block->position;
        const measured_keys some = convert_by_size(element, block->elements, count, radix_keys);
        all.lowest = some.lowest < all.lowest ? some.lowest : all.lowest;
        all.highest = some.highest > all.highest ? some.highest : all.highest;
        all.are_ordered_keys &= some.are_ordered_keys;
        radix_keys += count;
    }
    return all;
}

/* Faster, as the measuring drops out. */
static void convert_keys(const duo_element *element, const char *elements, size_t count,
                         word *radix_keys) {
    convert_by_size(element, elements, count, radix_keys);
}

static void wide_radix_keys(const duo_element *element, const char *elements, size_t count,
                            uint64_t *wide) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    for (size_t i = 0; i < count; i++) {
        wide[i] = radix_keys[i];
    }
}

static duo_key_range range_of(const word *radix_keys, size_t count) {
    word lowest = radix_keys[0];
    word highest = radix_keys[0];
    word descents = 0;
    for (size_t i = 1; i < count; i++) {
        lowest = radix_keys[i] < lowest ? radix_keys[i] : lowest;
        highest = radix_keys[i] > highest ? radix_keys[i] : highest;
        descents += radix_keys[i] < radix_keys[i - 1];
    }
    return (duo_key_range){lowest, highest, descents == 0};
}

static duo_key_range scan_range(const duo_element *element, const char *elements, size_t count) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    return range_of(radix_keys, count);
}

INLINE uint32_t position_of(const duo_bucket_map *map, word radix_key) {
    const word raised = radix_key > (word)map->lowest ? radix_key : (word)map->lowest;
    const word offset =
        (raised < (word)map->highest ? raised : (word)map->highest) - (word)map->lowest;
    return (uint32_t)(offset >> map->down) << map->up;
}

static void classify(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *shared_map, uint32_t *restrict buckets) {
    const duo_bucket_map map = *shared_map;
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    if (!map.curve) {
        for (size_t i = 0; i < count; i++) {
            buckets[i] = duo_straight_bucket(&map, position_of(&map, radix_keys[i]));
        }
        return;
    }
    _Alignas(64) duo_curve_interval intervals[DUO_BATCH];
    for (size_t i = 0; i < count; i++) {
        buckets[i] = position_of(&map, radix_keys[i]);
    }
    for (size_t i = 0; i < (map.logarithmic ? count : 0); i++) {
        buckets[i] = duo_log_position(buckets[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        intervals[i] = map.curve[buckets[i] >> DUO_INTERVAL_BITS];
    }
    for (size_t i = 0; i < count; i++) {
        buckets[i] = duo_curved_bucket(intervals[i], buckets[i]);
    }
}

INLINE void decode_as(key_order order, duo_order from, size_t count, char *restrict keys,
                      size_t size, bool is_float) {
    const uint32_t *restrict const packed_keys = from.packed_keys;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const word ordered_key =
            sizeof(word) == sizeof *packed_keys
                ? packed_keys[i]
                : ((const word *)from.ordered_keys)[packed_keys[i] & from.local_index_mask];
        duo_store(keys + i * size, size, from_ordered_key(ordered_key, order, is_float));
    }
}

static void decode(const duo_format *format, duo_order order, size_t first, size_t count,
                   char *keys) {
    order.packed_keys += first;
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

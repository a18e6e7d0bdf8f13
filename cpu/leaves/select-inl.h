/* The leaves that compare a batch with given radix keys: for a selection, and to find groups. */
#ifndef DUOSORT_SELECT_INL_H
#define DUOSORT_SELECT_INL_H

#include "cpu/leaves/keys-inl.h"

static void count_up_to(const duo_element *element, const char *elements, size_t count,
                        const uint64_t *limits, size_t limit_count, uint32_t *counts) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    for (size_t l = 0; l < limit_count; l++) {
        const word limit = limits[l] < ~(word)0 ? (word)limits[l] : ~(word)0;
        word above = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            above += radix_keys[i] > limit;
        }
        counts[l] = (uint32_t)(count - above);
    }
}

/* Lists the positions of the first `count` of a whole batch's words that are below the pivot. */
INLINE size_t list_below(word *words, size_t count, word pivot, uint32_t *positions) {
    word listed[DUO_BATCH + LANES];
    size_t length = 0;
    for (size_t i = count; i % LANES != 0; i++) {
        words[i] = pivot;
    }
    word *const to = sizeof(word) == sizeof *positions ? (word *)(void *)positions : listed;
#pragma GCC unroll 2
    for (size_t done = 0; done < count; done += LANES) {
        word unused[LANES];
        length += partition_vector(lane_numbers() + (word)done, load_vector(words + done),
                                   splat(pivot), to + length, unused);
    }
    for (size_t i = 0; to == listed && i < length; i++) {
        positions[i] = (uint32_t)listed[i];
    }
    return length;
}

static size_t find_within(const duo_element *element, const char *elements, size_t count,
                          uint64_t lowest, uint64_t highest, uint32_t *positions) {
    _Alignas(64) word outside[DUO_BATCH];
    if (lowest > ~(word)0) {
        return 0;
    }
    const word span = (highest < ~(word)0 ? (word)highest : ~(word)0) - (word)lowest;
    convert_keys(element, elements, count, outside);
    for (size_t i = 0; i < count; i++) {
        outside[i] = outside[i] - (word)lowest > span;
    }
    return list_below(outside, count, 1, positions);
}

static size_t find_changes(const duo_element *element, const char *elements, size_t count,
                           uint32_t *positions) {
    _Alignas(64) word radix_keys[DUO_BATCH + 1];
    _Alignas(64) word same[DUO_BATCH];
    convert_keys(element, elements, count + 1, radix_keys);
    for (size_t i = 0; i < count; i++) {
        same[i] = radix_keys[i] == radix_keys[i + 1];
    }
    return list_below(same, count, 1, positions);
}

#endif

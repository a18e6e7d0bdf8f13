/* A vector quicksort of 32-bit words: slower than the bins, but indifferent to how the words are
 * spread. It need not be stable, as words that tie are interchangeable. */
#ifndef DUOSORT_QUICKSORT_H
#define DUOSORT_QUICKSORT_H

#include "cpu/leaves/network-inl.h"

enum { SAMPLED_LEVELS = 20 }; /* then pivots halve the range, which ends within 32 levels */

INLINE uint32_t median_of_three(uint32_t a, uint32_t b, uint32_t c) {
    const uint32_t low = a < b ? a : b;
    const uint32_t high = a < b ? b : a;
    const uint32_t capped = c < high ? c : high;
    return capped < low ? low : capped;
}

INLINE uint32_t sampled_pivot(const uint32_t *words, size_t count) {
    const size_t step = count / 9;
    uint32_t medians[3];
    UNROLLED for (size_t i = 0; i < 3; i++) {
        const uint32_t *three = words + step / 2 + i * step;
        medians[i] = median_of_three(three[0], three[3 * step], three[6 * step]);
    }
    return median_of_three(medians[0], medians[1], medians[2]);
}

static uint32_t middle_of_range(const uint32_t *words, size_t count) {
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = words[i] < lowest ? words[i] : lowest;
        highest = words[i] > highest ? words[i] : highest;
    }
    return highest - (highest - lowest) / 2;
}

/* Fills `to` from both ends, and returns how many words are below the pivot. Each vector is stored
 * at both ends. The gap stays a whole number of vectors, so the stores meet only in the last. */
static size_t partition(const uint32_t *from, size_t count, uint32_t pivot, uint32_t *to) {
    size_t low = 0;
    size_t left = count;
    for (; left % LANES != 0; left--, from++) {
        to[low] = to[low + left - 1] = *from;
        low += *from < pivot;
    }
#pragma GCC unroll 2
    for (; left > 0; left -= LANES, from += LANES) {
        vector words = load_vector(from);
        const size_t below = separate(&words, splat(pivot));
        store_vector(to + low, words);
        store_vector(to + low + left - LANES, words);
        low += below;
    }
    return low;
}

/* Sorts into `to`, and destroys the other two. All three need NETWORK_WORDS of room behind them. */
/* NOLINTNEXTLINE(misc-no-recursion): at most SAMPLED_LEVELS + 33 deep */
static void quicksort(uint32_t *words, uint32_t *spare, size_t count, uint32_t *to,
                      unsigned level) {
    for (; count > NETWORK_WORDS; level++) {
        const uint32_t pivot =
            level < SAMPLED_LEVELS ? sampled_pivot(words, count) : middle_of_range(words, count);
        size_t low = partition(words, count, pivot, spare);
        if (low > 0) {
            quicksort(spare, words, low, to, level + 1);
        } else { /* the pivot is the least word: set its copies aside */
            low = pivot == UINT32_MAX ? count : partition(words, count, pivot + 1, spare);
            memcpy(to, spare, low * sizeof *to);
        }
        uint32_t *const rest = spare + low;
        spare = words + low;
        words = rest;
        to += low;
        count -= low;
    }
    sort_by_network(words, count, to);
}

#endif

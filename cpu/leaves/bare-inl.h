/* Sorts keys that are all there is to their elements, as words: by a histogram, in bins or by
 * quicksort, as their spread suggests. */
#ifndef DUOSORT_BARE_INL_H
#define DUOSORT_BARE_INL_H

#include "cpu/leaves/bins-inl.h"
#include "cpu/leaves/keys-inl.h"

enum {
    LEAST_FOR_BINS = 6 * NETWORK_WORDS, /* fewer take too few partitions to lose */
    EVENNESS_SAMPLE = 64,
    MOST_IN_AN_EIGHTH = 19 /* of that sample, where even keys have 8 */
};

extern const duo_word_sorter ISA_NAME(duo_words_32);

INLINE size_t array_size(size_t count, size_t size) {
    return duo_round_up(count * size, 64) + DUO_WORD_SLACK;
}

/* Counting wins where most values of the range occur several times. */
INLINE bool is_dense(duo_key_range range, size_t count) {
    return count > NETWORK_WORDS && count <= DUO_MOST_FOR_BINS &&
           range.highest - range.lowest < count / 2;
}

static bool looks_even(const void *words, size_t count, word lowest, word highest) {
    const unsigned shift = duo_bit_width((highest - lowest) >> 10);
    const uint32_t factor = (8U << 20) / ((uint32_t)((highest - lowest) >> shift) + 1);
    uint64_t eighths = 0; /* a byte for each */
    for (size_t i = 0; i < EVENNESS_SAMPLE; i++) {
        const word offset = word_at(words, i * count / EVENNESS_SAMPLE) - lowest;
        eighths += UINT64_C(1) << ((uint32_t)(offset >> shift) * factor >> 20) * 8;
    }
    const uint64_t each = UINT64_MAX / UINT8_MAX;
    return ((eighths + (127 - MOST_IN_AN_EIGHTH) * each) & 128 * each) == 0;
}

static bool suits_bins(const word *words, size_t count, duo_key_range range,
                       duo_leaf_hints *hints) {
    if (count < LEAST_FOR_BINS || count > DUO_MOST_FOR_BINS) {
        return false;
    }
    if (hints->skips > 0) {
        hints->skips--;
        return false;
    }
    return hints->spread == DUO_EVEN ||
           looks_even(words, count, (word)range.lowest, (word)range.highest);
}

static void sort_by_histogram(const duo_word_sort *sort) {
    const word *const words = sort->words;
    const word lowest = (word)sort->lowest;
    const size_t values = (size_t)(sort->highest - lowest) + 1;
    uint32_t *const counts = memset(sort->spare, 0, values * sizeof *counts);
#pragma GCC unroll 4
    for (size_t i = 0, count = sort->count; i < count; i++) {
        counts[words[i] - lowest]++;
    }
    word_sink sink = sink_at(sort, 0);
    for (size_t value = 0; value < values; value++) {
        write_copies(&sink, lowest + (word)value, counts[value]);
    }
}

/* Sorts the ordered keys at the start of the bucket's workspace, and writes their keys. */
static void sort_ordered_keys(const duo_bucket *bucket, size_t count, duo_key_range range,
                              char *sorted) {
    const duo_format *format = bucket->element->format;
    word *const words = (word *)bucket->workspace;
    /* Narrow keys are sorted as words, in room that the leaf for any element would need. */
    const bool narrow = format->key_size < sizeof(word);
    char *const spare = bucket->workspace + array_size(count, sizeof(word));
    const duo_word_sort sort = {words,
                                count,
                                range.lowest,
                                range.highest,
                                narrow ? spare + duo_spare_words(count, sizeof(word)) : sorted,
                                (word)format->order.flip ^ (format->is_float ? WORD_SIGN : 0),
                                format->is_float,
                                spare,
                                bucket->hints};
    if (is_dense(range, count)) {
        sort_by_histogram(&sort);
    } else if (!suits_bins(words, count, range, bucket->hints) || !sort_by_bins(&sort, NULL)) {
        quicksort(&sort);
    }
    const key_order flipped = {0};
    if (narrow && format->key_size == 2) {
        restore_as(flipped, sort.to, count, sorted, 2, false);
    } else if (narrow) {
        restore_as(flipped, sort.to, count, sorted, 1, false);
    }
}

static bool sort_bare(const duo_bucket *bucket, char *sorted) {
    /* With few 64-bit lanes, packed keys of 32 bits are faster unless they often tie. */
    if (sizeof(word) == 8 && LANES < 8 && bucket->hints->spread != DUO_UNEVEN) {
        return false;
    }
    const duo_key_range range = convert_and_measure(bucket->element, bucket->elements,
                                                    bucket->count, (word *)bucket->workspace);
    if (range.reversible) {
        sort_ordered_keys(bucket, bucket->count, range, sorted);
    }
    return range.reversible;
}

#endif

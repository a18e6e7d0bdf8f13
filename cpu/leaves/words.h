/* Sorts of plain unsigned *words* within the cache, which every leaf ends in. They need not be
 * stable, as words that tie are interchangeable. */
#ifndef DUOSORT_WORDS_H
#define DUOSORT_WORDS_H

#include "cpu/leaves/elements.h"
#include "lib/core/base.h"

enum {
    DUO_WORD_SLACK = 256, /* bytes past an array of words that vector stores may run into */
    DUO_BIN_DEPTH = 16,
    DUO_BIN_LOAD = 8,              /* on average, at which one bin in 270 overflows */
    DUO_MOST_FOR_BINS = 128 * 1024 /* so that a bin's number is worked out in 32 bits */
};

/* What the map that made a bucket, or an earlier bucket, says about its keys. */
typedef enum { DUO_UNKNOWN, DUO_EVEN, DUO_UNEVEN } duo_spread;

/* What a thread carries from one bucket to the next. */
typedef struct {
    duo_upcoming upcoming;
    size_t prefetch_size; /* of what is upcoming, for each 32 to 64 words that are binned */
    duo_spread spread;
    unsigned skips; /* of the bins, which overflowed in a recent bucket */
} duo_leaf_hints;

typedef struct {
    void *words; /* destroyed, with DUO_WORD_SLACK */
    size_t count;
    uint64_t lowest; /* bounds on the words */
    uint64_t highest;
    void *to;      /* exactly `count` words, at any alignment */
    uint64_t flip; /* the bits to invert on the way there */
    bool floats;   /* and then the magnitudes of those that have become negative */
    void *spare;   /* duo_spare_words bytes, or for a quicksort as many as the words have */
    duo_leaf_hints *hints;
} duo_word_sort;

typedef struct {
    /* For words that fill 16 vectors at most. */
    void (*sort_by_network)(const void *words, size_t count, void *to);

    void (*quicksort)(const duo_word_sort *sort);

    /* `bins` has a number below count / DUO_BIN_LOAD for each word, which orders before the word
     * does. If it is NULL, the words' range is cut evenly. Where too many bins overflow it returns
     * false, and the words are intact. */
    bool (*sort_by_bins)(const duo_word_sort *sort, const uint32_t *bins);
} duo_word_sorter;

/* An odd number of cache lines to a row of bins, so that the rows fall into different sets. */
INLINE size_t duo_bin_stride(size_t count) { return ((count / DUO_BIN_LOAD / 16 + 1) | 1) * 16; }

/* With more words than this in overflowed bins, a quicksort is faster. */
INLINE size_t duo_most_spills(size_t count) { return count / 8; }

INLINE size_t duo_spare_words(size_t count, size_t word_size) {
    const size_t bins = (DUO_BIN_DEPTH + 1) * duo_bin_stride(count);
    const size_t spills = 2 * (duo_most_spills(count) + DUO_BATCH);
    return duo_round_up((bins + spills) * word_size + count / 2, 64) + 2 * (size_t)DUO_WORD_SLACK;
}

#endif

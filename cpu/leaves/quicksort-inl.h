/* A vector quicksort of words: slower than the bins, but indifferent to how the words are spread.
 */
#ifndef DUOSORT_QUICKSORT_INL_H
#define DUOSORT_QUICKSORT_INL_H

#include "cpu/leaves/network-inl.h"
#include "cpu/leaves/words.h"

enum {
    /* Past this depth each pivot halves the range, which ends the sort whatever the words are. */
    SAMPLED_LEVELS = 32,
    /* A better pivot repays its sample once a pass takes far longer than a small network. */
    LARGE_SAMPLE = 32,
    LEAST_FOR_LARGE_SAMPLE = 16 * NETWORK_WORDS,
    VECTORS_PER_CHECK = 32 /* for a difference, as a check takes as long as reading several */
};

/* Words that are still to be sorted, and bounds on them. */
typedef struct {
    word *words;
    size_t count;
    word lowest;
    word highest;
} unsorted;

/* Where sorted words go, in order. */
typedef struct {
    char *next;
    conversion by;
    duo_upcoming *upcoming;
} word_sink;

INLINE word_sink sink_at(const duo_word_sort *sort, size_t position) {
    return (word_sink){(char *)sort->to + position * sizeof(word),
                       {(word)sort->flip, sort->floats},
                       &sort->hints->upcoming};
}

INLINE word median_of_three(word a, word b, word c) {
    const word low = a < b ? a : b;
    const word high = a < b ? b : a;
    const word capped = c < high ? c : high;
    return capped < low ? low : capped;
}

INLINE word word_at(const void *words, size_t i) {
    return (word)duo_load((const char *)words + i * sizeof(word), sizeof(word));
}

INLINE word median_of_nine(const void *words, size_t count) {
    const size_t step = count / 9;
    word medians[3];
    UNROLLED for (size_t i = 0; i < 3; i++) {
        const size_t first = step / 2 + i * step;
        medians[i] = median_of_three(word_at(words, first), word_at(words, first + 3 * step),
                                     word_at(words, first + 6 * step));
    }
    return median_of_three(medians[0], medians[1], medians[2]);
}

static word median_of_sample(const void *words, size_t count) {
    word sample[LARGE_SAMPLE];
    for (size_t i = 0; i < LARGE_SAMPLE; i++) {
        sample[i] = word_at(words, (2 * i + 1) * (count / LARGE_SAMPLE / 2));
    }
    sort_by_network(sample, LARGE_SAMPLE, sample, plain_words, plain_words);
    return sample[LARGE_SAMPLE / 2];
}

/* It lies above the lower bound, which sets the copies of a frequent word apart in two passes. */
INLINE word choose_pivot(const void *words, size_t count, word lowest, word highest,
                         unsigned level) {
    const word pivot = level >= SAMPLED_LEVELS          ? highest - (highest - lowest) / 2
                       : count < LEAST_FOR_LARGE_SAMPLE ? median_of_nine(words, count)
                                                        : median_of_sample(words, count);
    return pivot + (pivot == lowest);
}

/* For a vector of words or more. It is soon done with any that differ. */
INLINE bool are_all_equal(const char *words, size_t count) {
    const word first = word_at(words, 0);
    if (((first ^ word_at(words, count / 2)) | (first ^ word_at(words, count - 1))) != 0) {
        return false;
    }
    const char *const last = words + (count - LANES) * sizeof(word);
    vector differing = load_vector(last) ^ first;
    for (size_t step = 1; words < last; words += sizeof(vector), step++) {
        differing |= load_vector(words) ^ first;
        if (step % VECTORS_PER_CHECK == 0 && any_bits(differing) != 0) {
            return false;
        }
    }
    return any_bits(differing) == 0;
}

/* Keeps the words below the pivot at the start of `words`, and counts them. The others go to
 * `highs`. */
INLINE size_t partition(word *words, size_t count, word pivot, word *highs) {
    size_t low = 0;
    size_t done = 0;
#pragma GCC unroll 2
    for (; done + LANES < count; done += LANES) {
        const vector next = load_vector(words + done);
        low += partition_vector(next, next, splat(pivot), words + low, highs + done - low);
    }
    const vector last = load_vector(words + done) | lanes_from((ptrdiff_t)(count - done));
    return low + partition_vector(last, last, splat(pivot), words + low, highs + done - low);
}

INLINE void write_copies(word_sink *sink, word value, size_t count) {
    vector keys = splat(value);
    convert_rows(&keys, 1, sink->by.floats, sink->by.flip);
    size_t done = 0;
    for (; done + LANES < count; done += LANES) {
        store_vector(sink->next + done * sizeof(word), keys);
    }
    store_first(sink->next + done * sizeof(word), (ptrdiff_t)(count - done), keys);
    sink->next += count * sizeof(word);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most SAMPLED_LEVELS deep, and one more for each bit */
static void sort_into(word_sink *sink, unsorted all, word *spare, unsigned level) {
    for (; all.count > NETWORK_WORDS && all.lowest < all.highest; level++) {
        if (are_all_equal((char *)all.words, all.count)) {
            all.lowest = all.highest = all.words[0];
            break;
        }
        const word pivot = choose_pivot(all.words, all.count, all.lowest, all.highest, level);
        const size_t low = partition(all.words, all.count, pivot, spare);
        const size_t high = all.count - low;
        sort_into(sink, (unsorted){all.words, low, all.lowest, pivot - 1}, spare + high, level + 1);
        word *const emptied = all.words;
        all = (unsorted){spare, high, pivot, all.highest};
        spare = emptied;
    }
    if (all.lowest == all.highest) {
        write_copies(sink, all.lowest, all.count);
    } else if (all.count > 0) {
        duo_prefetch_upcoming(sink->upcoming, sizeof(word) * NETWORK_WORDS);
        sort_by_network(all.words, all.count, sink->next, plain_words, sink->by);
        sink->next += all.count * sizeof(word);
    }
}

static void quicksort(const duo_word_sort *sort) {
    word_sink sink = sink_at(sort, 0);
    sort_into(&sink, (unsorted){sort->words, sort->count, (word)sort->lowest, (word)sort->highest},
              sort->spare, 0);
}

#endif

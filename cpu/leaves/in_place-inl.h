/* Sorts bare keys of any number where they lie. A vector quicksort cuts them into buckets that fit
 * the cache, and the usual leaf sorts those. */
#ifndef DUOSORT_IN_PLACE_INL_H
#define DUOSORT_IN_PLACE_INL_H

#include "cpu/leaves/bare-inl.h"

enum {
    /* Vectors that are read from one end at a time. Which end is next cannot be predicted. */
    READ_VECTORS = 8,
    READ_WORDS = READ_VECTORS * LANES,
    READS_AHEAD = 4,     /* that are being prefetched */
    MOST_IN_CACHE = 8192 /* from 4096 to 16384 the speed is about the same */
};

/* The words from `low` to `high` are not written yet. */
typedef struct {
    char *low;
    char *high;
} gap;

/* Stores the vector at both ends of the gap, where the lanes that do not belong are overwritten
 * later. */
INLINE void write_both_ends(gap *unwritten, vector words, word pivot) {
    const size_t low = separate(&words, splat(pivot)) * sizeof(word);
    store_vector(unwritten->low, words);
    store_vector(unwritten->high - sizeof words, words);
    unwritten->low += low;
    unwritten->high -= sizeof words - low;
}

/* Returns how many words are below the pivot. The words at both ends are held back to open a gap at
 * each, and the next are read from the end whose gap is narrower. */
__attribute__((noinline)) static size_t partition_in_place(char *words, size_t count,
                                                           uint64_t wide_pivot) {
    const word pivot = (word)wide_pivot;
    enum { READ_SIZE = READ_WORDS * sizeof(word) };
    _Alignas(64) word held[3 * READ_WORDS];
    const size_t held_count = 2 * (size_t)READ_WORDS + count % READ_WORDS;
    gap unwritten = {words, words + count * sizeof(word)};
    gap unread = {words + READ_SIZE, unwritten.high - (held_count - READ_WORDS) * sizeof(word)};
    memcpy(held, words, READ_SIZE);
    memcpy(held + READ_WORDS, unread.high, (held_count - READ_WORDS) * sizeof(word));
    while (unread.low < unread.high) {
        const bool from_low = unread.low - unwritten.low < READ_SIZE;
        const char *const next = from_low ? unread.low : unread.high - READ_SIZE;
        unread.low += from_low ? READ_SIZE : 0;
        unread.high -= from_low ? 0 : READ_SIZE;
        vector read[READ_VECTORS];
        UNROLLED for (size_t v = 0; v < READ_VECTORS; v++) {
            read[v] = load_vector(next + v * sizeof(vector));
        }
        duo_prefetch(next, (from_low ? 1 : SIZE_MAX) * READS_AHEAD * READ_SIZE, READ_SIZE);
        UNROLLED for (size_t v = 0; v < READ_VECTORS; v++) {
            write_both_ends(&unwritten, read[v], pivot);
        }
    }
    size_t done = 0;
    for (; done < count % LANES; done++) {
        const bool is_low = held[done] < pivot;
        unwritten.high -= is_low ? 0 : sizeof(word);
        memcpy(is_low ? unwritten.low : unwritten.high, &held[done], sizeof(word));
        unwritten.low += is_low ? sizeof(word) : 0;
    }
    for (; done < held_count; done += LANES) {
        write_both_ends(&unwritten, load_vector(held + done), pivot);
    }
    return (size_t)(unwritten.low - words) / sizeof(word);
}

/* Ordered keys in the caller's array, which need not be aligned. */
typedef struct {
    char *words;
    size_t count;
    word lowest;
    word highest;
} unsorted_span;

/* NOLINTNEXTLINE(misc-no-recursion): at most SAMPLED_LEVELS deep, and one more for each bit */
static void sort_span(const duo_bucket *whole, unsorted_span all, unsigned level) {
    for (; all.count > MOST_IN_CACHE && all.lowest < all.highest; level++) {
        if (are_all_equal(all.words, all.count)) {
            all.lowest = all.highest;
            break;
        }
        const word pivot = choose_pivot(all.words, all.count, all.lowest, all.highest, level);
        const size_t low = partition_in_place(all.words, all.count, pivot);
        sort_span(whole, (unsorted_span){all.words, low, all.lowest, pivot - 1}, level + 1);
        all = (unsorted_span){all.words + low * sizeof(word), all.count - low, pivot, all.highest};
    }
    const duo_format *format = whole->element->format;
    if (all.lowest >= all.highest) { /* one value, or none */
        restore_keys(format, all.words, all.count);
    } else if (all.count > 0) {
        const duo_key_range range =
            convert_as((key_order){.compared = UINT64_MAX}, all.words, all.count,
                       (word *)whole->workspace, sizeof(word), sizeof(word), false);
        sort_ordered_keys(whole, all.count, range, all.words);
    }
}

static duo_key_range to_words(const duo_element *element, const char *keys, size_t count,
                              char *words) {
    const duo_format *format = element->format;
    if (keys == words && !format->is_float && format->order.flip == 0 &&
        format->radix_bits == WORD_BITS) {
        return (duo_key_range){0, ~(word)0, .reversible = true};
    }
    duo_key_range range = duo_no_keys;
    for (size_t done = 0; done < count; done += DUO_BATCH) {
        _Alignas(64) word batch[DUO_BATCH];
        const size_t some = duo_min(count - done, DUO_BATCH);
        duo_prefetch(keys, (done + 4 * (size_t)DUO_BATCH) * sizeof(word), sizeof batch);
        range = duo_join_ranges(
            range, convert_and_measure(element, keys + done * sizeof(word), some, batch));
        if (!range.reversible) {
            restore_keys(format, words, done);
            break;
        }
        memcpy(words + done * sizeof(word), batch, some * sizeof(word));
    }
    return range;
}

static void sort_words(const duo_bucket *bucket, char *words, uint64_t lowest, uint64_t highest) {
    sort_span(bucket, (unsorted_span){words, bucket->count, (word)lowest, (word)highest}, 0);
}

#endif

/* The leaf that orders a bucket within the cache: it picks a method, and settles the ranks that
 * tags could not tell apart. The includer first defines `word`, and `real` as the float of that
 * size. */
#ifndef DUOSORT_BUCKET_H
#define DUOSORT_BUCKET_H

#include "cpu/leaves/bins-inl.h"
#include "cpu/leaves/keys-inl.h"

enum {
    LEAST_FOR_SLOTS = 2 * NETWORK_WORDS,
    INSERTION_LIMIT = 8,
    TIE_SCAN = 4 * LANES /* tags that are checked for ties at a time */
};

/* For ranks that span less than half their number. */
static void sort_by_counting(const workbench *bench) {
    const word *restrict const ranks = bench->ranks;
    uint32_t *restrict const starts = bench->cells;
    uint32_t *restrict const sorted = bench->sorted;
    const word lowest = bench->lowest;
    const size_t count = bench->count;
    memset(starts, 0, ((size_t)bench->spread + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[ranks[i] - lowest]++;
    }
    for (uint32_t offset = 0, start = 0; offset <= bench->spread; offset++) {
        const uint32_t end = start + starts[offset];
        starts[offset] = start;
        for (; bench->spot_bits == 0 && start < end; start += LANES) {
            store_vector(sorted + start, splat((uint32_t)lowest + offset));
        }
        start = end;
    }
    for (uint32_t spot = 0; bench->spot_bits > 0 && spot < count; spot++) {
        sorted[starts[ranks[spot] - lowest]++] = spot;
    }
}

/* The low bits of a rank that a tag has no room for. */
INLINE unsigned bits_dropped(const workbench *bench, word spread) {
    return duo_bit_width(spread >> (32 - bench->spot_bits));
}

/* A rank of a float is the code of a float that rises with it: the key, or its negative. */
INLINE real real_of(word rank) {
    const word bits = from_ordered_key(rank, (key_order){0}, true);
    real number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Floats that spread over zero waste a tag's bits on exponents that few of them have. Their values
 * make better tags, at this scale. It is 0 for others, and where the arithmetic could overflow. */
INLINE real value_scale(const workbench *bench) {
    const word moderate = WORD_SIGN / 4 * 3; /* the magnitude of 2^65, or of 2^513 */
    const word highest = bench->lowest + bench->spread;
    if (bench->lowest < WORD_SIGN - moderate || highest > WORD_SIGN + moderate ||
        bench->spread < WORD_SIGN / 2) {
        return 0;
    }
    return (real)(1U << (31 - bench->spot_bits)) * (real)1.99 /
           (real_of(highest) - real_of(bench->lowest) + (real)1e-20);
}

typedef struct {
    const word *ranks;
    word lowest;
    unsigned spot_bits;
    unsigned dropped;
    real scale; /* 0 for tags of rank bits */
} tagger;

INLINE tagger tagger_for(const workbench *bench, bool may_use_values) {
    return (tagger){bench->ranks, bench->lowest, bench->spot_bits,
                    bits_dropped(bench, bench->spread), may_use_values ? value_scale(bench) : 0};
}

INLINE bool tells_all_apart(tagger by) { return by.dropped == 0 && by.scale == 0; }

INLINE void make_tags(tagger by, size_t first, uint32_t count, uint32_t *restrict tags) {
    const word *const ranks = by.ranks + first;
    for (uint32_t i = 0; by.scale > 0 && i < count; i++) {
        const real offset = real_of(ranks[i]) - real_of(by.lowest);
        tags[first + i] =
            (uint32_t)(int32_t)(offset * by.scale) << by.spot_bits | ((uint32_t)first + i);
    }
    for (uint32_t i = 0; by.scale == 0 && i < count; i++) {
        const word offset = ranks[i] - by.lowest;
        tags[first + i] = (uint32_t)(offset >> by.dropped) << by.spot_bits | ((uint32_t)first + i);
    }
}

/* Returns whether the tags told all ranks apart. */
INLINE bool sort_by_comparing(const workbench *bench, bool is_float) {
    if (bench->spot_bits == 0) {
        quicksort((uint32_t *)bench->ranks, bench->spares[0], bench->count, bench->sorted, 0);
        return true;
    }
    const tagger by = tagger_for(bench, is_float && bench->count > INSERTION_LIMIT);
    make_tags(by, 0, (uint32_t)bench->count, bench->spares[1]);
    quicksort(bench->spares[1], bench->spares[0], bench->count, bench->sorted, 0);
    return tells_all_apart(by);
}

static void insertion_sort(const workbench *bench, uint32_t *tags, size_t count) {
    const uint32_t mask = spot_mask(bench);
    for (size_t next = 1; next < count; next++) {
        const uint32_t tag = tags[next];
        size_t place = next;
        for (; place > 0 && bench->ranks[tags[place - 1] & mask] > bench->ranks[tag & mask];
             place--) {
            tags[place] = tags[place - 1];
        }
        tags[place] = tag;
    }
}

/* Gives a run of tags the bits in which its own ranks differ, and sorts it again. Returns whether
 * that told all ranks apart. */
static bool sort_finer(const workbench *bench, uint32_t *restrict tags, size_t count) {
    const uint32_t mask = spot_mask(bench);
    const unsigned spot_bits = bench->spot_bits;
    word *restrict const ranks = (word *)bench->cells;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = bench->ranks[tags[i] & mask];
    }
    const duo_rank_range range = range_of(ranks, count);
    if (range.ascending) {
        return true;
    }
    const unsigned dropped = bits_dropped(bench, (word)(range.highest - range.lowest));
    for (size_t i = 0; i < count; i++) {
        tags[i] =
            (uint32_t)((ranks[i] - (word)range.lowest) >> dropped) << spot_bits | (tags[i] & mask);
    }
    sort_again(bench, tags, count);
    return dropped == 0;
}

/* The first tag from `first` on that ties with the next one, or at least count - 1. */
INLINE size_t find_tie(const uint32_t *tags, size_t first, size_t count, uint32_t mask) {
    for (; first + TIE_SCAN < count; first += TIE_SCAN) {
        uint32_t nearest = UINT32_MAX;
        for (size_t i = 0; i < TIE_SCAN; i++) {
            const uint32_t difference = tags[first + i] ^ tags[first + i + 1];
            nearest = difference < nearest ? difference : nearest;
        }
        if (nearest <= mask) {
            break;
        }
    }
    while (first + 1 < count && (tags[first] ^ tags[first + 1]) > mask) {
        first++;
    }
    return first;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level settles 15 bits or more */
static void settle_ties(const workbench *bench, uint32_t *tags, size_t count) {
    const uint32_t mask = spot_mask(bench);
    for (size_t begin = 0; (begin = find_tie(tags, begin, count, mask)) + 1 < count;) {
        size_t end = begin + 2;
        while (end < count && (tags[end] ^ tags[begin]) <= mask) {
            end++;
        }
        if (end - begin <= INSERTION_LIMIT) {
            insertion_sort(bench, tags + begin, end - begin);
        } else if (!sort_finer(bench, tags + begin, end - begin)) {
            settle_ties(bench, tags + begin, end - begin);
        }
        begin = end;
    }
}

static duo_order order_bucket(const duo_element *element, const duo_piece *first,
                              const duo_piece *end, char *memory, duo_upcoming *upcoming) {
    const size_t count = end->position - first->position;
    workbench bench;
    arrange_bench(count, memory, &bench);
    const ranked keys = rank_and_measure(element, first, end, bench.ranks);
    const bool codes = keys.are_codes && duo_is_bare(element);
    bench.lowest = keys.lowest;
    bench.spread = keys.highest - keys.lowest;
    bench.spot_bits =
        codes && sizeof(word) == sizeof(uint32_t) ? 0 : duo_bit_width((count - 1) | 1);
    bench.upcoming = upcoming;

    bool settled = true;
    if (count > NETWORK_WORDS && bench.spread < count / 2) {
        sort_by_counting(&bench);
    } else if (count >= LEAST_FOR_SLOTS && looks_even(&bench)) {
        settled = sort_by_slots(&bench);
    } else {
        settled = sort_by_comparing(&bench, element->format->is_float);
    }
    if (!settled) {
        settle_ties(&bench, bench.sorted, count);
    }
    return (duo_order){bench.sorted, spot_mask(&bench), codes ? bench.ranks : NULL};
}

#endif

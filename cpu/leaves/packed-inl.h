/* The leaf for elements of any size. It sorts a 32-bit *packed key* for each: some bits of the
 * radix key above the element's *local index* in the bucket. That makes any sort of words stable,
 * and as fast for wide elements as for narrow ones. Where the bits that fit tie, it looks at the
 * others. The includer first defines `word`, and `real` as the float of that size. */
#ifndef DUOSORT_PACKED_INL_H
#define DUOSORT_PACKED_INL_H

#include "cpu/leaves/bare-inl.h"

enum {
    PACKED_LANES = VECTOR_BYTES / sizeof(uint32_t),
    INSERTION_LIMIT = 8,        /* ties that an insertion sort settles faster than a network */
    TIE_SCAN = 4 * PACKED_LANES /* packed keys that are checked for ties at a time */
};

duo_offset_counter ISA_NAME(duo_count_offsets);
duo_number_placer ISA_NAME(duo_place_numbers);

typedef struct {
    size_t count;
    word *radix_keys;
    duo_key_range range;
    unsigned index_bits;
    uint32_t *packed;
    uint32_t *sorted;
    void *spare;
    duo_leaf_hints *hints;
} packed_sort;

/* It covers the leaves for bare keys too. */
static size_t workspace_size(size_t count) {
    return array_size(count, sizeof(word)) + 2 * array_size(count, sizeof(uint32_t)) +
           duo_spare_words(count, sizeof(word));
}

INLINE packed_sort arrange_packed_sort(const duo_bucket *bucket) {
    const size_t count = bucket->count;
    char *const packed = bucket->workspace + array_size(count, sizeof(word));
    char *const sorted = packed + array_size(count, sizeof(uint32_t));
    return (packed_sort){.count = count,
                         .radix_keys = (word *)bucket->workspace,
                         .index_bits = duo_bit_width((count - 1) | 1),
                         .packed = (uint32_t *)packed,
                         .sorted = (uint32_t *)sorted,
                         .spare = sorted + array_size(count, sizeof(uint32_t)),
                         .hints = bucket->hints};
}

INLINE uint32_t index_mask(const packed_sort *sort) { return (1U << sort->index_bits) - 1; }

/* The sort of the first `count` packed keys into `to`. */
INLINE duo_word_sort words_of(const packed_sort *sort, size_t count, uint32_t *to) {
    return (duo_word_sort){sort->packed, count,       0,          UINT32_MAX, to, 0,
                           false,        sort->spare, sort->hints};
}

/* ---- The first sort. Each method returns whether it told all radix keys apart. ---- */

static bool order_by_counting(const packed_sort *sort) {
    const word *restrict const radix_keys = sort->radix_keys;
    const word lowest = (word)sort->range.lowest;
    const size_t values = (size_t)(sort->range.highest - lowest) + 1;
    uint32_t *restrict const offsets = sort->packed;
    uint32_t *restrict const starts = memset(sort->spare, 0, values * sizeof *starts);
    for (size_t i = 0, count = sort->count; i < count; i++) {
        offsets[i] = (uint32_t)(radix_keys[i] - lowest);
    }
    for (size_t done = 0; done < sort->count; done += DUO_BATCH) {
        duo_prefetch_upcoming(&sort->hints->upcoming, 2 * (size_t)DUO_BLOCK_SIZE);
        ISA_NAME(duo_count_offsets)(offsets + done, duo_min(sort->count - done, DUO_BATCH), starts);
    }
    for (uint32_t value = 0, start = 0; value < values; value++) {
        const uint32_t end = start + starts[value];
        starts[value] = start;
        start = end;
    }
    for (size_t done = 0; done < sort->count; done += DUO_BATCH) {
        duo_prefetch_upcoming(&sort->hints->upcoming, 2 * (size_t)DUO_BLOCK_SIZE);
        ISA_NAME(duo_place_numbers)
        (offsets + done, duo_min(sort->count - done, DUO_BATCH), (uint32_t)done, starts,
         (char *)sort->sorted);
    }
    return true;
}

/* Scales each radix key to a bin's number above the bits that its packed key has room for. */
static bool order_by_bins(const packed_sort *sort, bool *told_apart) {
    const word lowest = (word)sort->range.lowest;
    const word spread = (word)sort->range.highest - lowest;
    const unsigned index_bits = sort->index_bits;
    const uint32_t scaled_range = (uint32_t)(sort->count / DUO_BIN_LOAD) << (32 - index_bits);
    /* A factor of 16 or more leaves few bins unused when it is rounded down. */
    const unsigned dropped = duo_bit_width(spread / (scaled_range / 16));
    const uint32_t factor = scaled_range / ((uint32_t)(spread >> dropped) + 1);

    const word *restrict const radix_keys = sort->radix_keys;
    uint32_t *restrict const packed = sort->packed;
    uint32_t *restrict const bins = sort->sorted; /* all read before the first word is written */
    for (uint32_t i = 0, count = (uint32_t)sort->count; i < count; i++) {
        const uint32_t scaled = (uint32_t)((radix_keys[i] - lowest) >> dropped) * factor;
        bins[i] = scaled >> (32 - index_bits);
        packed[i] = scaled << index_bits | i;
    }
    *told_apart = dropped == 0;
    const duo_word_sort words = words_of(sort, sort->count, sort->sorted);
    return ISA_NAME(duo_words_32).sort_by_bins(&words, sort->sorted);
}

/* The low bits of a radix key that a packed key has no room for. */
INLINE unsigned bits_dropped(const packed_sort *sort, duo_key_range range) {
    return duo_bit_width((range.highest - range.lowest) >> (32 - sort->index_bits));
}

/* `count` may be rounded up, which spares the loop a remainder. */
INLINE bool pack_high_bits(const packed_sort *sort, size_t count) {
    const word *restrict const radix_keys = sort->radix_keys;
    uint32_t *restrict const packed = sort->packed;
    const word lowest = (word)sort->range.lowest;
    const unsigned index_bits = sort->index_bits;
    const unsigned dropped = bits_dropped(sort, sort->range);
    for (uint32_t i = 0; i < (uint32_t)count; i++) {
        packed[i] = (uint32_t)((radix_keys[i] - lowest) >> dropped) << index_bits | i;
    }
    return dropped == 0;
}

/* A float's radix key is the ordered key of a float that rises with it: the key, or its negative.
 */
INLINE real real_of(word radix_key) {
    const word bits = from_ordered_key(radix_key, (key_order){0}, true);
    real number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Floats on both sides of zero waste their high bits on exponents that few of them have, so their
 * values make better packed keys. This declines others, and any that could overflow. */
INLINE bool pack_values(const packed_sort *sort) {
    const word moderate = WORD_SIGN / 4 * 3; /* the magnitude of 2^65, or of 2^513 */
    const word lowest = (word)sort->range.lowest;
    const word highest = (word)sort->range.highest;
    if (lowest < WORD_SIGN - moderate || highest > WORD_SIGN + moderate ||
        highest - lowest < WORD_SIGN / 2) {
        return false;
    }
    const word *restrict const radix_keys = sort->radix_keys;
    uint32_t *restrict const packed = sort->packed;
    const unsigned index_bits = sort->index_bits;
    const real scale = (real)(1U << (31 - index_bits)) * (real)1.99 /
                       (real_of(highest) - real_of(lowest) + (real)1e-20);
    for (uint32_t i = 0, count = (uint32_t)sort->count; i < count; i++) {
        const real offset = real_of(radix_keys[i]) - real_of(lowest);
        packed[i] = (uint32_t)(int32_t)(offset * scale) << index_bits | i;
    }
    return true;
}

static bool order_by_comparing(const packed_sort *sort, bool is_float) {
    const bool by_value = is_float && sort->count > DUO_MOST_FEW && pack_values(sort);
    const bool told_apart = !by_value && pack_high_bits(sort, sort->count);
    const duo_word_sort words = words_of(sort, sort->count, sort->sorted);
    ISA_NAME(duo_words_32).quicksort(&words);
    return told_apart;
}

/* ---- Ties ---- */

static void insertion_sort(const packed_sort *sort, uint32_t *run, size_t count) {
    const uint32_t mask = index_mask(sort);
    const word *const radix_keys = sort->radix_keys;
    for (size_t next = 1; next < count; next++) {
        const uint32_t moving = run[next];
        size_t place = next;
        for (; place > 0 && radix_keys[run[place - 1] & mask] > radix_keys[moving & mask];
             place--) {
            run[place] = run[place - 1];
        }
        run[place] = moving;
    }
}

/* Packs a run again with the bits in which its own radix keys differ, and sorts it. Returns whether
 * that told them all apart. */
static bool sort_finer(const packed_sort *sort, uint32_t *restrict run, size_t count) {
    const uint32_t mask = index_mask(sort);
    word *restrict const radix_keys = sort->spare;
    for (size_t i = 0; i < count; i++) {
        radix_keys[i] = sort->radix_keys[run[i] & mask];
    }
    word lowest = radix_keys[0];
    word highest = radix_keys[0];
    word falls = 0;
    for (size_t i = 1; i < count; i++) {
        lowest = radix_keys[i] < lowest ? radix_keys[i] : lowest;
        highest = radix_keys[i] > highest ? radix_keys[i] : highest;
        falls += radix_keys[i] < radix_keys[i - 1];
    }
    if (falls == 0) {
        return true;
    }
    const unsigned index_bits = sort->index_bits;
    const unsigned dropped = bits_dropped(sort, (duo_key_range){.lowest = lowest, highest});
    uint32_t *restrict const packed = sort->packed;
    for (size_t i = 0; i < count; i++) {
        packed[i] = (uint32_t)((radix_keys[i] - lowest) >> dropped) << index_bits | (run[i] & mask);
    }
    const duo_word_sort words = words_of(sort, count, run);
    ISA_NAME(duo_words_32).quicksort(&words);
    return dropped == 0;
}

/* The first packed key from `first` on that ties with the next one, or at least count - 1. */
INLINE size_t find_tie(const uint32_t *packed, size_t first, size_t count, uint32_t mask) {
    for (; first + TIE_SCAN < count; first += TIE_SCAN) {
        uint32_t nearest = UINT32_MAX;
        for (size_t i = 0; i < TIE_SCAN; i++) {
            const uint32_t difference = packed[first + i] ^ packed[first + i + 1];
            nearest = difference < nearest ? difference : nearest;
        }
        if (nearest <= mask) {
            break;
        }
    }
    while (first + 1 < count && (packed[first] ^ packed[first + 1]) > mask) {
        first++;
    }
    return first;
}

/* Returns how many packed keys tied.
 * NOLINTNEXTLINE(misc-no-recursion): each level settles 14 bits or more */
static size_t settle_ties(const packed_sort *sort, uint32_t *packed, size_t count) {
    const uint32_t mask = index_mask(sort);
    size_t tied = 0;
    for (size_t begin = 0; (begin = find_tie(packed, begin, count, mask)) + 1 < count;) {
        size_t end = begin + 2;
        while (end < count && (packed[end] ^ packed[begin]) <= mask) {
            end++;
        }
        if (end - begin <= INSERTION_LIMIT) {
            insertion_sort(sort, packed + begin, end - begin);
        } else if (!sort_finer(sort, packed + begin, end - begin)) {
            settle_ties(sort, packed + begin, end - begin);
        }
        tied += end - begin;
        begin = end;
    }
    return tied;
}

static duo_order order_bucket(const duo_bucket *bucket) {
    packed_sort sort = arrange_packed_sort(bucket);
    sort.range =
        convert_and_measure(bucket->element, bucket->elements, sort.count, sort.radix_keys);
    bool told_apart;
    if (is_dense(sort.range, sort.count)) {
        told_apart = order_by_counting(&sort);
    } else if (!suits_bins(sort.radix_keys, sort.count, sort.range, sort.hints) ||
               !order_by_bins(&sort, &told_apart)) {
        const duo_format *format = bucket->element->format;
        told_apart =
            order_by_comparing(&sort, format->is_float && format->key_size == sizeof(word));
    }
    /* Even keys seldom tie, so after so many ties the next buckets are not taken for even. */
    if (!told_apart && settle_ties(&sort, sort.sorted, sort.count) > sort.count / 2) {
        sort.hints->spread = DUO_UNEVEN;
    }
    return (duo_order){sort.sorted, index_mask(&sort)};
}

#endif

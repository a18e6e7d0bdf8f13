/* The leaf that orders a bucket within the cache: it picks a method, and settles the radix keys
 * that packed keys could not tell apart. The includer first defines `word`, and `real` as the float
 * of that size. */
#ifndef DUOSORT_BUCKET_H
#define DUOSORT_BUCKET_H

#include "cpu/leaves/bins-inl.h"
#include "cpu/leaves/keys-inl.h"

enum {
    LEAST_FOR_BINS = 2 * NETWORK_WORDS,
    INSERTION_LIMIT = 8,
    TIE_SCAN = 4 * LANES /* packed keys that are checked for ties at a time */
};

/* For radix keys that span less than half their number. */
static void sort_by_counting(const leaf_workspace *workspace) {
    const word *restrict const radix_keys = workspace->radix_keys;
    uint32_t *restrict const starts = workspace->entries;
    uint32_t *restrict const sorted = workspace->sorted;
    const word lowest = workspace->lowest;
    const size_t count = workspace->count;
    memset(starts, 0, ((size_t)workspace->spread + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[radix_keys[i] - lowest]++;
    }
    for (uint32_t offset = 0, start = 0; offset <= workspace->spread; offset++) {
        const uint32_t end = start + starts[offset];
        starts[offset] = start;
        for (; workspace->local_index_bits == 0 && start < end; start += LANES) {
            store_vector(sorted + start, splat((uint32_t)lowest + offset));
        }
        start = end;
    }
    for (uint32_t local_index = 0; workspace->local_index_bits > 0 && local_index < count;
         local_index++) {
        sorted[starts[radix_keys[local_index] - lowest]++] = local_index;
    }
}

/* The low bits of a radix key that a packed key has no room for. */
INLINE unsigned bits_dropped(const leaf_workspace *workspace, word spread) {
    return duo_bit_width(spread >> (32 - workspace->local_index_bits));
}

/* A radix key of a float is the ordered key of a float that rises with it: the key, or its
 * negative. */
INLINE real real_of(word radix_key) {
    const word bits = from_ordered_key(radix_key, (key_order){0}, true);
    real number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Floats that spread over zero waste a packed key's bits on exponents that few of them have. Their
 * values make better packed keys, at this scale. It is 0 for others, and where the arithmetic could
 * overflow. */
INLINE real value_scale(const leaf_workspace *workspace) {
    const word moderate = WORD_SIGN / 4 * 3; /* the magnitude of 2^65, or of 2^513 */
    const word highest = workspace->lowest + workspace->spread;
    if (workspace->lowest < WORD_SIGN - moderate || highest > WORD_SIGN + moderate ||
        workspace->spread < WORD_SIGN / 2) {
        return 0;
    }
    return (real)(1U << (31 - workspace->local_index_bits)) * (real)1.99 /
           (real_of(highest) - real_of(workspace->lowest) + (real)1e-20);
}

typedef struct {
    const word *radix_keys;
    word lowest;
    unsigned local_index_bits;
    unsigned dropped;
    real scale; /* 0 for packed keys of radix key bits */
} key_packer;

INLINE key_packer key_packer_for(const leaf_workspace *workspace, bool may_use_values) {
    return (key_packer){workspace->radix_keys, workspace->lowest, workspace->local_index_bits,
                        bits_dropped(workspace, workspace->spread),
                        may_use_values ? value_scale(workspace) : 0};
}

INLINE bool tells_all_apart(key_packer by) { return by.dropped == 0 && by.scale == 0; }

INLINE void make_packed_keys(key_packer by, size_t first, uint32_t count,
                             uint32_t *restrict packed_keys) {
    const word *const radix_keys = by.radix_keys + first;
    for (uint32_t i = 0; by.scale > 0 && i < count; i++) {
        const real offset = real_of(radix_keys[i]) - real_of(by.lowest);
        packed_keys[first + i] =
            (uint32_t)(int32_t)(offset * by.scale) << by.local_index_bits | ((uint32_t)first + i);
    }
    for (uint32_t i = 0; by.scale == 0 && i < count; i++) {
        const word offset = radix_keys[i] - by.lowest;
        packed_keys[first + i] =
            (uint32_t)(offset >> by.dropped) << by.local_index_bits | ((uint32_t)first + i);
    }
}

/* Returns whether the packed keys told all radix keys apart. */
INLINE bool sort_by_comparing(const leaf_workspace *workspace, bool is_float) {
    if (workspace->local_index_bits == 0) {
        quicksort((uint32_t *)workspace->radix_keys, workspace->spares[0], workspace->count,
                  workspace->sorted, 0);
        return true;
    }
    const key_packer by = key_packer_for(workspace, is_float && workspace->count > INSERTION_LIMIT);
    make_packed_keys(by, 0, (uint32_t)workspace->count, workspace->spares[1]);
    quicksort(workspace->spares[1], workspace->spares[0], workspace->count, workspace->sorted, 0);
    return tells_all_apart(by);
}

static void insertion_sort(const leaf_workspace *workspace, uint32_t *packed_keys, size_t count) {
    const uint32_t mask = local_index_mask(workspace);
    for (size_t next = 1; next < count; next++) {
        const uint32_t packed_key = packed_keys[next];
        size_t place = next;
        for (; place > 0 && workspace->radix_keys[packed_keys[place - 1] & mask] >
                                workspace->radix_keys[packed_key & mask];
             place--) {
            packed_keys[place] = packed_keys[place - 1];
        }
        packed_keys[place] = packed_key;
    }
}

/* Gives a run of packed keys the bits in which its own radix keys differ, and sorts it again.
 * Returns whether that told all radix keys apart. */
static bool sort_finer(const leaf_workspace *workspace, uint32_t *restrict packed_keys,
                       size_t count) {
    const uint32_t mask = local_index_mask(workspace);
    const unsigned local_index_bits = workspace->local_index_bits;
    word *restrict const radix_keys = (word *)workspace->entries;
    for (size_t i = 0; i < count; i++) {
        radix_keys[i] = workspace->radix_keys[packed_keys[i] & mask];
    }
    const duo_key_range range = range_of(radix_keys, count);
    if (range.ascending) {
        return true;
    }
    const unsigned dropped = bits_dropped(workspace, (word)(range.highest - range.lowest));
    for (size_t i = 0; i < count; i++) {
        packed_keys[i] = (uint32_t)((radix_keys[i] - (word)range.lowest) >> dropped)
                             << local_index_bits |
                         (packed_keys[i] & mask);
    }
    sort_again(workspace, packed_keys, count);
    return dropped == 0;
}

/* The first packed key from `first` on that ties with the next one, or at least count - 1. */
INLINE size_t find_tie(const uint32_t *packed_keys, size_t first, size_t count, uint32_t mask) {
    for (; first + TIE_SCAN < count; first += TIE_SCAN) {
        uint32_t nearest = UINT32_MAX;
        for (size_t i = 0; i < TIE_SCAN; i++) {
            const uint32_t difference = packed_keys[first + i] ^ packed_keys[first + i + 1];
            nearest = difference < nearest ? difference : nearest;
        }
        if (nearest <= mask) {
            break;
        }
    }
    while (first + 1 < count && (packed_keys[first] ^ packed_keys[first + 1]) > mask) {
        first++;
    }
    return first;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level settles 15 bits or more */
static void settle_ties(const leaf_workspace *workspace, uint32_t *packed_keys, size_t count) {
    const uint32_t mask = local_index_mask(workspace);
    for (size_t begin = 0; (begin = find_tie(packed_keys, begin, count, mask)) + 1 < count;) {
        size_t end = begin + 2;
        while (end < count && (packed_keys[end] ^ packed_keys[begin]) <= mask) {
            end++;
        }
        if (end - begin <= INSERTION_LIMIT) {
            insertion_sort(workspace, packed_keys + begin, end - begin);
        } else if (!sort_finer(workspace, packed_keys + begin, end - begin)) {
            settle_ties(workspace, packed_keys + begin, end - begin);
        }
        begin = end;
    }
}

static duo_order order_bucket(const duo_element *element, const duo_block *first,
                              const duo_block *end, char *memory, duo_upcoming *upcoming) {
    const size_t count = end->position - first->position;
    leaf_workspace workspace;
    arrange_workspace(count, memory, &workspace);
    const measured_keys keys = convert_and_measure(element, first, end, workspace.radix_keys);
    const bool ordered_keys = keys.are_ordered_keys && duo_is_bare(element);
    workspace.lowest = keys.lowest;
    workspace.spread = keys.highest - keys.lowest;
    workspace.local_index_bits =
        ordered_keys && sizeof(word) == sizeof(uint32_t) ? 0 : duo_bit_width((count - 1) | 1);
    workspace.upcoming = upcoming;

    bool settled = true;
    if (count > NETWORK_WORDS && workspace.spread < count / 2) {
        sort_by_counting(&workspace);
    } else if (count >= LEAST_FOR_BINS && looks_even(&workspace)) {
        settled = sort_by_bins(&workspace);
    } else {
        settled = sort_by_comparing(&workspace, element->format->is_float);
    }
    if (!settled) {
        settle_ties(&workspace, workspace.sorted, count);
    }
    return (duo_order){workspace.sorted, local_index_mask(&workspace),
                       ordered_keys ? workspace.radix_keys : NULL};
}

#endif

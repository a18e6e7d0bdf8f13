/* The leaf for keys that fit one sorting network, where any set-up would show. The includer first
 * defines `word`, and `real` as the float of that size. */
#ifndef DUOSORT_FEW_H
#define DUOSORT_FEW_H

#include "cpu/leaves/bucket-inl.h"

enum { WORD_LANES = sizeof(vector) / sizeof(word), FEW_LOCAL_INDEX_BITS = 8 };

/* The loops here go by vectors. The last overlaps the one before, so that none has a remainder. */
INLINE size_t vector_at(size_t done, size_t count, size_t lanes) {
    return duo_min(done, count - lanes);
}

/* For 32-bit keys alone. Fails if different keys tie. */
INLINE bool sort_few_ordered_keys(key_order order, duo_few few, bool is_float) {
    _Alignas(64) uint32_t ordered_keys[NETWORK_WORDS];
    uint32_t lost[LANES] = {0};
    for (size_t done = 0; done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        uint32_t row[LANES]; /* which the keys cannot alias */
        for (size_t lane = 0; lane < LANES; lane++) {
            const word bits = (word)duo_load(few.keys + (first + lane) * sizeof bits, sizeof bits);
            row[lane] = (uint32_t)to_ordered_key(bits, order, is_float);
            lost[lane] |= is_float && row[lane] != to_radix_key(bits, order, true);
        }
        store_vector(ordered_keys + first, load_vector(row));
    }
    if (is_float && greatest_lane(load_vector(lost)) != 0) {
        return false;
    }
    sort_by_network(ordered_keys, few.count, ordered_keys);
    for (size_t done = 0; done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        decode_as(order, (duo_order){.packed_keys = ordered_keys + first}, LANES,
                  few.sorted + first * sizeof(word), sizeof(word), is_float);
    }
    return true;
}

/* Also copies the keys to `held`. */
INLINE void convert_few(key_order order, const char *restrict keys, leaf_workspace *workspace,
                        word *restrict held, bool is_float) {
    word lowest[WORD_LANES];
    word highest[WORD_LANES] = {0};
    memset(lowest, 0xff, sizeof lowest);
    word *restrict const radix_keys = workspace->radix_keys;
    for (size_t done = 0, count = workspace->count; done < count; done += WORD_LANES) {
        const size_t first = vector_at(done, count, WORD_LANES);
        for (size_t lane = 0; lane < WORD_LANES; lane++) {
            const word bits = (word)duo_load(keys + (first + lane) * sizeof bits, sizeof bits);
            const word radix_key =
                is_float ? to_radix_key(bits, order, true) : to_ordered_key(bits, order, false);
            held[first + lane] = bits;
            radix_keys[first + lane] = radix_key;
            lowest[lane] = radix_key < lowest[lane] ? radix_key : lowest[lane];
            highest[lane] = radix_key > highest[lane] ? radix_key : highest[lane];
        }
    }
    measured_keys all = {.lowest = ~(word)0};
    for (size_t lane = 0; lane < WORD_LANES; lane++) {
        all.lowest = lowest[lane] < all.lowest ? lowest[lane] : all.lowest;
        all.highest = highest[lane] > all.highest ? highest[lane] : all.highest;
    }
    workspace->lowest = all.lowest;
    workspace->spread = all.highest - all.lowest;
}

INLINE bool any_tie(const uint32_t *packed_keys, size_t count) {
    vector nearest = splat(UINT32_MAX);
    for (size_t done = 0; done < count - 1; done += LANES) {
        const size_t first = vector_at(done, count - 1, LANES);
        nearest =
            least(nearest, load_vector(packed_keys + first) ^ load_vector(packed_keys + first + 1));
    }
    return ~greatest_lane(~nearest) >> FEW_LOCAL_INDEX_BITS == 0;
}

INLINE void sort_few_packed_keys(key_order order, duo_few few, bool is_float) {
    _Alignas(64) word held[NETWORK_WORDS];
    _Alignas(64) word radix_keys[2][NETWORK_WORDS];
    _Alignas(64) uint32_t packed_keys[3][2 * NETWORK_WORDS];
    leaf_workspace workspace;
    workspace.count = few.count;
    workspace.radix_keys = radix_keys[0];
    workspace.local_index_bits = FEW_LOCAL_INDEX_BITS;
    convert_few(order, few.keys, &workspace, held, is_float);
    /* No floating-point arithmetic: this runs in the caller's floating-point environment. */
    const key_packer by = key_packer_for(&workspace, false);
    for (size_t done = 0; done < few.count; done += LANES) {
        make_packed_keys(by, vector_at(done, few.count, LANES), LANES, packed_keys[0]);
    }
    sort_by_network(packed_keys[0], few.count, packed_keys[0]);
    if (!tells_all_apart(by) && any_tie(packed_keys[0], few.count)) {
        const leaf_workspace for_ties = {.radix_keys = radix_keys[0],
                                         .local_index_bits = FEW_LOCAL_INDEX_BITS,
                                         .spares = {packed_keys[1], packed_keys[2]},
                                         .entries = (uint32_t *)radix_keys[1]};
        settle_ties(&for_ties, packed_keys[0], few.count);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + i * sizeof(word), sizeof(word), held[(uint8_t)packed_keys[0][i]]);
    }
    for (size_t done = 0; few.local_indices && done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        store_vector(few.local_indices + first, load_vector(packed_keys[0] + first) & UINT8_MAX);
    }
}

/* For up to LANES keys. The place of each is the number that go before it. */
INLINE void sort_by_placing(key_order order, duo_few few, bool is_float) {
    word held[LANES];
    word radix_keys[LANES] = {0};
    for (size_t i = 0; i < few.count; i++) {
        held[i] = (word)duo_load(few.keys + i * sizeof(word), sizeof(word));
        radix_keys[i] = to_radix_key(held[i], order, is_float);
    }
    word places[LANES] = {0};
    for (word i = 0; i < few.count; i++) {
        for (word lane = 0; lane < LANES; lane++) {
            places[lane] += (radix_keys[i] < radix_keys[lane]) |
                            ((radix_keys[i] == radix_keys[lane]) & (i < lane));
        }
    }
    for (uint32_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + places[i] * sizeof(word), sizeof(word), held[i]);
        if (few.local_indices) {
            few.local_indices[places[i]] = i;
        }
    }
}

INLINE void sort_few_as(key_order order, duo_few few, bool is_float) {
    if (few.count <= LANES) {
        sort_by_placing(order, few, is_float);
    } else if (sizeof(word) > sizeof(uint32_t) || few.local_indices ||
               !sort_few_ordered_keys(order, few, is_float)) {
        sort_few_packed_keys(order, few, is_float);
    }
}

static bool sort_few(const duo_format *format, const duo_few *few) {
    if (few->count > NETWORK_WORDS || format->radix_bits != WORD_BITS) {
        return false;
    }
    if (format->is_float) {
        sort_few_as(format->order, *few, true);
    } else {
        sort_few_as(format->order, *few, false);
    }
    return true;
}

#endif

/* The leaf for keys that fit one sorting network, where any set-up would show. The includer first
 * defines `word`, and `real` as the float of that size. */
#ifndef DUOSORT_FEW_H
#define DUOSORT_FEW_H

#include "cpu/leaves/bucket-inl.h"

enum { WORD_LANES = sizeof(vector) / sizeof(word), FEW_SPOT_BITS = 8 };

/* The loops here go by vectors. The last overlaps the one before, so that none has a remainder. */
INLINE size_t vector_at(size_t done, size_t count, size_t lanes) {
    return duo_min(done, count - lanes);
}

/* For 32-bit keys alone. Fails if different keys tie. */
INLINE bool sort_few_codes(key_order order, duo_few few, bool is_float) {
    _Alignas(64) uint32_t codes[NETWORK_WORDS];
    uint32_t lost[LANES] = {0};
    for (size_t done = 0; done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        uint32_t row[LANES]; /* which the keys cannot alias */
        for (size_t lane = 0; lane < LANES; lane++) {
            const word bits = (word)duo_load(few.keys + (first + lane) * sizeof bits, sizeof bits);
            row[lane] = (uint32_t)to_ordered_key(bits, order, is_float);
            lost[lane] |= is_float && row[lane] != to_radix_key(bits, order, true);
        }
        store_vector(codes + first, load_vector(row));
    }
    if (is_float && greatest_lane(load_vector(lost)) != 0) {
        return false;
    }
    sort_by_network(codes, few.count, codes);
    for (size_t done = 0; done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        decode_as(order, (duo_order){.tags = codes + first}, LANES,
                  few.sorted + first * sizeof(word), sizeof(word), is_float);
    }
    return true;
}

/* Also copies the keys to `held`. */
INLINE void rank_few(key_order order, const char *restrict keys, workbench *bench,
                     word *restrict held, bool is_float) {
    word lowest[WORD_LANES];
    word highest[WORD_LANES] = {0};
    memset(lowest, 0xff, sizeof lowest);
    word *restrict const ranks = bench->ranks;
    for (size_t done = 0, count = bench->count; done < count; done += WORD_LANES) {
        const size_t first = vector_at(done, count, WORD_LANES);
        for (size_t lane = 0; lane < WORD_LANES; lane++) {
            const word bits = (word)duo_load(keys + (first + lane) * sizeof bits, sizeof bits);
            const word rank =
                is_float ? to_radix_key(bits, order, true) : to_ordered_key(bits, order, false);
            held[first + lane] = bits;
            ranks[first + lane] = rank;
            lowest[lane] = rank < lowest[lane] ? rank : lowest[lane];
            highest[lane] = rank > highest[lane] ? rank : highest[lane];
        }
    }
    ranked all = {.lowest = ~(word)0};
    for (size_t lane = 0; lane < WORD_LANES; lane++) {
        all.lowest = lowest[lane] < all.lowest ? lowest[lane] : all.lowest;
        all.highest = highest[lane] > all.highest ? highest[lane] : all.highest;
    }
    bench->lowest = all.lowest;
    bench->spread = all.highest - all.lowest;
}

INLINE bool any_tie(const uint32_t *tags, size_t count) {
    vector nearest = splat(UINT32_MAX);
    for (size_t done = 0; done < count - 1; done += LANES) {
        const size_t first = vector_at(done, count - 1, LANES);
        nearest = least(nearest, load_vector(tags + first) ^ load_vector(tags + first + 1));
    }
    return ~greatest_lane(~nearest) >> FEW_SPOT_BITS == 0;
}

INLINE void sort_few_tags(key_order order, duo_few few, bool is_float) {
    _Alignas(64) word held[NETWORK_WORDS];
    _Alignas(64) word ranks[2][NETWORK_WORDS];
    _Alignas(64) uint32_t tags[3][2 * NETWORK_WORDS];
    workbench bench;
    bench.count = few.count;
    bench.ranks = ranks[0];
    bench.spot_bits = FEW_SPOT_BITS;
    rank_few(order, few.keys, &bench, held, is_float);
    const tagger by = tagger_for(&bench, is_float);
    for (size_t done = 0; done < few.count; done += LANES) {
        make_tags(by, vector_at(done, few.count, LANES), LANES, tags[0]);
    }
    sort_by_network(tags[0], few.count, tags[0]);
    if (!tells_all_apart(by) && any_tie(tags[0], few.count)) {
        const workbench for_ties = {.ranks = ranks[0],
                                    .spot_bits = FEW_SPOT_BITS,
                                    .spares = {tags[1], tags[2]},
                                    .cells = (uint32_t *)ranks[1]};
        settle_ties(&for_ties, tags[0], few.count);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + i * sizeof(word), sizeof(word), held[(uint8_t)tags[0][i]]);
    }
    for (size_t done = 0; few.spots && done < few.count; done += LANES) {
        const size_t first = vector_at(done, few.count, LANES);
        store_vector(few.spots + first, load_vector(tags[0] + first) & UINT8_MAX);
    }
}

/* For up to LANES keys. The place of each is the number that go before it. */
INLINE void sort_by_placing(key_order order, duo_few few, bool is_float) {
    word held[LANES];
    word ranks[LANES] = {0};
    for (size_t i = 0; i < few.count; i++) {
        held[i] = (word)duo_load(few.keys + i * sizeof(word), sizeof(word));
        ranks[i] = to_radix_key(held[i], order, is_float);
    }
    word places[LANES] = {0};
    for (word i = 0; i < few.count; i++) {
        for (word lane = 0; lane < LANES; lane++) {
            places[lane] += (ranks[i] < ranks[lane]) | ((ranks[i] == ranks[lane]) & (i < lane));
        }
    }
    for (uint32_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + places[i] * sizeof(word), sizeof(word), held[i]);
        if (few.spots) {
            few.spots[places[i]] = i;
        }
    }
}

INLINE void sort_few_as(key_order order, duo_few few, bool is_float) {
    if (few.count <= LANES) {
        sort_by_placing(order, few, is_float);
    } else if (sizeof(word) > sizeof(uint32_t) || few.spots ||
               !sort_few_codes(order, few, is_float)) {
        sort_few_tags(order, few, is_float);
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

/* The leaf for keys that fit one sorting network, where any set-up would show. It runs in the
 * caller's floating-point environment, and so does no floating-point arithmetic. */
#ifndef DUOSORT_FEW_INL_H
#define DUOSORT_FEW_INL_H

#include "cpu/leaves/packed-inl.h"

enum {
    MOST_PACKED_FEW = MOST_ROWS * PACKED_LANES,
    FEW_INDEX_BITS = 8,
    MOST_PLACED = 8 /* a network of two rows takes as long as placing so many */
};

/* The place of each key is the number that go before it. */
INLINE void sort_by_placing(key_order order, duo_few few, bool is_float) {
    word held[MOST_PLACED];
    word radix_keys[MOST_PLACED] = {0};
    for (size_t i = 0; i < few.count; i++) {
        held[i] = (word)duo_load(few.keys + i * sizeof(word), sizeof(word));
        radix_keys[i] = to_radix_key(held[i], order, is_float);
    }
    word places[MOST_PLACED] = {0};
    for (word i = 0; i < few.count; i++) {
        for (word other = 0; other < MOST_PLACED; other++) {
            places[other] += (radix_keys[i] < radix_keys[other]) |
                             ((radix_keys[i] == radix_keys[other]) & (i < other));
        }
    }
    for (uint32_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + places[i] * sizeof(word), sizeof(word), held[i]);
        if (few.sources) {
            few.sources[places[i]] = i;
        }
    }
}

/* The keys from `done` on, padded with the first. */
INLINE vector load_keys(duo_few few, size_t done) {
    return load_first(row_at(few.keys, done / LANES), (ptrdiff_t)few.count - (ptrdiff_t)done,
                      splat(word_at(few.keys, 0)));
}

/* Whether no float ties with a different one, as -0 and NaNs may. */
INLINE bool are_reversible(key_order order, duo_few few) {
    const word minus_zero = order.minus_zero != 0 ? (word)order.minus_zero : WORD_SIGN;
    vector tying = {0};
    for (size_t done = 0; done < few.count; done += LANES) {
        const vector bits = load_keys(few, done);
        tying |= (vector)((bits == minus_zero) | ((bits & ~WORD_SIGN) > (word)order.nan_above));
    }
    return any_bits(tying) == 0;
}

/* The last vector overlaps the one before. Fewer keys than fill one are left to settle_ties. */
INLINE bool any_tie(const uint32_t *sorted, size_t count) {
    uint32_t nearest[PACKED_LANES];
    memset(nearest, count > PACKED_LANES ? 0xff : 0, sizeof nearest);
    for (size_t done = 0; count > PACKED_LANES && done + 1 < count; done += PACKED_LANES) {
        const uint32_t *const next = sorted + duo_scalar(duo_min(done, count - 1 - PACKED_LANES));
        for (size_t lane = 0; lane < PACKED_LANES; lane++) {
            const uint32_t difference = next[lane] ^ next[lane + 1];
            nearest[lane] = difference < nearest[lane] ? difference : nearest[lane];
        }
    }
    uint32_t ties = 0;
    for (size_t lane = 0; lane < PACKED_LANES; lane++) {
        ties |= nearest[lane] >> FEW_INDEX_BITS == 0;
    }
    return ties;
}

/* Its loops go by whole vectors of packed keys, so that none has a remainder. */
INLINE void sort_few_packed(key_order order, duo_few few, bool is_float) {
    enum { ROOM = MOST_PACKED_FEW + DUO_WORD_SLACK / sizeof(uint32_t) };
    _Alignas(64) word held[MOST_PACKED_FEW];
    _Alignas(64) word radix_keys[MOST_PACKED_FEW];
    _Alignas(64) word spare[ROOM];
    _Alignas(64) uint32_t packed[ROOM];
    _Alignas(64) uint32_t sorted[ROOM];
    const size_t padded = (few.count + PACKED_LANES - 1) / PACKED_LANES * PACKED_LANES;
    for (size_t done = 0; done < padded; done += LANES) {
        store_vector(held + done, load_keys(few, done));
    }
    order.compared = ~(word)0; /* as they are, but now the compiler knows it */
    order.shift = 0;
    packed_sort sort = {
        few.count,
        radix_keys,
        convert_as(order, (char *)held, padded, radix_keys, sizeof(word), sizeof(word), is_float),
        FEW_INDEX_BITS,
        packed,
        sorted,
        spare,
        NULL};
    packed[0] = 0; /* gcc cannot see that the loop runs */
    const bool told_apart = pack_high_bits(&sort, padded);
    ISA_NAME(duo_words_32).sort_by_network(packed, few.count, sorted);

    if (!told_apart && any_tie(sorted, few.count)) {
        sort.hints = &(duo_leaf_hints){.spread = DUO_UNKNOWN};
        settle_ties(&sort, sorted, few.count);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < few.count; i++) {
        duo_store(few.sorted + i * sizeof(word), sizeof(word),
                  held[duo_scalar((uint8_t)sorted[i])]);
    }
    for (size_t done = 0; few.sources && done < few.count; done += PACKED_LANES) {
        const size_t first = few.count < PACKED_LANES ? 0 : duo_min(done, few.count - PACKED_LANES);
        uint32_t sources[PACKED_LANES];
        for (size_t lane = 0; lane < PACKED_LANES; lane++) {
            sources[lane] = sorted[first + lane] & UINT8_MAX;
        }
        if (few.count < PACKED_LANES) {
            memcpy(few.sources, sources, few.count * sizeof *sources);
        } else {
            memcpy(few.sources + first, sources, sizeof sources);
        }
    }
}

__attribute__((noinline)) static void sort_few_stably(const duo_format *format,
                                                      const duo_few *few) {
    if (few->count <= MOST_PLACED) {
        format->is_float ? sort_by_placing(format->order, *few, true)
                         : sort_by_placing(format->order, *few, false);
    } else {
        format->is_float ? sort_few_packed(format->order, *few, true)
                         : sort_few_packed(format->order, *few, false);
    }
}

static bool sort_few(const duo_format *format, const duo_few *few) {
    if (few->count > MOST_PACKED_FEW || format->radix_bits != WORD_BITS) {
        return false;
    }
    if (few->sources || few->count <= MOST_PLACED || few->count > NETWORK_WORDS ||
        (format->is_float && !are_reversible(format->order, *few))) {
        sort_few_stably(format, few);
    } else {
        const word flip = (word)format->order.flip ^ (format->is_float ? WORD_SIGN : 0);
        sort_by_network(few->keys, few->count, few->sorted, (conversion){flip, format->is_float},
                        (conversion){flip, format->is_float});
    }
    return true;
}

#endif

/* Vectors of unsigned words. The includer first defines `word`, of 32 or 64 bits. The header of
 * each instruction set gives:
 *
 *   ISA_NAME(name)        the name with the instruction set's suffix
 *   vector                the type, of VECTOR_BYTES
 *   SHUFFLES_TWO_VECTORS  whether one instruction picks any lanes of two vectors
 *   order_vectors         puts the lesser word of each lane in `low`, and the greater in `high`
 *   order_bias            the bits that must be inverted in the words that order_vectors takes
 *   partition_vector      stores the words whose keys are below a pivot at `lows` and the others at
 *                         `highs`, in order, and counts the first. It may fill a vector at both.
 *   separate              moves the words below a pivot to the first lanes, and counts them
 *   load_first            loads so many lanes, which may be below none or above all, and touches no
 *   store_first           other memory; the same for a store
 *   look_up               table[index % TABLE_WORDS] for each lane
 *   select_by_bit         takes the lanes from `set` whose number has that bit
 *   pad_unless_above      sets all bits of the lanes whose number, below 2^31, is at most a limit
 */
#ifndef DUOSORT_VECTOR_H
#define DUOSORT_VECTOR_H

#include "cpu/simd/unroll.h"
#include "kernels/common/rules.h"

#include <stddef.h>
#include <string.h>

#if defined LEAVES_AVX512
#include "cpu/simd/avx512.h"
#elif defined LEAVES_AVX2
#include "cpu/simd/avx2.h"
#elif defined LEAVES_NEON
#include "cpu/simd/neon.h"
#else
#include "cpu/simd/portable.h"
#endif

enum { LANES = VECTOR_BYTES / sizeof(word) };

INLINE vector splat(word value) { return (vector){0} + value; }

INLINE vector load_vector(const void *from) {
    vector words;
    memcpy(&words, from, sizeof words);
    return words;
}

INLINE void store_vector(void *to, vector words) { memcpy(to, &words, sizeof words); }

INLINE vector lane_numbers(void) {
    vector made = {0};
    UNROLLED for (unsigned lane = 0; lane < LANES; lane++) { made[lane] = lane; }
    return made;
}

/* All ones in the lanes from `first` on, which may be negative or past the last. */
INLINE vector lanes_from(ptrdiff_t first) {
    typedef __typeof__(splat(0) < splat(1)) signed_vector;
    return (vector)((signed_vector)lane_numbers() >= (signed_vector)splat((word)first));
}

/* `sources` must fold to a constant. It numbers the lanes of `a`, and then those of `b`. */
INLINE vector shuffle(vector a, vector b, vector sources) {
#if defined __clang__ && defined LEAVES_AVX512
    __asm__("" : "+v"(sources)); /* if clang knows them, it takes up to three instructions */
    return permute_two(a, b, sources);
#elif defined __clang__
    vector result = a;
    UNROLLED for (unsigned lane = 0; lane < LANES; lane++) {
        result[lane] = sources[lane] < LANES ? a[sources[lane]] : b[sources[lane] - LANES];
    }
#ifdef LEAVES_AVX2
    if (LANES == 8) { /* clang would fuse a transpose's rounds into moves of single lanes */
        __asm__("" : "+x"(result));
    }
#endif
    return result;
#else
    return __builtin_shuffle(a, b, sources);
#endif
}

/* Each lane takes the word of the lane whose number differs in `bits`. */
INLINE vector swap_lanes(vector words, word bits) {
    return shuffle(words, words, lane_numbers() ^ bits);
}

/* The OR of all lanes. */
INLINE word any_bits(vector words) {
    UNROLLED for (int level = 0; level < __builtin_ctz(LANES); level++) {
        words |= swap_lanes(words, 1U << level);
    }
    return words[0];
}

/* The lanes whose number has `bit` come from `set`. */
INLINE vector pick(vector clear, vector set, word bit) {
    return shuffle(clear, set, lane_numbers() + (lane_numbers() & bit) * (LANES / bit));
}

/* Interleaves the first or the second halves. */
INLINE vector zip(vector a, vector b, word half) {
    const vector lanes = lane_numbers();
    return shuffle(a, b, (lanes >> 1) + (lanes & 1) * LANES + half * (LANES / 2));
}

#endif

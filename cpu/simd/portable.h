/* What vector.h needs, in C that the compiler maps to any 16-byte vectors, or to plain registers.
 */
#include "cpu/simd/separations.h"

#define ISA_NAME(name) name##_portable
#define VECTOR_BYTES 16
typedef word vector __attribute__((vector_size(VECTOR_BYTES)));

enum { SHUFFLES_TWO_VECTORS = false, TABLE_WORDS = 256 };
static const word order_bias = 0;

INLINE void order_vectors(vector *low, vector *high) {
    const vector exchanged = (*low ^ *high) & (vector)(*low > *high);
    *low ^= exchanged;
    *high ^= exchanged;
}

INLINE size_t partition_vector(vector words, vector keys, vector pivot, word *lows, word *highs) {
    size_t low = 0;
    UNROLLED for (size_t lane = 0; lane < sizeof words / sizeof(word); lane++) {
        lows[low] = highs[lane - low] = words[lane];
        low += keys[lane] < pivot[0];
    }
    return low;
}

INLINE size_t separate(vector *words, vector pivot) {
    enum { LAST = sizeof *words / sizeof(word) - 1 };
    const vector all = *words;
    const vector is_high = (vector)(all >= pivot) & 1;
    unsigned highs = 0xff;
    size_t low = 0;
    UNROLLED for (unsigned lane = 0; lane <= LAST; lane++) {
        highs ^= (unsigned)(1 - is_high[lane]) << lane;
        low += 1 - is_high[lane];
    }
    UNROLLED for (unsigned lane = 0; lane <= LAST; lane++) {
        (*words)[lane] = all[duo_separations[highs] >> 4 * lane & LAST];
    }
    return low;
}

INLINE vector look_up(const word *table, vector indices) {
    vector found = indices;
    UNROLLED for (size_t lane = 0; lane < sizeof found / sizeof(word); lane++) {
        found[lane] = table[indices[lane] % TABLE_WORDS];
    }
    return found;
}

#include "cpu/simd/unmasked.h"

/* What vector.h needs, in C that the compiler maps to NEON, SSE2 or plain registers. */

enum { LANES = 4 };
typedef uint32_t vector __attribute__((vector_size(16)));
static const vector lane_numbers = {0, 1, 2, 3};

INLINE vector least(vector a, vector b) { return b ^ ((a ^ b) & (vector)(a < b)); }

INLINE vector greatest(vector a, vector b) { return a ^ ((a ^ b) & (vector)(a < b)); }

INLINE size_t separate(vector *words, vector pivot) {
    const vector all = *words;
    const vector is_high = (vector)(all >= pivot) & 1;
    const uint32_t sources =
        duo_separations[is_high[0] | is_high[1] << 1 | is_high[2] << 2 | is_high[3] << 3 | 0xf0];
    *words = (vector){all[sources & 3], all[sources >> 4 & 3], all[sources >> 8 & 3],
                      all[sources >> 12 & 3]};
    return LANES - (is_high[0] + is_high[1] + is_high[2] + is_high[3]);
}

/* The leaves for keys of up to 32 bits. */
#include <stdint.h>

typedef uint32_t word;
typedef float real;

#include "cpu/bucket.h"

/* The last vector overlaps the one before, so that no loop has a remainder. */
INLINE bool sort_few_as(key_order order, const char *keys, size_t count, char *sorted,
                        bool is_float) {
    _Alignas(64) uint32_t codes[NETWORK_WORDS];
    uint32_t lost[LANES] = {0};
    for (size_t done = 0; done < count; done += LANES) {
        const size_t first = duo_min(done, count - LANES);
        for (size_t lane = 0; lane < LANES; lane++) {
            const word bits = (word)duo_load(keys + (first + lane) * sizeof bits, sizeof bits);
            codes[first + lane] = key_code(bits, order, is_float);
            lost[lane] |= is_float ? codes[first + lane] ^ key_rank(bits, order, true) : 0;
        }
    }
    if (is_float && memcmp(lost, (uint32_t[LANES]){0}, sizeof lost) != 0) {
        return false;
    }
    sort_by_network(codes, count, codes);
    for (size_t done = 0; done < count; done += LANES) {
        const size_t first = duo_min(done, count - LANES);
        decode_as(order, codes + first, LANES, sorted + first * sizeof(word), sizeof(word),
                  is_float);
    }
    return true;
}

static bool sort_few(const duo_format *format, const char *keys, size_t count, char *sorted) {
    if (count < LANES || count > NETWORK_WORDS) {
        return false;
    }
    return format->is_float ? sort_few_as(format->order, keys, count, sorted, true)
                            : sort_few_as(format->order, keys, count, sorted, false);
}

const duo_leaves LEAVES_NAME(32) = {rank_widely,  survey, classify, bench_size,
                                    order_bucket, decode, sort_few};

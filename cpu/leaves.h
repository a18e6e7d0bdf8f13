/* The serial code that looks at keys. It is plain C, written to vectorize, and compiled once for
 * each instruction set and word width. */
#ifndef DUOSORT_LEAVES_H
#define DUOSORT_LEAVES_H

#include "lib/backend.h"

enum {
    DUO_BLOCK = 1024, /* keys that are ranked at a time, to stay in L1 */
    DUO_SPOT_BITS = 15,
    DUO_BUCKET_CAPACITY = 1 << DUO_SPOT_BITS
};

typedef struct {
    uint64_t lowest;
    uint64_t highest;
    bool ascending;
} duo_rank_range;

/* The range of two stretches of keys, one right after the other. */
static inline duo_rank_range duo_join_ranges(duo_rank_range first, duo_rank_range second) {
    return (duo_rank_range){first.lowest < second.lowest ? first.lowest : second.lowest,
                            first.highest > second.highest ? first.highest : second.highest,
                            first.ascending && second.ascending && first.highest <= second.lowest};
}

/* Memory that the caller is about to read and to write, for a leaf to prefetch. */
typedef struct {
    const char *read;
    const char *written;
    size_t size;
} duo_upcoming;

typedef struct {
    /* Takes at least one key. The range may be a little wider than the keys are. */
    duo_rank_range (*survey)(const duo_format *format, const char *keys, size_t count);

    /* Sets buckets[i] to (rank - lowest) >> shift, for at most DUO_BLOCK keys. */
    void (*classify)(const duo_format *format, const char *keys, size_t count, uint64_t lowest,
                     unsigned shift, uint16_t *buckets);

    size_t (*bench_size)(size_t capacity);

    /* The stable sorting permutation of at most DUO_BUCKET_CAPACITY keys. It lies in `bench`, a
     * work area of bench_size(count) bytes or more. */
    const uint16_t *(*order)(const duo_format *format, const char *keys, size_t count, char *bench,
                             duo_upcoming upcoming);

    /* Sorts such keys into `to`, which may be `keys`, if that is quicker than gathering them in
     * order. If not, it returns false and has written nothing. */
    bool (*sort_bare)(const duo_format *format, const char *keys, size_t count, char *to,
                      char *bench, duo_upcoming upcoming);
} duo_leaves;

extern const duo_leaves duo_leaves_32_portable, duo_leaves_64_portable;
extern const duo_leaves duo_leaves_32_avx2, duo_leaves_64_avx2;
extern const duo_leaves duo_leaves_32_avx512, duo_leaves_64_avx512;

typedef enum { DUO_ISA_PORTABLE, DUO_ISA_AVX2, DUO_ISA_AVX512 } duo_isa;

/* The best instruction set that sorts may use. Tests lower it. */
extern duo_isa duo_isa_limit;

const duo_leaves *duo_choose_leaves(size_t key_size);

#endif

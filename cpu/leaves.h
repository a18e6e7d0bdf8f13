/* The serial code that looks at keys. It is compiled once for each instruction set and word width.
 */
#ifndef DUOSORT_LEAVES_H
#define DUOSORT_LEAVES_H

#include "cpu/elements.h"
#include "cpu/map.h"

enum { DUO_BUCKET_CAPACITY = 96 * 1024 };

/* The range of two stretches of keys, one right after the other. */
static inline duo_rank_range duo_join_ranges(duo_rank_range first, duo_rank_range second) {
    return (duo_rank_range){first.lowest < second.lowest ? first.lowest : second.lowest,
                            first.highest > second.highest ? first.highest : second.highest,
                            first.ascending && second.ascending && first.highest <= second.lowest};
}

/* A bucket in order. The bits of `spot_mask` in each tag tell which element comes there. Without
 * any, the tags are the sorted keys' codes. */
typedef struct {
    const uint32_t *tags;
    uint32_t spot_mask;
} duo_order;

typedef struct {
    /* These three take from 1 to DUO_BLOCK elements. */
    void (*rank)(const duo_element *element, const char *elements, size_t count, uint64_t *ranks);
    duo_rank_range (*survey)(const duo_element *element, const char *elements, size_t count);
    void (*classify)(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *map, uint32_t *buckets);

    size_t (*bench_size)(size_t count);

    /* Takes from 1 to DUO_BUCKET_CAPACITY elements. The result lies in `bench`, a work area of
     * bench_size(count) bytes. */
    duo_order (*order)(const duo_element *element, const char *elements, size_t count, char *bench,
                       duo_upcoming *upcoming);

    void (*decode)(const duo_format *format, const uint32_t *codes, size_t count, char *keys);

    /* For 32-bit words alone: see duo_cpu_sort_few. */
    bool (*sort_few)(const duo_format *format, const char *keys, size_t count, char *sorted);
} duo_leaves;

extern const duo_leaves duo_leaves_32_portable, duo_leaves_64_portable;
extern const duo_leaves duo_leaves_32_avx2, duo_leaves_64_avx2;
extern const duo_leaves duo_leaves_32_avx512, duo_leaves_64_avx512;

/* For each set of eight lanes: a nibble for every lane, with those of the set last. */
extern uint32_t duo_separations[256];

const duo_leaves *duo_leaves_for(duo_isa isa, size_t key_size);

#endif

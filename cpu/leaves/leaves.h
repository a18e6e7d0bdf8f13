/* The serial code that looks at keys. It is compiled once for each instruction set and word width.
 */
#ifndef DUOSORT_LEAVES_H
#define DUOSORT_LEAVES_H

#include "cpu/leaves/elements.h"
#include "cpu/leaves/map.h"

enum { DUO_BUCKET_CAPACITY = 96 * 1024, DUO_MOST_FEW = 256 };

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
    const void *codes; /* by spot; NULL unless they say all about the elements */
} duo_order;

typedef struct {
    size_t count;
    const char *keys; /* bare */
    char *sorted;     /* may be the same */
    uint32_t *spots;  /* optional: where each sorted key was */
} duo_few;

typedef struct {
    /* These three take from 1 to DUO_BLOCK elements. */
    void (*rank)(const duo_element *element, const char *elements, size_t count, uint64_t *ranks);
    duo_rank_range (*survey)(const duo_element *element, const char *elements, size_t count);
    void (*classify)(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *map, uint32_t *buckets);

    size_t (*bench_size)(size_t count);

    /* The pieces hold from 1 to DUO_BUCKET_CAPACITY elements. The result lies in `bench`, a work
     * area of bench_size bytes. */
    duo_order (*order)(const duo_element *element, const duo_piece *first, const duo_piece *end,
                       char *bench, duo_upcoming *upcoming);

    /* Rebuilds sorted keys, from an order that has codes. */
    void (*decode)(const duo_format *format, duo_order order, size_t first, size_t count,
                   char *keys);

    /* Sorts keys that fill a word and compare whole, if they fit a few vectors. Otherwise it
     * returns false. */
    bool (*sort_few)(const duo_format *format, const duo_few *few);
} duo_leaves;

extern const duo_leaves duo_leaves_32_portable, duo_leaves_64_portable;
extern const duo_leaves duo_leaves_32_avx2, duo_leaves_64_avx2;
extern const duo_leaves duo_leaves_32_avx512, duo_leaves_64_avx512;

/* For each set of eight lanes: a nibble for every lane, with those of the set last. */
extern uint32_t duo_separations[256];

const duo_leaves *duo_leaves_for(duo_isa isa, size_t key_size);

#endif

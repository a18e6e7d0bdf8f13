/* The serial code that looks at keys. It is compiled once for each instruction set and word width.
 */
#ifndef DUOSORT_LEAVES_H
#define DUOSORT_LEAVES_H

#include "cpu/leaves/elements.h"
#include "cpu/leaves/map.h"

enum { DUO_BUCKET_CAPACITY = 96 * 1024, DUO_MOST_FEW = 256 };

/* The range of two spans of keys, one right after the other. */
static inline duo_key_range duo_join_ranges(duo_key_range first, duo_key_range second) {
    return (duo_key_range){first.lowest < second.lowest ? first.lowest : second.lowest,
                           first.highest > second.highest ? first.highest : second.highest,
                           first.ascending && second.ascending && first.highest <= second.lowest};
}

/* A bucket in order. The bits of `local_index_mask` in each packed key tell which element comes
 * there. Without any, the packed keys are the sorted keys' ordered keys. */
typedef struct {
    const uint32_t *packed_keys;
    uint32_t local_index_mask;
    const void *ordered_keys; /* by local index; NULL unless they say all about the elements */
} duo_order;

typedef struct {
    size_t count;
    const char *keys;        /* bare */
    char *sorted;            /* may be the same */
    uint32_t *local_indices; /* optional: where each sorted key was */
} duo_few;

typedef struct {
    /* These three take from 1 to DUO_BATCH elements. */
    void (*radix_keys)(const duo_element *element, const char *elements, size_t count,
                       uint64_t *radix_keys);
    duo_key_range (*scan_range)(const duo_element *element, const char *elements, size_t count);
    void (*classify)(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *map, uint32_t *buckets);

    size_t (*workspace_size)(size_t count);

    /* The blocks hold from 1 to DUO_BUCKET_CAPACITY elements. The result lies in `workspace`, a
     * work area of workspace_size bytes. */
    duo_order (*order)(const duo_element *element, const duo_block *first, const duo_block *end,
                       char *workspace, duo_upcoming *upcoming);

    /* Rebuilds sorted keys, from an order that has ordered keys. */
    void (*decode)(const duo_format *format, duo_order order, size_t first, size_t count,
                   char *keys);

    /* Sorts keys that fill a word and compare whole, if they fit a few vectors. Otherwise it
     * returns false. */
    bool (*sort_few)(const duo_format *format, const duo_few *few);
} duo_leaves;

extern const duo_leaves duo_leaves_32_portable, duo_leaves_64_portable;
extern const duo_leaves duo_leaves_32_avx2, duo_leaves_64_avx2;
extern const duo_leaves duo_leaves_32_avx512, duo_leaves_64_avx512;

const duo_leaves *duo_leaves_for(duo_isa isa, size_t key_size);

#endif

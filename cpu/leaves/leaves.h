/* The serial code that looks at keys. It is compiled once for each instruction set and width of
 * word, from the templates that leaves-inl.h includes. */
#ifndef DUOSORT_LEAVES_H
#define DUOSORT_LEAVES_H

#include "cpu/leaves/map.h"
#include "cpu/leaves/words.h"

enum {
    DUO_MOST_FEW = 256,         /* 16 vectors of AVX-512 */
    DUO_LEAST_PARTITIONED = 256 /* a partition in place holds back so many words */
};

/* What is known of the radix keys of consecutive elements. */
typedef struct {
    uint64_t lowest;
    uint64_t highest;
    bool reversible; /* each equals its ordered key, from which the key can be rebuilt */
    bool ascending;  /* none is below the one before */
    bool descending;
    bool has_ties; /* between neighbours; known only if they ascend or descend */
} duo_key_range;

static const duo_key_range duo_no_keys = {UINT64_MAX, 0, true, true, true, false};

/* The range of two spans of keys, one right after the other. */
static inline duo_key_range duo_join_ranges(duo_key_range first, duo_key_range second) {
    if (first.lowest > first.highest || second.lowest > second.highest) {
        return first.lowest > first.highest ? second : first;
    }
    return (duo_key_range){first.lowest < second.lowest ? first.lowest : second.lowest,
                           first.highest > second.highest ? first.highest : second.highest,
                           first.reversible && second.reversible,
                           first.ascending && second.ascending && first.highest <= second.lowest,
                           first.descending && second.descending && first.lowest >= second.highest,
                           first.has_ties || second.has_ties || first.highest == second.lowest ||
                               first.lowest == second.highest};
}

/* One element or more, to be sorted within the cache. */
typedef struct {
    const duo_element *element;
    const char *elements;
    size_t count;
    char *workspace; /* aligned to 64 bytes */
    duo_leaf_hints *hints;
} duo_bucket;

/* A bucket in order: element number packed_keys[i] & index_mask has rank i. */
typedef struct {
    const uint32_t *packed_keys;
    uint32_t index_mask;
} duo_order;

typedef struct {
    size_t count;
    const char *keys;  /* bare */
    char *sorted;      /* may be the same */
    uint32_t *sources; /* optional: where each sorted key was */
} duo_few;

/* The two passes of a counting sort, for a batch: counts[offsets[i]]++, and then
 * to[starts[offsets[i]]++] = first + i, in 4 bytes each. */
typedef void duo_offset_counter(const uint32_t *offsets, size_t count, uint32_t *counts);
typedef void duo_number_placer(const uint32_t *offsets, size_t count, uint32_t first,
                               uint32_t *starts, char *to);

typedef struct {
    size_t vector_size;

    /* ---- For a batch of 1 to DUO_BATCH elements ---- */

    void (*radix_keys)(const duo_element *element, const char *elements, size_t count,
                       uint64_t *radix_keys);
    /* Each radix key less `lowest`. */
    void (*key_offsets)(const duo_element *element, const char *elements, size_t count,
                        uint64_t lowest, uint32_t *offsets);
    duo_offset_counter *count_offsets;
    duo_number_placer *place_numbers;
    duo_key_range (*scan_range)(const duo_element *element, const char *elements, size_t count);
    /* `buckets` has room for a whole batch. */
    void (*classify)(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *map, uint32_t *buckets);
    /* Separates a whole batch of bare keys of 4 or 8 bytes into those with this radix key, which it
     * counts, and the others. Both keep their order, and have room for the batch. */
    size_t (*set_apart)(const duo_element *element, const char *keys, size_t count,
                        uint64_t radix_key, char *equal, char *others);

    /* For each limit, how many radix keys are at most that. */
    void (*count_up_to)(const duo_element *element, const char *elements, size_t count,
                        const uint64_t *limits, size_t limit_count, uint32_t *counts);
    /* These two list positions, with room for a whole batch, and return their number. The first
     * lists the radix keys from `lowest` to `highest`. The second reads one more element, and lists
     * those that do not tie with the next. */
    size_t (*find_within)(const duo_element *element, const char *elements, size_t count,
                          uint64_t lowest, uint64_t highest, uint32_t *positions);
    size_t (*find_changes)(const duo_element *element, const char *elements, size_t count,
                           uint32_t *positions);

    /* ---- For a bucket. Those that return false have written nothing but the workspace. ---- */

    size_t (*workspace_size)(size_t count);

    /* Orders up to 2^18 elements of any kind. The result lies in the workspace. */
    duo_order (*order)(const duo_bucket *bucket);
    /* Sorts bare keys, unless they are not reversible or `order` is faster. `sorted` may be where
     * they are. */
    bool (*sort_bare)(const duo_bucket *bucket, char *sorted);

    /* ---- For any number of bare keys of 4 or 8 bytes, in the caller's array ---- */

    /* Writes their ordered keys, perhaps over them, and returns bounds on those. If some are not
     * reversible it undoes its work. */
    duo_key_range (*to_words)(const duo_element *element, const char *keys, size_t count,
                              char *words);
    void (*from_words)(const duo_format *format, char *words, size_t count);
    /* Moves those of DUO_LEAST_PARTITIONED words or more that are below the pivot to the front, and
     * counts them. */
    size_t (*partition_words)(char *words, size_t count, uint64_t pivot);
    /* Sorts a bucket of words within these bounds, and turns them back into keys. */
    void (*sort_words)(const duo_bucket *bucket, char *words, uint64_t lowest, uint64_t highest);

    /* Sorts keys that fill a word and compare whole, if they fit a few vectors. */
    bool (*sort_few)(const duo_format *format, const duo_few *few);
} duo_leaves;

extern const duo_leaves duo_leaves_32_portable, duo_leaves_64_portable;
extern const duo_leaves duo_leaves_32_neon, duo_leaves_64_neon;
extern const duo_leaves duo_leaves_32_avx2, duo_leaves_64_avx2;
extern const duo_leaves duo_leaves_32_avx512, duo_leaves_64_avx512;

const duo_leaves *duo_leaves_for(duo_isa isa, size_t key_size);

#endif

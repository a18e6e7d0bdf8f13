/* The leaves that find the buckets of a batch of elements: see map.h. */
#ifndef DUOSORT_CLASSIFY_INL_H
#define DUOSORT_CLASSIFY_INL_H

#include "cpu/leaves/keys-inl.h"

enum {
    SEARCHED_VECTORS = 4, /* side by side, to hide the latency of each level */
    MOST_TABLES = 8       /* in one level; a load for each lane is cheaper than more look-ups */
};

INLINE uint32_t position_of(const duo_bucket_map *map, word radix_key) {
    const word raised = radix_key > (word)map->lowest ? radix_key : (word)map->lowest;
    const word offset =
        (raised < (word)map->highest ? raised : (word)map->highest) - (word)map->lowest;
    return (uint32_t)(offset >> map->down) << map->up;
}

INLINE void follow_line(const duo_bucket_map *map, const word *radix_keys, size_t count,
                        uint32_t *restrict buckets) {
    for (size_t i = 0; i < count; i++) {
        buckets[i] = duo_bucket_on_line(map, position_of(map, radix_keys[i]));
    }
}

INLINE void follow_curve(const duo_bucket_map *map, const word *radix_keys, size_t count,
                         uint32_t *restrict buckets) {
    _Alignas(64) duo_curve_interval intervals[DUO_BATCH];
    for (size_t i = 0; i < count; i++) {
        buckets[i] = position_of(map, radix_keys[i]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        intervals[i] = map->tables->curve[duo_scalar(buckets[i] >> DUO_INTERVAL_BITS)];
    }
    for (size_t i = 0; i < count; i++) {
        buckets[i] = duo_bucket_on_curve(intervals[i], buckets[i]);
    }
}

/* level[index] for each lane, from a level of the tree that has `size` splitters. */
INLINE vector splitters_at(const word *level, size_t size, vector indices) {
    if (size == 1) {
        return splat(level[0]);
    }
    if (size > MOST_TABLES * (size_t)TABLE_WORDS) {
        word lanes[LANES];
        UNROLLED for (size_t lane = 0; lane < LANES; lane++) { lanes[lane] = level[indices[lane]]; }
        return load_vector(lanes);
    }
    /* A heap, in which each node selects between its two children by one bit of the index. */
    const size_t tables = (size + TABLE_WORDS - 1) / TABLE_WORDS;
    vector found[2 * MOST_TABLES] = {0};
    UNROLLED for (size_t node = 2 * MOST_TABLES - 1; node > 0; node--) {
        if (node < tables) {
            found[node] = select_by_bit(found[2 * node], found[2 * node + 1], indices,
                                        (word)(size >> duo_bit_width(node)));
        } else if (node < 2 * tables) {
            found[node] = look_up(level + (node - tables) * TABLE_WORDS, indices);
        }
    }
    return found[1];
}

INLINE void descend(const word *tree, size_t size, const word *radix_keys, vector *indices) {
    UNROLLED for (size_t v = 0; v < SEARCHED_VECTORS; v++) {
        const vector splitters = splitters_at(tree + size, size, indices[v]);
        indices[v] += indices[v] - (vector)(load_vector(radix_keys + v * LANES) > splitters);
    }
}

/* Reads and writes whole groups of vectors, which the batch's arrays have room for. */
INLINE void search_tree(const word *tree, unsigned levels, const word *radix_keys, size_t count,
                        uint32_t *restrict buckets) {
    typedef uint32_t bucket_vector __attribute__((vector_size(LANES * sizeof(uint32_t))));
    for (size_t first = 0; first < count; first += SEARCHED_VECTORS * (size_t)LANES) {
        vector indices[SEARCHED_VECTORS] = {0};
        UNROLLED for (unsigned level = 0; level < DUO_MOST_LEVELS; level++) {
            if (level < levels) {
                descend(tree, (size_t)1 << level, radix_keys + first, indices);
            }
        }
        UNROLLED for (size_t v = 0; v < SEARCHED_VECTORS; v++) {
            const bucket_vector narrow = __builtin_convertvector(indices[v], bucket_vector);
            memcpy(buckets + first + v * LANES, &narrow, sizeof narrow);
        }
    }
}

static void classify(const duo_element *element, const char *elements, size_t count,
                     const duo_bucket_map *shared_map, uint32_t *restrict buckets) {
    const duo_bucket_map map = *shared_map;
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    if (map.shape == DUO_TREE) {
        search_tree((const word *)&map.tables->tree, duo_bit_width(map.buckets - 1), radix_keys,
                    count, buckets);
        return;
    }
    if (map.shape == DUO_LINE) {
        follow_line(&map, radix_keys, count, buckets);
    } else {
        follow_curve(&map, radix_keys, count, buckets);
    }
    const word frequent = (word)map.frequent;
    for (size_t i = 0; map.has_frequent && i < count; i++) {
        buckets[i] += (uint32_t)(radix_keys[i] >= frequent) + (radix_keys[i] > frequent);
    }
}

static size_t set_apart(const duo_element *element, const char *keys, size_t count,
                        uint64_t radix_key, char *equal, char *others) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, keys, count, radix_keys);
    size_t found = 0;
    for (size_t done = 0; done < count; done += LANES) {
        const vector differing = load_vector(radix_keys + done) ^ (word)radix_key;
        found += partition_vector(load_vector(keys + done * sizeof(word)), differing, splat(1),
                                  (word *)equal + found, (word *)others + done - found);
    }
    return found;
}

#endif

#include "cpu/leaves/map.h"

#include "lib/core/base.h"

#include <string.h>

enum {
    /* From this share of the keys on, setting one key apart costs less than scattering it. */
    FREQUENT_SHARE = 5,
    LINE_CHECKS = 16,  /* equal parts of the range, whose shares of the sample must be alike */
    CROWD = 24,        /* sampled keys that rarely fall into one bucket by chance */
    CROWDED_SHARE = 8, /* a map fits unless one key in so many is in a crowded bucket */
    LEAST_FOR_FINE_CURVE = 1024 /* sampled keys; with fewer, setting up all intervals would show */
};

/* The sample without the copies of the frequent key, which lie from `gap` on. */
typedef struct {
    const uint64_t *keys;
    size_t count;
    size_t gap;
    size_t gap_size;
} other_keys;

static uint64_t key_at(const other_keys *others, size_t i) {
    return others->keys[i < others->gap ? i : i + others->gap_size];
}

static other_keys leave_out_frequent(duo_sample sample) {
    other_keys others = {sample.keys, sample.count, 0, 0};
    for (size_t begin = 0, end; begin < sample.count; begin = end) {
        end = duo_end_of_run(sample, begin);
        if (end - begin > duo_max(others.gap_size, sample.count / FREQUENT_SHARE)) {
            others = (other_keys){sample.keys, sample.count - (end - begin), begin, end - begin};
        }
    }
    return others;
}

static duo_bucket_map scaled(uint64_t lowest, uint64_t highest, size_t buckets, unsigned bits) {
    const unsigned width = duo_bit_width(highest - lowest);
    return (duo_bucket_map){.buckets = (uint32_t)buckets,
                            .lowest = lowest,
                            .highest = highest,
                            .down = width > bits ? width - bits : 0,
                            .up = width > bits ? 0 : bits - width};
}

static uint32_t position_of(const duo_bucket_map *map, uint64_t key) {
    return (uint32_t)((key - map->lowest) >> map->down) << map->up;
}

static uint32_t bucket_of(const duo_bucket_map *map, uint64_t key) {
    const uint32_t position = position_of(map, key);
    return map->shape == DUO_LINE
               ? duo_bucket_on_line(map, position)
               : duo_bucket_on_curve(map->tables->curve[position >> DUO_INTERVAL_BITS], position);
}

duo_bucket_map duo_line_map(uint64_t lowest, uint64_t highest, size_t buckets) {
    duo_bucket_map map = scaled(lowest, highest, buckets, DUO_POSITION_BITS);
    const uint32_t steps = (position_of(&map, highest) >> 11) + 1;
    map.slope = lowest == highest ? 0 : (map.buckets << 19) / steps;
    return map;
}

/* How many of the keys are in buckets that hold more than `most` of them. */
static size_t count_crowded(const duo_bucket_map *map, const other_keys *others, size_t most) {
    size_t crowded = 0;
    size_t load = 0;
    uint32_t last = 0;
    for (size_t i = 0; i < others->count; i++) {
        const uint32_t bucket = bucket_of(map, key_at(others, i));
        load = (bucket == last ? load : 0) + 1;
        last = bucket;
        crowded += load == most + 1 ? load : load > most;
    }
    return crowded;
}

static bool fits(const duo_bucket_map *map, const other_keys *others) {
    const size_t most = duo_max(CROWD, 4 * others->count / map->buckets);
    return count_crowded(map, others, most) <= others->count / CROWDED_SHARE;
}

static duo_bucket_map curve_map(const other_keys *others, size_t buckets, duo_map_tables *tables) {
    /* The coarse curve's 4096 intervals still give each binade of doubles one. */
    const unsigned bits = DUO_POSITION_BITS - (others->count < LEAST_FOR_FINE_CURVE ? 2 : 0);
    duo_bucket_map map =
        scaled(key_at(others, 0), key_at(others, others->count - 1), buckets, bits);
    map.shape = DUO_CURVE;
    map.tables = tables;
    duo_curve_interval *const curve = tables->curve;
    const size_t intervals = (position_of(&map, map.highest) >> DUO_INTERVAL_BITS) + 1;
    memset(curve, 0, intervals * sizeof *curve);
    for (size_t i = 0; i < others->count; i++) {
        curve[position_of(&map, key_at(others, i)) >> DUO_INTERVAL_BITS]++;
    }
    const uint64_t step = (((uint64_t)buckets << (DUO_HEIGHT_BITS + 32)) - 1) / others->count;
    uint64_t height = 0;
    for (size_t interval = 0; interval < intervals; interval++) {
        const uint32_t start = (uint32_t)(height >> 32);
        height += curve[interval] * step;
        curve[interval] = start << 16 | ((uint32_t)(height >> 32) - start);
    }
    return map;
}

/* A bucket takes the keys up to its splitter. Each gets an even share of what is left of the
 * sample, and a key that would fill half of one gets the bucket between itself and its predecessor.
 */
static void choose_splitters(duo_sample sample, uint64_t *splitters, size_t count) {
    size_t made = 0;
    for (size_t begin = 0; begin < sample.count && made < count;) {
        const size_t share = duo_divide_up(sample.count - begin, count + 1 - made);
        size_t first = begin + share - 1;
        const uint64_t key = sample.keys[first];
        const size_t end = duo_end_of_run(sample, first);
        while (first > begin && sample.keys[first - 1] == key) {
            first--;
        }
        const bool is_frequent = end - first > duo_max(share / 2, 1);
        if (is_frequent && key > 0 && made + 1 < count &&
            (made == 0 || splitters[made - 1] < key - 1)) {
            splitters[made++] = key - 1;
        }
        splitters[made++] = key;
        begin = end;
    }
    while (made < count) {
        splitters[made++] = UINT64_MAX;
    }
}

static duo_bucket_map tree_map(duo_sample sample, size_t most_buckets, size_t key_size,
                               duo_map_tables *tables) {
    /* A vector holds half as many wide splitters, so each level of them costs as the next would. */
    const bool wide = key_size > sizeof(uint32_t);
    const unsigned levels =
        (unsigned)duo_min(duo_bit_width(most_buckets) - 1, DUO_MOST_LEVELS - wide);
    const size_t buckets = (size_t)1 << levels;
    uint64_t splitters[1 << DUO_MOST_LEVELS];
    choose_splitters(sample, splitters, buckets - 1);
    for (size_t rank = 1; rank < buckets; rank++) {
        const size_t node = (buckets + rank) >> (__builtin_ctzll(rank) + 1);
        if (wide) {
            tables->tree.wide[node] = splitters[rank - 1];
        } else {
            tables->tree.narrow[node] = (uint32_t)splitters[rank - 1];
        }
    }
    return (duo_bucket_map){.shape = DUO_TREE, .buckets = (uint32_t)buckets, .tables = tables};
}

/* The line if it fits, or else the curve if that does. */
static bool fit_by_position(const other_keys *others, size_t buckets, duo_map_tables *tables,
                            duo_bucket_map *map) {
    if (others->count == 0) {
        *map = duo_line_map(0, 0, buckets);
        return true;
    }
    *map = duo_line_map(key_at(others, 0), key_at(others, others->count - 1), LINE_CHECKS);
    if (count_crowded(map, others, others->count / LINE_CHECKS * 3 / 2 + 12) == 0) {
        *map = duo_line_map(map->lowest, map->highest, buckets);
    } else {
        *map = curve_map(others, buckets, tables);
    }
    return fits(map, others);
}

duo_bucket_map duo_fit_map(duo_sample sample, size_t buckets, size_t key_size,
                           duo_map_tables *tables) {
    const other_keys others = leave_out_frequent(sample);
    const uint32_t extra_buckets = others.gap_size > 0 ? 2 : 0;
    duo_bucket_map map;
    if (fit_by_position(&others, buckets - extra_buckets, tables, &map)) {
        map.buckets += extra_buckets;
    } else {
        map = tree_map(sample, buckets, key_size, tables);
    }
    map.has_frequent = others.gap_size > 0;
    map.frequent = sample.keys[others.gap];
    return map;
}

#include "cpu/leaves/map.h"

#include "lib/core/base.h"

enum { POSITION_BITS = 30, COARSE_BUCKETS = 16 };

static duo_bucket_map scaled(duo_key_range range, size_t buckets, unsigned position_bits) {
    const unsigned width = duo_bit_width(range.highest - range.lowest);
    return (duo_bucket_map){.lowest = range.lowest,
                            .highest = range.highest,
                            .down = width > position_bits ? width - position_bits : 0,
                            .up = width > position_bits ? 0 : position_bits - width,
                            .buckets = (uint32_t)buckets};
}

static uint32_t position_of(const duo_bucket_map *map, uint64_t radix_key) {
    const uint32_t position = (uint32_t)((radix_key - map->lowest) >> map->down) << map->up;
    return map->logarithmic ? duo_log_position(position) : position;
}

duo_bucket_map duo_straight_map(duo_key_range range, size_t buckets) {
    duo_bucket_map map = scaled(range, buckets, POSITION_BITS);
    map.slope = (map.buckets << 19) / ((position_of(&map, map.highest) >> 11) + 1);
    return map;
}

static bool is_even(duo_key_range range, const uint64_t *sample, size_t size) {
    const duo_bucket_map coarse = duo_straight_map(range, COARSE_BUCKETS);
    size_t counts[COARSE_BUCKETS] = {0};
    size_t most = 0;
    for (size_t i = 0; i < size; i++) {
        most =
            duo_max(most, ++counts[duo_straight_bucket(&coarse, position_of(&coarse, sample[i]))]);
    }
    return most <= size / COARSE_BUCKETS * 3 / 2 + 8;
}

duo_bucket_map duo_fitted_map(duo_key_range range, size_t buckets, const uint64_t *sample,
                              size_t sample_size, duo_curve_interval *curve) {
    if (is_even(range, sample, sample_size)) {
        return duo_straight_map(range, buckets);
    }
    /* Fewer intervals where setting them up would show. 4096 still give each binade of doubles one.
     */
    duo_bucket_map map = scaled(range, buckets, POSITION_BITS - (sample_size < 1024 ? 2 : 0));
    size_t tiny = 0;
    for (size_t i = 0; i < sample_size; i++) {
        tiny += position_of(&map, sample[i]) >> DUO_INTERVAL_BITS == 0;
    }
    map.logarithmic = sample_size >= 1024 && tiny > sample_size / 16;
    const size_t intervals = (position_of(&map, map.highest) >> DUO_INTERVAL_BITS) + 1;
    memset(curve, 0, intervals * sizeof *curve);
    for (size_t i = 0; i < sample_size; i++) {
        curve[position_of(&map, sample[i]) >> DUO_INTERVAL_BITS]++;
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an empty sample is even */
    const uint64_t step = (((uint64_t)buckets << (DUO_HEIGHT_BITS + 32)) - 1) / sample_size;
    uint64_t height = 0;
    for (size_t interval = 0; interval < intervals; interval++) {
        const uint32_t start = (uint32_t)(height >> 32);
        height += curve[interval] * step;
        curve[interval] = start << 16 | ((uint32_t)(height >> 32) - start);
    }
    map.curve = curve;
    return map;
}

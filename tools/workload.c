#include "tools/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BLOCK = 1 << 20 }; /* keys from one stream of random numbers */

const char *const pattern_names[PATTERNS] = {
    "uniform", "bits",        "equal",         "16-distinct", "sorted",       "reversed",
    "zipf",    "and2",        "and3",          "and4",        "and5",         "20-bit",
    "morton",  "few-highs",   "nearly-sorted", "narrow",      "normal",       "appended",
    "clumps",  "copies",      "long-buckets",  "stray-bits",  "broken-order", "edges",
    "amounts", "activations", "long-tail",     "times",       "cells",        "time-step"};

typedef struct {
    unsigned vertex_bits;
    bool renumbered; /* the vertices, so that a number says nothing of the degree */
    double usual_amount;
    double amount_sigma;
    double activation_threshold;
    double tail_sigma;
    unsigned most_places_late;
    unsigned particles_in_cell;
    unsigned percent_moved;
} field_parameters;

static const field_parameters variants[PATTERN_VARIANTS] = {
    {22, false, 25, 1.1, 0, 2, 32, 30, 5},
    {22, true, 8, 1.0, 0.5, 1, 8, 12, 2},
    {25, false, 60, 1.3, -0.4, 4, 64, 100, 10},
};

/* What a key may depend on. */
typedef struct {
    key_pattern pattern;
    unsigned width;
    size_t count;
    const field_parameters *field;
} key_recipe;

size_t key_size_of(duosort_key_type type) {
    static const size_t sizes[] = {
        [DUOSORT_U8] = 1,    [DUOSORT_I8] = 1,    [DUOSORT_U16] = 2,  [DUOSORT_I16] = 2,
        [DUOSORT_U32] = 4,   [DUOSORT_I32] = 4,   [DUOSORT_U64] = 8,  [DUOSORT_I64] = 8,
        [DUOSORT_F32] = 4,   [DUOSORT_F64] = 8,   [DUOSORT_F16] = 2,  [DUOSORT_BF16] = 2,
        [DUOSORT_U128] = 16, [DUOSORT_I128] = 16, [DUOSORT_BYTES] = 0};
    return sizes[type];
}

/* SplitMix64 (Steele, Lea and Flood). */
static uint64_t next_random(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t x = (*state ^ *state >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static uint64_t hashed(uint64_t value) { return next_random(&value); }

static double next_fraction(uint64_t *state) {
    return (double)(next_random(state) >> 11) * 0x1p-53;
}

/* Each coordinate is a cluster's centre plus a bell-shaped offset of up to a 32nd of the box. */
static uint64_t morton_code(unsigned width, uint64_t *state) {
    const unsigned bits = width / 3;
    const uint64_t cluster = next_random(state) % 64;
    uint64_t code = 0;
    for (unsigned axis = 0; axis < 3; axis++) {
        const uint64_t noise = next_random(state);
        const uint64_t offset =
            (noise & 0xfffff) + (noise >> 20 & 0xfffff) + (noise >> 40 & 0xfffff);
        const uint64_t coordinate = (hashed(3 * cluster + axis) + offset / 3) % (1U << 24);
        for (unsigned bit = 0; bit < bits; bit++) {
            code |= (coordinate >> (24 - bits + bit) & 1) << (3 * bit + axis);
        }
    }
    return code;
}

/* The Box-Muller transform. */
static double next_normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(1 - next_fraction(state)));
    return radius * cos(2 * M_PI * next_fraction(state));
}

/* R-MAT (Chakrabarti, Zhan and Faloutsos), with Graph 500's odds for the four quadrants. */
static uint64_t graph_edge(const key_recipe *recipe, uint64_t *state) {
    const unsigned half = recipe->width / 2;
    const unsigned bits = recipe->field->vertex_bits < half ? recipe->field->vertex_bits : half;
    uint64_t source = 0;
    uint64_t target = 0;
    for (unsigned bit = 0; bit < bits; bit++) {
        const uint64_t percent = next_random(state) % 100;
        source = source << 1 | (percent >= 76);
        target = target << 1 | ((percent >= 57 && percent < 76) || percent >= 95);
    }
    if (recipe->field->renumbered) {
        source = hashed(source) % (UINT64_C(1) << bits);
        target = hashed(target) % (UINT64_C(1) << bits);
    }
    return source << half | target;
}

/* The cells fill a periodic cube, row by row. */
static uint64_t particle_cell(const key_recipe *recipe, size_t index, uint64_t *state) {
    const uint64_t load = recipe->field->particles_in_cell;
    const uint64_t cells = recipe->count / load + 1;
    if (recipe->pattern == PATTERN_CELLS) {
        return next_random(state) % cells;
    }
    const uint64_t even = index / load;
    const uint64_t cell = even + (index % load > hashed(even) % load);
    if (next_random(state) % 100 >= recipe->field->percent_moved) {
        return cell % cells;
    }
    const uint64_t side = (uint64_t)cbrt((double)cells);
    const uint64_t steps[] = {1, side, side * side};
    const uint64_t way = next_random(state) % 6;
    return (way < 3 ? cell + steps[way] : cell + cells - steps[way - 3]) % cells;
}

static uint64_t misleading_key(const key_recipe *recipe, size_t index, uint64_t *state) {
    enum {
        CLUMP = 100,
        COPIES = 12,
        LONG_BUCKET = 8000,
        DISTINCT = 50000,
        STRAYS = 64,
        STRETCH = 20000
    };
    const uint64_t key = next_random(state);
    const uint64_t dice = next_random(state);
    const size_t count = recipe->count;
    const uint64_t low_bits = UINT64_MAX >> (64 - recipe->width) >> 16;
    switch (recipe->pattern) {
    case PATTERN_CLUMPS:
        return dice % 100 < 3 ? hashed(key % (count * 3 / 100 / CLUMP + 1)) ^ dice >> 60 : key;
    case PATTERN_COPIES:
        return hashed(key % (count / COPIES + 1));
    case PATTERN_LONG_BUCKETS:
        return dice % 2 ? (hashed(dice / 2 % (count / 2 / LONG_BUCKET + 1)) & ~low_bits) |
                              (key & low_bits)
                        : key;
    case PATTERN_STRAY_BITS:
        return hashed(key % DISTINCT) ^ (uint64_t)(dice % count < STRAYS) << (dice >> 58);
    default:
        return particle_cell(
            recipe, index - count / 2 < STRETCH && index % 3 == 0 ? key % count : index, state);
    }
}

static double next_real(const key_recipe *recipe, uint64_t *state) {
    const field_parameters *field = recipe->field;
    if (recipe->pattern == PATTERN_UNIFORM) {
        return 2 * next_fraction(state) - 1;
    }
    const double normal = next_normal(state);
    switch (recipe->pattern) {
    case PATTERN_AMOUNTS:
        return round(100 * field->usual_amount * exp(field->amount_sigma * normal)) / 100;
    case PATTERN_ACTIVATIONS:
        return normal > field->activation_threshold ? normal - field->activation_threshold : 0;
    case PATTERN_LONG_TAIL:
        return exp(field->tail_sigma * normal);
    default:
        return normal;
    }
}

static bool is_real(key_pattern pattern) {
    return pattern == PATTERN_UNIFORM || pattern == PATTERN_NORMAL ||
           (pattern >= PATTERN_AMOUNTS && pattern <= PATTERN_LONG_TAIL);
}

static uint64_t make_real(const key_recipe *recipe, uint64_t *state) {
    const double wide = next_real(recipe, state);
    const float narrow = (float)wide;
    uint64_t wide_bits;
    uint32_t narrow_bits;
    memcpy(&wide_bits, &wide, sizeof wide);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    return recipe->width == 64 ? wide_bits : narrow_bits;
}

/* Bits above `width` are dropped by the caller. */
static uint64_t make_key(const key_recipe *recipe, size_t index, uint64_t *state) {
    enum { APPENDED = 100, NANOSECONDS_APART = 1000 };
    const key_pattern pattern = recipe->pattern;
    const unsigned width = recipe->width;
    const size_t count = recipe->count;
    uint64_t key = next_random(state);
    const uint64_t step = UINT64_MAX / count;
    switch (pattern) {
    case PATTERN_EQUAL:
        return hashed(0);
    case PATTERN_SIXTEEN:
        return hashed(key % 16);
    case PATTERN_SORTED:
        return (index * step + key % step) >> (64 - width);
    case PATTERN_REVERSED:
        return ((count - 1 - index) * step + key % step) >> (64 - width);
    case PATTERN_ZIPF:
        return (uint64_t)exp(next_fraction(state) * log((double)count));
    case PATTERN_AND2:
    case PATTERN_AND3:
    case PATTERN_AND4:
    case PATTERN_AND5:
        for (key_pattern more = PATTERN_AND2; more <= pattern; more++) {
            key &= next_random(state);
        }
        return key;
    case PATTERN_20_BIT:
        return key % (1U << 20);
    case PATTERN_MORTON:
        return morton_code(width, state);
    case PATTERN_FEW_HIGHS:
        return hashed(key % 16) << width / 2 | key >> (64 - width / 2);
    case PATTERN_NEARLY_SORTED:
        return (next_random(state) % 100 == 0 ? key : index * step + key % step) >> (64 - width);
    case PATTERN_NARROW:
        return (next_random(state) % 10 == 0 ? key : UINT64_MAX / 3 + (key >> 12)) >> (64 - width);
    case PATTERN_NORMAL:
        return (uint64_t)((8 + fmin(fmax(next_normal(state), -7), 7)) * 0x1p60) >> (64 - width);
    case PATTERN_APPENDED:
        return (count - index <= APPENDED ? key : index * step + key % step) >> (64 - width);
    case PATTERN_CLUMPS:
    case PATTERN_COPIES:
    case PATTERN_LONG_BUCKETS:
    case PATTERN_STRAY_BITS:
    case PATTERN_BROKEN_ORDER:
        return misleading_key(recipe, index, state);
    case PATTERN_EDGES:
        return graph_edge(recipe, state);
    case PATTERN_AMOUNTS:
    case PATTERN_ACTIVATIONS:
    case PATTERN_LONG_TAIL:
        return (uint64_t)(100 * next_real(recipe, state) + 0.5);
    case PATTERN_TIMES:
        return UINT64_C(1700000000000000000) + index * NANOSECONDS_APART -
               key % ((uint64_t)recipe->field->most_places_late * NANOSECONDS_APART);
    case PATTERN_CELLS:
    case PATTERN_TIME_STEP:
        return particle_cell(recipe, index, state);
    default:
        return key;
    }
}

static void make_block(void *keys, duosort_key_type type, size_t count, key_pattern pattern,
                       uint64_t seed, size_t first) {
    const size_t size = key_size_of(type);
    const key_recipe recipe = {pattern, 8 * (unsigned)size, count,
                               &variants[seed % PATTERN_VARIANTS]};
    const bool reals = is_real(pattern) && type >= DUOSORT_F32;
    uint64_t state = hashed(seed + (first << 20));
    for (size_t i = first; i < count && i < first + BLOCK; i++) {
        const uint64_t key = reals ? make_real(&recipe, &state) : make_key(&recipe, i, &state);
        if (size == sizeof(uint64_t)) {
            ((uint64_t *)keys)[i] = key;
        } else if (size == sizeof(uint32_t)) {
            ((uint32_t *)keys)[i] = (uint32_t)key;
        } else if (size == sizeof(uint16_t)) {
            ((uint16_t *)keys)[i] = (uint16_t)key;
        } else {
            ((uint8_t *)keys)[i] = (uint8_t)key;
        }
    }
}

void make_keys(void *keys, duosort_key_type type, size_t count, key_pattern pattern,
               uint64_t seed) {
#ifdef _OPENMP
#pragma omp parallel for if (count > 4 * (size_t)BLOCK)
#endif
    for (size_t first = 0; first < count; first += BLOCK) {
        make_block(keys, type, count, pattern, seed, first);
    }
}

double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_samples(const void *first, const void *second) {
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

double median_of(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_samples);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

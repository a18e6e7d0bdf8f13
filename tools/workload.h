/* Seeded inputs for the benchmarks, and the arithmetic on their timings. */
#ifndef DUOSORT_WORKLOAD_H
#define DUOSORT_WORKLOAD_H

#include "duosort.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    PATTERN_UNIFORM, /* integers over their whole range; floats from -1 to 1 */
    PATTERN_BITS,    /* random bits, which for floats includes NaNs */
    PATTERN_EQUAL,
    PATTERN_SIXTEEN, /* distinct values */
    PATTERN_SORTED,
    PATTERN_REVERSED,
    PATTERN_ZIPF, /* the value k with a frequency of about 1 / k */
    PATTERN_AND2, /* the AND of so many random words */
    PATTERN_AND3,
    PATTERN_AND4,
    PATTERN_AND5,
    PATTERN_20_BIT,
    PATTERN_MORTON,        /* codes of points in 64 clusters, in three dimensions */
    PATTERN_FEW_HIGHS,     /* 16 distinct high halves above random low halves */
    PATTERN_NEARLY_SORTED, /* one key in 100 is random */
    PATTERN_NARROW,        /* 90% within a 4096th of the range */
    PATTERN_NORMAL,        /* floats with a deviation of 1, integers of a 16th of their range */
    PATTERN_APPENDED,      /* sorted, but for a few random keys at the end */

    /* Made to mislead the GPU's samples. */
    PATTERN_CLUMPS,       /* uniform, but 3% are in clumps of 100 neighbouring values */
    PATTERN_COPIES,       /* uniform values, with 12 copies of each */
    PATTERN_LONG_BUCKETS, /* half are in runs of 8000 that share their top 16 bits */
    PATTERN_STRAY_BITS, /* 50,000 distinct values, and a few that differ from one in a single bit */
    PATTERN_BROKEN_ORDER, /* a time step, but for one stretch in which every third key is far off */

    /* The field keys, which programs really sort. Their parameters depend on the seed's variant. */
    PATTERN_EDGES,       /* of a power-law graph: the source in the high half, the target below */
    PATTERN_AMOUNTS,     /* log-normal, with two decimals; as integers, in hundredths */
    PATTERN_ACTIVATIONS, /* normal, with those below a threshold set to zero */
    PATTERN_LONG_TAIL,   /* log-normal */
    PATTERN_TIMES,       /* nanoseconds, each at most a few dozen places late */
    PATTERN_CELLS,       /* the cell numbers of shuffled particles */
    PATTERN_TIME_STEP,   /* the same in the last step's order, with some in a neighbouring cell */
    PATTERNS
} key_pattern;

enum { PATTERN_VARIANTS = 3 }; /* a seed's variant is its remainder by this */

extern const char *const pattern_names[PATTERNS];

/* 0 for DUOSORT_BYTES. */
size_t key_size_of(duosort_key_type type);

void make_keys(void *keys, duosort_key_type type, size_t count, key_pattern pattern, uint64_t seed);

double now_seconds(void);

/* Reorders the samples. */
double median_of(double *samples, size_t count);

#ifdef __cplusplus
}
#endif

#endif

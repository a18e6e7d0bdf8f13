/* The work area in which a leaf orders one bucket. The includer first defines `word`. */
#ifndef DUOSORT_BENCH_H
#define DUOSORT_BENCH_H

#include "cpu/leaves/quicksort-inl.h"
#include "lib/core/base.h"

enum {
    SLOT_DEPTH = MOST_ROWS,
    SLOT_LOAD = 8 /* on average, at which one slot in 270 overflows */
};

typedef struct {
    uint32_t begin;
    uint32_t count;
} stretch;

/* A tag that its slot had no room for. */
typedef struct {
    uint32_t slot;
    uint32_t tag;
} spill;

/* What gets sorted is a 32-bit *tag* for each key. It is the key's whole code if that says all
 * about its element. Otherwise it is some bits of the rank above the element's *spot* in the
 * bucket, which makes any sort of tags stable, and as fast for wide elements as for narrow ones. */
typedef struct {
    size_t count;
    word *ranks;
    word lowest;
    word spread;
    unsigned spot_bits; /* 0 where tags are codes */
    uint32_t *sorted;   /* the tags in the end */
    uint32_t *spares[2];
    spill *spills;   /* over both spares */
    uint32_t *cells; /* a row for each depth, with a column for each slot */
    size_t stride;
    uint32_t *loads; /* of each slot */
    stretch *overflowed;
    duo_upcoming *upcoming;
} workbench;

/* An odd number of cache lines to a row, so that the rows fall into different sets. */
INLINE size_t stride_for(size_t count) { return ((count / SLOT_LOAD / 16 + 1) | 1) * 16; }

INLINE size_t with_slack(size_t count) { return (count + 15) / 16 * 16 + NETWORK_WORDS; }

static size_t bench_size(size_t count) {
    return with_slack(count) * (sizeof(word) + 3 * sizeof(uint32_t)) +
           (SLOT_DEPTH + 1) * stride_for(count) * sizeof(uint32_t) +
           (count / SLOT_DEPTH + 1) * sizeof(stretch);
}

INLINE void arrange_bench(size_t count, void *memory, workbench *bench) {
    bench->count = count;
    bench->stride = stride_for(count);
    bench->ranks = memory;
    bench->sorted = (void *)(bench->ranks + with_slack(count));
    bench->spares[0] = bench->sorted + with_slack(count);
    bench->spares[1] = bench->spares[0] + with_slack(count);
    bench->spills = (void *)bench->spares[0];
    bench->cells = bench->spares[1] + with_slack(count);
    bench->loads = bench->cells + SLOT_DEPTH * bench->stride;
    bench->overflowed = (void *)(bench->loads + bench->stride);
}

INLINE uint32_t spot_mask(const workbench *bench) { return (1U << bench->spot_bits) - 1; }

/* Sorts a stretch in the midst of the sorted tags. */
static void sort_again(const workbench *bench, uint32_t *tags, size_t count) {
    quicksort(tags, bench->spares[0], count, bench->spares[1], 0);
    memcpy(tags, bench->spares[1], count * sizeof *tags);
}

#endif

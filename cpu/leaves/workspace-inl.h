/* The work area in which a leaf orders one bucket. The includer first defines `word`. */
#ifndef DUOSORT_WORKSPACE_H
#define DUOSORT_WORKSPACE_H

#include "cpu/leaves/leaves.h"
#include "cpu/leaves/quicksort-inl.h"
#include "lib/core/base.h"

enum {
    BIN_DEPTH = MOST_ROWS,
    BIN_LOAD = 8 /* on average, at which one bin in 270 overflows */
};

typedef struct {
    uint32_t begin;
    uint32_t count;
} span;

/* A packed key that its bin had no room for. */
typedef struct {
    uint32_t bin;
    uint32_t packed_key;
} spill;

/* What gets sorted is a 32-bit *packed key* for each key. It is the key's whole ordered key if that
 * says all about its element. Otherwise it is some bits of the radix key above the element's *local
 * index* in the bucket, which makes any sort of packed keys stable, and as fast for wide elements
 * as for narrow ones. */
typedef struct {
    size_t count;
    word *radix_keys;
    word lowest;
    word spread;
    unsigned local_index_bits; /* 0 where packed keys are ordered keys */
    uint32_t *sorted;          /* the packed keys in the end */
    uint32_t *spares[2];
    spill *spills;     /* over both spares */
    uint32_t *entries; /* a row for each depth, with a column for each bin */
    size_t stride;
    uint32_t *loads; /* of each bin */
    span *overflowed;
    duo_upcoming *upcoming;
} leaf_workspace;

/* An odd number of cache lines to a row, so that the rows fall into different sets. */
INLINE size_t stride_for(size_t count) { return ((count / BIN_LOAD / 16 + 1) | 1) * 16; }

INLINE size_t with_slack(size_t count) { return (count + 15) / 16 * 16 + NETWORK_WORDS; }

static size_t workspace_size(size_t count) {
    return with_slack(count) * (sizeof(word) + 3 * sizeof(uint32_t)) +
           (BIN_DEPTH + 1) * stride_for(count) * sizeof(uint32_t) +
           (count / BIN_DEPTH + 1) * sizeof(span);
}

INLINE void arrange_workspace(size_t count, void *memory, leaf_workspace *workspace) {
    workspace->count = count;
    workspace->stride = stride_for(count);
    workspace->radix_keys = memory;
    workspace->sorted = (void *)(workspace->radix_keys + with_slack(count));
    workspace->spares[0] = workspace->sorted + with_slack(count);
    workspace->spares[1] = workspace->spares[0] + with_slack(count);
    workspace->spills = (void *)workspace->spares[0];
    workspace->entries = workspace->spares[1] + with_slack(count);
    workspace->loads = workspace->entries + BIN_DEPTH * workspace->stride;
    workspace->overflowed = (void *)(workspace->loads + workspace->stride);
}

INLINE uint32_t local_index_mask(const leaf_workspace *workspace) {
    return (1U << workspace->local_index_bits) - 1;
}

/* Sorts a span in the midst of the sorted packed keys. */
static void sort_again(const leaf_workspace *workspace, uint32_t *packed_keys, size_t count) {
    quicksort(packed_keys, workspace->spares[0], count, workspace->spares[1], 0);
    memcpy(packed_keys, workspace->spares[1], count * sizeof *packed_keys);
}

#endif

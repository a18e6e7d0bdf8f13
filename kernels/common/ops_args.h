/* The structs that pass between the host and the kernels in kernels/ops. Compiled both as C and as
 * OpenCL C; wide fields come first, so that both lay them out alike. */
#ifndef DUOSORT_OPS_ARGS_H
#define DUOSORT_OPS_ARGS_H

#ifndef __OPENCL_C_VERSION__
#include "rules.h"
#endif

enum {
    MAX_BLOCKS = 63, /* bounds: blocks of bins for each work-group, which keeps their edges */
    MAX_CLUSTER = 16 /* consecutive work-items that share a partial sum */
};

enum { ABSENT_BOUND, ABSENT_FILL, ABSENT_UNTOUCHED }; /* as duosort_absent */

typedef struct {
    key_column column;
    uint64_t count;
} column_args;

/* For a count in a buffer. */
typedef struct {
    uint64_t elements_each;
    uint32_t size;
    uint32_t unused;
} group_limit;

typedef struct {
    group_limit limit;
    uint64_t count;
    uint64_t stride;
    uint64_t key_offset;
    uint64_t high_part; /* the last key's top 8 bytes, or all of a shorter one */
    uint32_t low_byte;  /* each of its others */
    uint32_t key_size;
    uint32_t fills;
    uint32_t unused;
} pad_args;

typedef struct {
    group_limit limit;
    uint64_t count;
    uint64_t range; /* indices from this one on are ignored */
    uint64_t words;
    uint64_t from_words; /* from one element to the next, which is more if a slice of each moves */
    uint64_t to_words;
    uint64_t index_base;
    uint32_t size;
    uint32_t index_size;
    uint32_t scatters;
    uint32_t in_slabs;
} reorder_args;

typedef struct {
    uint64_t count;
    uint32_t size;
    uint32_t inclusive;
} scan_args;

/* A chained scan's tile is so many times as long as that of scan.cl, because no loads are in flight
 * during a look-back. */
enum { CHAINED_PARTS = 2, MAX_STATUS_WORDS = 3 };

/* The words in which a chained scan publishes a sum of this size. Each tile has two sums. */
INLINE uint32_t status_words_for(uint32_t size) { return size / 4 + 1; }

typedef struct {
    key_column column;
    uint64_t count;   /* of the sorted keys */
    uint64_t entries; /* bins, or queries */
    uint64_t fill;
    uint32_t index_size;
    uint32_t absent;
    uint32_t reversed;   /* bounds: the keys descend, but the column's order ascends */
    uint32_t is_first;   /* add_ranks: the other piece is the first to be searched */
    uint32_t is_earlier; /* add_ranks: the other piece precedes this one, so its ties come first */
    uint32_t unused;
} search_args;

#endif

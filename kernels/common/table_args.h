/* The structs that pass between the host and the kernels in kernels/keys and kernels/numbers.
 * Compiled both as C and as OpenCL C; wide fields come first, so that both lay them out alike. */
#ifndef DUOSORT_TABLE_ARGS_H
#define DUOSORT_TABLE_ARGS_H

#ifndef __OPENCL_C_VERSION__
#include "rules.h"
#endif

/* ---- Keys of any format ---- */

enum {
    KEY_ENTRIES = 16,
    PART_ROWS = 8 /* elements whose keys a work-item loads together */
};

enum { ENTRY_UNSIGNED, ENTRY_SIGNED, ENTRY_FLOAT, ENTRY_STRING }; /* as key_kind */

/* An element's *compound key* is a string of bits: the radix keys of all its keys, and then its
 * index. So no two are equal, and their order is that of a stable sort. */
typedef struct {
    uint64_t at;        /* the byte offset of the first element's key in its buffer */
    uint64_t nan_above; /* as in key_order; all ones in the total order */
    uint32_t stride;
    uint32_t size;
    uint32_t begin; /* its bits in the compound key */
    uint32_t end;
    uint32_t skipped; /* its high bits that lie above the bit range */
    uint16_t kind;
    uint16_t descending;
} key_entry;

/* A kernel takes it after a buffer for each entry. Keys without a compared bit have no entry. */
typedef struct {
    key_entry entries[KEY_ENTRIES];
    uint64_t count; /* of the elements */
    uint32_t key_count;
    uint32_t key_bits; /* in the compound key, before the index */
    uint32_t index_bits;
    uint32_t unused;
} key_layout;

/* A *prefix* is the first `bits` bits of a compound key, as an unsigned key of `size` bytes. */
typedef struct {
    uint64_t count;
    uint64_t index_base;
    uint64_t segment_count;
    uint32_t bits;
    uint32_t size;
    uint32_t index_size;  /* of the indices that are sorted along */
    uint32_t offset_size; /* of the caller's offsets, ranks and counts */
    uint32_t pass;
    uint32_t skips_shared; /* prefixes start at the first bit in which keys differ */
} prefix_args;

enum {
    TIE_WAY_BITS = 2, /* a pass over ties merges four runs */
    MAX_REACH = 255,  /* see ties.cl */
    TIE_MARK_SPACING = 128
};

/* A key_range for each mark follows, and then two bytes for each element. */
typedef struct {
    uint64_t count;    /* of the elements, without the padding of a list */
    uint32_t passes;   /* that the longest tie needs */
    uint32_t unshared; /* the keys' bits from the first one in which they differ */
} ties_header;

/* For `length` elements that tie. It is even, so that they end in the buffers they started in. */
INLINE uint32_t tie_passes_for(uint64_t length) {
    uint32_t passes = 0;
    for (length -= 1; length > 0; length >>= 2 * TIE_WAY_BITS) {
        passes += 2;
    }
    return passes;
}

/* ---- Groups ---- */

enum { HEAD_ROWS = 32 }; /* elements for each work-item, whose flags fill a uint */

typedef struct {
    uint64_t heads;
    uint64_t last_head;
} span_heads;

typedef struct {
    key_order order; /* of plain keys */
    uint64_t count;
    uint64_t room;
    uint64_t starts_at; /* from the spans to what map_blocks would write; 0 if nothing needs it */
    uint32_t index_size;
    uint32_t record_size; /* of one word, if keys are to be written */
    uint32_t is_float;
    uint32_t unused;
} group_args;

/* ---- Selection ---- */

enum {
    SELECT_BITS = 11, /* of a digit; the last of each 64 bits is shorter */
    SELECT_RADIX = 1 << SELECT_BITS,
    SELECT_ROUNDS_PER_WORD = 6,
    MAX_SELECT_WORDS = 34,    /* see MAX_SELECTED_KEY_BITS */
    SAMPLED_TILE_PERIOD = 64, /* a sample is one tile in so many */
    SELECT_STAGE = 1024       /* indices that a work-group holds, to append them with one atomic */
};

/* The leading bits of a compound key that so many rounds settle. */
INLINE uint32_t bits_settled_by(uint32_t rounds) {
    return rounds / SELECT_ROUNDS_PER_WORD * 64 + rounds % SELECT_ROUNDS_PER_WORD * SELECT_BITS;
}

typedef struct {
    uint32_t below;  /* elements whose settled bits are below the threshold's */
    uint32_t tied;   /* and those whose are equal */
    uint32_t listed; /* the length of the short list, or 0 before there is one */
    uint32_t is_done;
} select_progress;

/* A launch cannot read what it writes, so rounds take turns in these arrays. */
typedef struct {
    uint64_t thresholds[2][MAX_SELECT_WORDS];
    select_progress progress[2];
    uint32_t candidates; /* these two count the indices that have been appended */
    uint32_t listed;
    uint32_t left_out; /* elements that precede all candidates */
    uint32_t guessed; /* elements that the first round listed on a guess, or would have with room */
    uint32_t counts[3][SELECT_RADIX];
} select_control;

typedef struct {
    uint64_t index_base;
    uint32_t rank; /* unless it is in a buffer */
    uint32_t keeps_below;
    uint32_t max_candidates;
    uint32_t max_listed;
    uint32_t round;
    uint32_t index_size;
    uint32_t sampled_rank; /* what the rank is at most likely to be in the sample; 0 without one */
    uint32_t is_sample;    /* this launch only counts the first digit of a sample */
} select_args;

typedef struct {
    uint64_t count;   /* of the sorted indices */
    uint64_t entries; /* ranks, or places for each segment */
    uint64_t segment_count;
    uint64_t index_base;
    uint32_t index_size;
    uint32_t offset_size;
    uint32_t class_size;
    uint32_t unused;
} rank_args;

/* ---- Reductions and scans ---- */

enum { ADD_INTEGERS, ADD_FLOATS, KEEP_FIRST };

enum { BLOCK_BITS = 8, BLOCK_LENGTH = 1 << BLOCK_BITS }; /* see reduce.cl */

/* A *leaf* of numbers is loaded at once. With a longer one, fewer work-groups fit a GPU's
 * registers. */
enum { LEAF_BITS = 3, LEAF = 1 << LEAF_BITS };

typedef struct {
    key_order order;   /* for KEEP_FIRST */
    uint64_t identity; /* combined with any number, it gives that number */
    uint64_t empty;    /* the result for no numbers */
    uint64_t count;
    uint64_t segment_count;
    uint32_t offset_size;
    uint32_t components;
    uint32_t operation;
    uint32_t is_float;
    uint32_t level;
    uint32_t inclusive;
} number_args;

/* Where a level of a reduction's partial results starts, in elements. The first level is 1. */
INLINE uint64_t level_start(uint64_t count, uint32_t level) {
    uint64_t start = 0;
    for (uint32_t lower = 1; lower < level; lower++) {
        start += (count >> lower * BLOCK_BITS) + 1;
    }
    return start;
}

#endif

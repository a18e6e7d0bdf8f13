/* The structs that pass between the host and the sorting kernels. Compiled both as C and as
 * OpenCL C; wide fields come first, so that both lay them out alike. */
#ifndef DUOSORT_SORT_ARGS_H
#define DUOSORT_SORT_ARGS_H

#ifndef __OPENCL_C_VERSION__
#include "rules.h"
#endif

enum {
    DIGIT_BITS = 8,
    RADIX = 1 << DIGIT_BITS,
    MAX_DIGITS = 8,
    MAPPED_SAMPLES = 3, /* see radix/sample.cl */
    INTERVAL_BITS = 12, /* the sign and exponent of an f64; see radix/float_map.cl */
    INTERVALS = 1 << INTERVAL_BITS,
    INTERVAL_SAMPLE_SIZE = 2048, /* for each work-group, in one round of loads on a GPU */
    /* A splitter is the median of so many keys. If a twentieth of the keys are too high, so is
     * one splitter in three million. */
    SPLITTER_KEYS = 16,
    SPLITTERS_PER_GROUP = 15, /* with the next one, their keys fill the largest work-group */
    SCAN_RUN = 16,            /* the square root of RADIX, for the schedule's scan in two levels */
    MERGE_WAYS = 16,          /* runs that one merge step joins */
    MERGE_SHARE = 32          /* the most keys that a work-group of the merge route places */
};

/* Keys and their payload start in the input buffer, and then move back and forth between the output
 * buffer and the alternate buffer. */
enum { BUFFER_INPUT, BUFFER_OUTPUT, BUFFER_ALTERNATE, SORT_BUFFER_COUNT };

typedef struct {
    key_order order;
    uint64_t count;
    uint64_t keys_at[SORT_BUFFER_COUNT]; /* byte offsets into the kernel's buffers */
    uint64_t payload_at[SORT_BUFFER_COUNT];
    uint64_t table_at; /* byte offset in the scratch; the layout depends on the kernel */
    uint64_t map_at;   /* the same of the float_map; 0 for none */
    uint64_t offsets_at;
    uint64_t groups_at;
    uint64_t segment_count;
    uint64_t index_base;
    uint32_t offset_size;
    uint32_t numbered; /* the input's payload is not stored: it is index_base plus the position */
    uint32_t in_place; /* the first step must not write the output */
    uint32_t digits;   /* in a radix key */
    uint32_t batch;    /* the keys in a batch of the local sort; 0 if none is enqueued */
    uint32_t min_saved_passes; /* for the local sort to be chosen */
    uint32_t spans;            /* ranges of the array, one for each work-group */
    uint32_t seed;             /* picks the histogram's sample */
    uint32_t pass;             /* of the schedule, of the merges of segments, or of find_branches */
    uint32_t from;             /* merge steps: the buffer to read */
    uint32_t to;               /* merge steps: the buffer to write */
    uint32_t run_length;       /* merge steps: the length of the runs to make or to join */
    uint32_t trie_slots;       /* on each level of the trie; 0 if find_branches is not enqueued */
    uint32_t samplers;         /* the histogram's work-groups that sample */
    uint32_t blocks;           /* of presorted keys; 0 if find_splitters is not enqueued */
    uint32_t block_length;
    uint32_t list_length;          /* the most outliers in a block, or for a bucket */
    uint32_t seeks_short_segments; /* measure_segments is enqueued */
} sort_args;

enum { TRIE_CLEAR, TRIE_ADD_SAMPLE, TRIE_ADD_ALL }; /* the launches of find_branches */

enum { PASS_IDLE, PASS_SCATTER, PASS_COPY };

/* The host enqueues a launch for every digit; the device decides what each one does. */
typedef struct {
    uint64_t sorted_bits; /* the bits of a radix key that are in order after this pass */
    uint32_t action;
    uint32_t digit;
    uint32_t from;
    uint32_t to;
    uint32_t ties_are_identical; /* every radix key equals its ordered key */
    uint32_t unused;
} pass_descriptor;

/* What the first launches gather with atomics. The schedule leaves it zero again, or for segments
 * the merges do. */
typedef struct {
    uint32_t varying[2]; /* low and high word: the bits in which radix keys differ */
    uint32_t lossy;      /* some radix key differs from its ordered key */
    uint32_t branching;  /* a bit for each digit at which the trie branches, and TRIE_WAS_BUILT */
    uint32_t disordered; /* the keys are not presorted */
    uint32_t long_segments; /* they do not suit sort_short_segments */
    uint32_t unused[2];     /* cached_load takes four words */
} key_summary;

/* How often the radix keys of a sample tie on one digit and all above it. */
typedef struct {
    uint32_t tied_pairs;
    uint32_t largest_tie;
    uint32_t commonest; /* the largest tie on this digit alone */
    uint32_t repeats;   /* keys that tie with an earlier one */
} sample_ties;

/* Running totals of the rare paths, by which tests know that they reached them. */
typedef struct {
    uint32_t repairs;  /* tiles ranked again */
    uint32_t waits;    /* look-backs that found a tile unpublished */
    uint32_t recounts; /* tiles that a look-back counted itself, after waiting too long */
    uint32_t unused;
} rare_paths;

/* The start of the scratch. Between sorts, its summary and its counts are zero. */
typedef struct {
    key_summary summary;
    union {
        uint32_t intervals[INTERVALS]; /* of the map's sample, before the histogram */
        /* Low and high words, as 64-bit atomics are optional. */
        uint32_t digits[MAX_DIGITS][2][RADIX];
    } counts;
    uint64_t starts[MAX_DIGITS][RADIX];
    rare_paths rare;
    sample_ties ties[MAX_DIGITS + MAPPED_SAMPLES];
    pass_descriptor passes[MAX_DIGITS];
    uint64_t varying;
    uint32_t local_bits;         /* low bits of a radix key that are left to the local sort, or 0 */
    uint32_t local_from;         /* the buffer that the local sort reads */
    uint32_t deferred;           /* ranges that the local sort has left to sort_deferred */
    uint32_t ties_are_identical; /* as in a pass */
    uint32_t is_mapped;          /* the passes are on the digits of the float_map's buckets */
    uint32_t was_presorted;      /* for tests */
    uint32_t had_short_segments; /* so the later launches have nothing to do */
    uint32_t unused;
} sort_control;

/* An entry for each interval, and then one for zero: its first bucket, above 16 bits for the number
 * of its buckets. */
typedef struct {
    uint32_t entries[INTERVALS + 1];
} float_map;

typedef struct {
    uint64_t begin;
    uint64_t end;
} key_range;

/* The start of a batch of output, in a merge of two neighbouring runs. */
typedef struct {
    uint64_t left; /* the next key of each run */
    uint64_t right;
    uint64_t middle; /* the end of each */
    uint64_t end;
} merge_cut;

/* The mean lengths of segments at which sort_short_segments is the faster on NVIDIA's GPUs. */
enum { MIN_SHORT_MEAN = 3, MAX_SHORT_MEAN = 16 };

INLINE bool has_short_mean(uint64_t count, uint64_t segments) {
    return count / MAX_SHORT_MEAN <= segments && segments <= count / MIN_SHORT_MEAN;
}

/* A congruential generator of full period, so that each number of rounds has its own result. */
INLINE uint32_t next_probe_state(uint32_t state) { return state * 1664525U + 1013904223U; }

#endif

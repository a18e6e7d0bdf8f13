/* A *job* is a call whose arguments have been checked. Backends trust it. */
#ifndef DUOSORT_JOB_H
#define DUOSORT_JOB_H

#include "lib/core/format.h"
#include "lib/core/operations.h"

/* An entry's arrays, and then the later keys that have arrays of their own. */
enum { DUO_MAX_ARRAYS = DUO_ROLES + DUOSORT_MAX_LATER_KEYS };

typedef struct {
    void *memory;  /* a host address or a cl_mem; NULL if the array is absent */
    size_t offset; /* in bytes; 0 on the host */
} duo_array;

/* A further array that is gathered by the indices of its entry's `order`, once those are known: a
 * later key, or more values. Its output is as long as keys_out would be, and padded likewise. */
typedef struct {
    duo_array input;
    duo_array output;
    size_t size;          /* of an element */
    const key_field *key; /* NULL for values */
} duo_moved_column;

/* The numbers of a scan or a reduction. */
typedef struct {
    key_kind kind;
    unsigned size; /* 4 or 8 */
    unsigned components;
} duo_numbers;

/* An output that is written in place equals its input. No other output overlaps anything, and no
 * size in bytes overflows. An array of no bytes is absent. */
typedef struct {
    duo_operation operation;
    const duo_format *format;
    size_t count;
    size_t kept;          /* how many elements the outputs take; in a top-k, k for each segment */
    size_t output_count;  /* kept, or more if the outputs are padded */
    size_t segment_count; /* 0 without segments, and in a sort of a single one */
    size_t entries;       /* bins, queries, ranks, a reduction's results, or the room for groups */
    size_t element_size;  /* of a scan, a reduction, a gather or a scatter */
    size_t range;         /* the length of the array that indices point into */
    uint64_t fill;
    duo_numbers numbers;
    duosort_reduction reduction;
    duosort_absent absent;
    bool inclusive;
    bool writes_sparsely; /* as the entry says, or as an argument does */

    /* A device sees these only in calls on buffers. */
    size_t column_count;
    duo_moved_column *columns;

    /* By role. Only the first array_count are set. */
    duo_role array_count;
    duo_array arrays[DUO_MAX_ARRAYS];
    size_t sizes[DUO_MAX_ARRAYS];  /* in bytes */
    size_t widths[DUO_MAX_ARRAYS]; /* of an element */
    const duo_array_rule *rules[DUO_MAX_ARRAYS];
} duo_job;

/* Starts a job without arrays, whose other counts are 0. */
void duo_start_job(duo_job *job, duo_operation operation, const duo_format *format, size_t count);

/* Once the counts are set, adds the arrays of the job's entry. An output that is NULL keeps its
 * size, as it may turn out to be in place. */
void duo_add_table_arrays(duo_job *job, const void *const memory[DUO_ROLES]);

/* Then adds the next later key, if the format has arrays for those. */
void duo_add_later_key(duo_job *job, duo_array array);

/* The role of the array that holds a key. Key 0 is the first. */
static inline duo_role duo_role_of_key(const duo_format *format, unsigned key) {
    return key > 0 && format->has_key_arrays ? DUO_ROLES + key - 1 : DUO_KEYS;
}

/* Gives the job one of its entry's optional arrays that it lacked. */
void duo_give_array(duo_job *job, duo_role role, void *memory);

/* The elements of an array that follows this rule. */
size_t duo_length_of(const duo_job *job, const duo_array_rule *rule);

/* Whether the job writes anything. */
bool duo_has_work(const duo_job *job);

static inline bool duo_is_output(const duo_job *job, duo_role role) {
    return job->rules[role]->usage > DUO_OPTIONAL_INPUT;
}

/* Whether the job writes no keys, because of DUOSORT_KEEP_KEYS. */
static inline bool duo_keeps_keys(const duo_job *job) {
    return job->format->keep_keys && job->rules[DUO_KEYS_OUT]->width == DUO_MOVED_RECORD;
}

/* Whether padding may lie among the `kept` elements. */
static inline bool duo_pads_segments(const duo_job *job) {
    return job->operation == DUO_OP_TOP && job->segment_count > 0;
}

/* Whether the output after this input may be the same array. */
static inline bool duo_may_be_in_place(const duo_job *job, duo_role input) {
    return input + 1 < job->array_count && job->rules[input + 1]->usage == DUO_IN_PLACE_OUTPUT;
}

static inline bool duo_same_array(duo_array a, duo_array b) {
    return a.memory == b.memory && a.offset == b.offset;
}

/* The kinds of sort that a plan is to be prepared for, and their largest count. */
typedef struct {
    size_t count;
    bool permutation;
    bool inverse;
    bool segments;
    bool top;
    bool select;
    bool merge;
    bool reduce;
    bool columns; /* more values */
} duo_workload;

/* An in-place sort of that kind, or a top-k of all its keys. It is only for planning, as its arrays
 * are at placeholder addresses. */
duo_job duo_model_job(const duo_format *format, duo_workload workload);

#endif

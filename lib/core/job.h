/* A *job* is a call whose arguments have been checked. Backends trust it. */
#ifndef DUOSORT_JOB_H
#define DUOSORT_JOB_H

#include "lib/core/format.h"
#include "lib/core/operations.h"

/* An entry's arrays, and the further columns that a call adds. Jobs live on the stack. */
enum { DUO_MAX_ARRAYS = 40 };

typedef struct {
    void *memory;  /* a host address or a cl_mem; NULL if the array is absent */
    size_t offset; /* in bytes; 0 on the host */
} duo_array;

/* An output that is written in place equals its input. No other output overlaps anything, and no
 * size in bytes overflows. An array of no bytes is absent. */
typedef struct {
    duo_operation operation;
    const duo_format *format;
    size_t count;
    size_t kept;          /* how many of the sorted keys the outputs take */
    size_t output_count;  /* kept, or more if the outputs are padded */
    size_t segment_count; /* 0 unless there are two or more */
    size_t entries;       /* bins, or queries */
    size_t element_size;  /* of a scan, a gather or a scatter */
    size_t range;         /* the length of the array that indices point into */
    uint64_t fill;
    duosort_absent absent;
    bool inclusive;
    bool writes_sparsely; /* as the entry says, or as an argument does */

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

/* Adds one more array, such as a second key column, whose elements have their own width. */
void duo_add_array(duo_job *job, const duo_array_rule *rule, const void *memory, size_t width);

/* Whether the job writes anything. */
bool duo_has_work(const duo_job *job);

static inline bool duo_is_output(const duo_job *job, duo_role role) {
    return job->rules[role]->usage != DUO_REQUIRED_INPUT;
}

/* Whether the output after this input may be the same array. */
static inline bool duo_may_be_in_place(const duo_job *job, duo_role input) {
    return input + 1 < job->array_count && job->rules[input + 1]->usage == DUO_IN_PLACE_OUTPUT;
}

static inline bool duo_same_array(duo_array a, duo_array b) {
    return a.memory == b.memory && a.offset == b.offset;
}

/* Both backends find the first k keys through chunks of this length. Take each chunk's first key in
 * the order: the chunks that hold the first k of those hold the first k of all. The result is 0 if
 * sorting all keys is about as fast. */
size_t duo_top_chunk(size_t count, size_t k);

/* The kinds of sort that a plan is to be prepared for, and their largest count. */
typedef struct {
    size_t count;
    bool permutation;
    bool inverse;
    bool segments;
    bool top;
} duo_workload;

/* An in-place sort of that kind, or a top-k of all its keys. It is only for planning, as its arrays
 * are at placeholder addresses. */
duo_job duo_model_job(const duo_format *format, duo_workload workload);

#endif

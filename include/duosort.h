/* duosort: stable sorting on GPUs and CPUs, with the same bytes from every backend.
 *
 * Start every struct from its _INIT macro. A struct begins with its own size and grows only at its
 * end, and a zero field means "default", so a program keeps working with later libraries.
 *
 * SPDX-License-Identifier: MIT */
#ifndef DUOSORT_H
#define DUOSORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define DUOSORT_API __attribute__((visibility("default")))
#else
#define DUOSORT_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors. The library never aborts, exits or hangs, and prints only under DUOSORT_VERBOSE. It
 * works in any floating-point environment, and leaves that as it was. The manual's page "Inside
 * your process" lists what is beyond its reach, such as an abort in an OpenCL driver. ---- */

typedef enum duosort_status {
    DUOSORT_OK = 0,
    DUOSORT_ERROR_INVALID = 1,    /* an argument or environment variable breaks a rule */
    DUOSORT_ERROR_TOO_LARGE = 2,  /* a count is past the limit of the plan or of an integer type */
    DUOSORT_ERROR_NO_MEMORY = 3,  /* host or device memory ran out */
    DUOSORT_ERROR_NO_DEVICE = 4,  /* OpenCL is needed, and no loader, platform or device fits */
    DUOSORT_ERROR_OPENCL = 5,     /* an OpenCL call failed, or a kernel failed its self-check */
    DUOSORT_ERROR_UNSUPPORTED = 6 /* this version or this processor cannot do what was asked */
} duosort_status;

/* A fixed phrase for a status. Never NULL. */
DUOSORT_API const char *duosort_strerror(duosort_status status);

/* The cause of this thread's latest failure: the argument and its limit, or the OpenCL code and
 * build log. Never NULL; valid until the thread's next call into the library. */
DUOSORT_API const char *duosort_last_error(void);

/* For libraries on top of this one: sets what duosort_last_error gives in this thread. */
DUOSORT_API void duosort_set_last_error(const char *message);

/* The version of the linked library, such as "0.1.0". */
DUOSORT_API const char *duosort_version(void);

/* ---- Keys ---- */

typedef enum duosort_key_type {
    DUOSORT_U8 = 1,
    DUOSORT_I8 = 2,
    DUOSORT_U16 = 3,
    DUOSORT_I16 = 4,
    DUOSORT_U32 = 5,
    DUOSORT_I32 = 6,
    DUOSORT_U64 = 7,
    DUOSORT_I64 = 8,
    DUOSORT_F32 = 9,
    DUOSORT_F64 = 10,
    DUOSORT_F16 = 11,  /* IEEE 754 binary16 */
    DUOSORT_BF16 = 12, /* the upper half of an F32 */
    DUOSORT_U128 = 13, /* in the host's byte order, aligned to 8 bytes */
    DUOSORT_I128 = 14,
    DUOSORT_BYTES = 15 /* a string of 1 to DUOSORT_MAX_KEY_SIZE bytes, in the order of memcmp */
} duosort_key_type;

enum { DUOSORT_MAX_KEY_SIZE = 4096, DUOSORT_MAX_LATER_KEYS = 15 };

/* ---- One-line calls: ascending, and safe from any thread. The sorts are in place. ---- */

DUOSORT_API duosort_status duosort_u32(uint32_t *keys, size_t count);
DUOSORT_API duosort_status duosort_i32(int32_t *keys, size_t count);
DUOSORT_API duosort_status duosort_u64(uint64_t *keys, size_t count);
DUOSORT_API duosort_status duosort_i64(int64_t *keys, size_t count);
DUOSORT_API duosort_status duosort_f32(float *keys, size_t count);
DUOSORT_API duosort_status duosort_f64(double *keys, size_t count);

/* Writes where each sorted key is, and leaves the keys as they are. Not for DUOSORT_BYTES. */
DUOSORT_API duosort_status duosort_argsort(duosort_key_type type, const void *keys, size_t count,
                                           size_t *permutation);

/* Moves a value of value_size bytes with each key. Not for DUOSORT_BYTES. */
DUOSORT_API duosort_status duosort_sort_by_key(duosort_key_type type, void *keys, size_t count,
                                               void *values, size_t value_size);

/* ---- Contexts: where sorts run. Threads may share one. ---- */

typedef enum duosort_backend {
    DUOSORT_BACKEND_AUTO = 0, /* a GPU where it is sooner done, else quietly the CPU */
    DUOSORT_BACKEND_CPU = 1,
    DUOSORT_BACKEND_OPENCL = 2 /* a GPU if there is one, else any device; never falls back */
} duosort_backend;

/* The environment variable named beside a field sets it when it is left at zero. */
typedef struct duosort_config {
    size_t struct_size;
    duosort_backend backend; /* DUOSORT_BACKEND: auto, cpu or opencl */
    unsigned threads;        /* DUOSORT_THREADS; by default the CPUs that the process may use */
    /* DUOSORT_DEVICE: a device's index or part of its name; several, with commas; or "all" */
    const char *device;
    const char *target;       /* DUOSORT_TARGET: a row of kernel constants */
    const char *cache_folder; /* DUOSORT_CACHE_FOLDER: where to keep compiled kernels; none */
    size_t device_memory;     /* DUOSORT_DEVICE_MEMORY: the most bytes a plan holds on a device */
} duosort_config;

#define DUOSORT_CONFIG_INIT                                                                        \
    { sizeof(duosort_config), DUOSORT_BACKEND_AUTO, 0, NULL, NULL, NULL, 0 }

typedef struct duosort_context duosort_context;

/* `config` may be NULL. */
DUOSORT_API duosort_status duosort_context_create(const duosort_config *config,
                                                  duosort_context **context);

/* Accepts NULL. The context's plans stay usable until they are destroyed themselves. */
DUOSORT_API void duosort_context_destroy(duosort_context *context);

/* ---- Plans: one kind of sort and its scratch memory. A plan serves one thread at a time. ---- */

/* Every sort is stable, descending ones too, and keys keep their bits. */
typedef enum duosort_order { DUOSORT_ASCENDING = 0, DUOSORT_DESCENDING = 1 } duosort_order;

typedef enum duosort_float_order {
    DUOSORT_FLOAT_NUMERIC = 0, /* the zeros tie; NaNs tie, and come last in either direction */
    DUOSORT_FLOAT_TOTAL = 1    /* IEEE 754 totalOrder, reversed when descending */
} duosort_float_order;

typedef enum duosort_layout {
    DUOSORT_LAYOUT_LINEAR = 0,
    DUOSORT_LAYOUT_SLAB = 1 /* rank k of every 256 lies at (k % 8) * 32 + k / 8; needs padding */
} duosort_layout;

/* Bits of duosort_desc.flags. */
enum {
    /* Only read the keys, for a sort that is after the indices or the values alone. */
    DUOSORT_KEEP_KEYS = 1,
    /* Count indices from 1. Offsets and bounds still count from 0. */
    DUOSORT_ONE_BASED = 2,
    /* Prepare the plan for such calls too. Without its flag, the first such call does that. Setting
     * index_size implies DUOSORT_PREPARE_PERMUTATION. */
    DUOSORT_PREPARE_PERMUTATION = 4,
    DUOSORT_PREPARE_INVERSE = 8,
    DUOSORT_PREPARE_SEGMENTS = 16,
    DUOSORT_PREPARE_TOP = 32,
    DUOSORT_PREPARE_SELECT = 64, /* and partitions */
    DUOSORT_PREPARE_MERGE = 128,
    DUOSORT_PREPARE_REDUCE = 256, /* and duosort_unique, and scans of floats or of vectors */
    DUOSORT_PREPARE_MORE_VALUES = 512
};

/* A key that decides only where all earlier ones tie. Floats follow the plan's float_order. This
 * struct never grows, so it has no struct_size. */
typedef struct duosort_later_key {
    duosort_key_type key_type;
    duosort_order order;
    size_t key_size;   /* as in duosort_desc */
    size_t key_offset; /* if the plan has records; otherwise the key is an array of its own */
} duosort_later_key;

typedef struct duosort_desc {
    size_t struct_size;
    size_t max_count;          /* of a sort; 0: no limit, and scratch grows with the calls */
    size_t value_size;         /* bytes in each opaque value; 0: no values */
    size_t index_size;         /* of indices, offsets, ranks and counts: 4 (the default) or 8 */
    duosort_key_type key_type; /* DUOSORT_U32 by default */
    duosort_order order;
    duosort_float_order float_order;
    duosort_layout layout;
    /* Integer keys compare on bits [begin_bit, end_bit), after a signed key's sign bit is flipped.
     * end_bit 0 means the key's width. An empty range keeps the input order. */
    unsigned begin_bit;
    unsigned end_bit;
    uint64_t flags;
    /* Unless record_size is 0, each element of `keys` and `keys_out` is a record of that many
     * bytes, which holds its key at key_offset and moves whole. */
    size_t record_size;
    size_t key_offset;
    size_t key_size; /* in bytes; needed only for DUOSORT_BYTES */
    size_t later_key_count;
    const duosort_later_key *later_keys; /* the plan keeps a copy */
} duosort_desc;

#define DUOSORT_DESC_INIT                                                                          \
    {                                                                                              \
        sizeof(duosort_desc), 0, 0, 0, DUOSORT_U32, DUOSORT_ASCENDING, DUOSORT_FLOAT_NUMERIC,      \
            DUOSORT_LAYOUT_LINEAR, 0, 0, 0, 0, 0, 0, 0, NULL                                       \
    }

typedef struct duosort_plan duosort_plan;

/* On a context that is bound to OpenCL, this also prepares the plan for every count up to
 * max_count: it builds the kernels and allocates the scratch. */
DUOSORT_API duosort_status duosort_plan_create(duosort_context *context, const duosort_desc *desc,
                                               duosort_plan **plan);

/* Pays now what the first sorts of host arrays would pay. It sorts max_count keys of its own on
 * each backend that the plan may use, which starts them, allocates their memory and tells AUTO how
 * fast they are. Without it, AUTO starts a GPU only after sorts have lost as much time as that. */
DUOSORT_API duosort_status duosort_plan_prepare(duosort_plan *plan);

/* Accepts NULL. Sorts that are already enqueued still finish. */
DUOSORT_API void duosort_plan_destroy(duosort_plan *plan);

/* The lengths of padded arrays, in elements, on every backend: `count` for an input, and `count`
 * rounded up to whole slabs of 256 for an output. Either pointer may be NULL. */
DUOSORT_API duosort_status duosort_pad(const duosort_plan *plan, size_t count, size_t *padded_in,
                                       size_t *padded_out);

/* ---- Sorting host memory ---- */

/* A further array that moves with the keys. This struct never grows, so it has no struct_size. */
typedef struct duosort_column {
    void *input;
    void *output;        /* under the rules of keys_out for a later key, else of values_out */
    size_t element_size; /* may be 0 for a later key */
} duosort_column;

/* An output that is NULL or equal to its input sorts in place; no other arrays may overlap. */
typedef struct duosort_arrays {
    size_t struct_size;
    size_t count;
    /* 0: touch nothing past `count` elements. duosort_pad's padded_out: fill each output's tail,
     * keys with the last key of the order and everything else with all-ones bytes. */
    size_t padded_count;
    void *keys;
    void *keys_out;
    void *values;
    void *values_out;
    void *permutation; /* optional: sorted[i] = input[permutation[i]] */
    void *inverse;     /* optional: sorted[inverse[i]] = input[i] */
    /* Optional: segment_count + 1 offsets that run from 0 to count and never fall. Each segment is
     * sorted on its own. Indices still refer to the whole array. */
    size_t segment_count;
    const void *segment_offsets;
    /* One for each of the plan's later keys, unless those are fields of its records. */
    const duosort_column *later_keys;
    /* Any number of value arrays besides `values`. They need no value_size in the plan. */
    size_t more_value_count;
    const duosort_column *more_values;
    /* For a selection or a partition: positions in the sorted order, from 0, that never fall. */
    size_t rank_count;
    const void *ranks;
} duosort_arrays;

#define DUOSORT_ARRAYS_INIT                                                                        \
    {                                                                                              \
        sizeof(duosort_arrays), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, NULL,  \
            0, NULL                                                                                \
    }

/* Blocks until done. A call that fails leaves the input as it was. */
DUOSORT_API duosort_status duosort_sort(duosort_plan *plan, const duosort_arrays *arrays);

/* The first k elements of what duosort_sort would give, or all if there are fewer. The outputs need
 * room only for those, and are what padded_count refers to. It never works in place, and takes
 * no inverse. With segments, each gets k places, and one that is shorter is padded. */
DUOSORT_API duosort_status duosort_top(duosort_plan *plan, const duosort_arrays *arrays, size_t k);

/* The element that duosort_sort would put at each of the ranks. The outputs are as those of
 * duosort_top, for rank_count elements. It takes no segments. */
DUOSORT_API duosort_status duosort_select(duosort_plan *plan, const duosort_arrays *arrays);

/* As duosort_sort, except that the elements between two ranks, before the first and after the last
 * keep the order of the input. It takes no segments. */
DUOSORT_API duosort_status duosort_partition(duosort_plan *plan, const duosort_arrays *arrays);

/* Merges segments that are each sorted, to what duosort_sort would give for the array as a whole.
 * Unsorted segments give meaningless results, but no stray access. */
DUOSORT_API duosort_status duosort_merge(duosort_plan *plan, const duosort_arrays *arrays);

/* ---- What follows a sort. Outputs may not overlap other arrays. `keys` is as the plan sorts it,
 * in the linear layout; unsorted keys give meaningless results, but no stray access. ---- */

/* What the tables get for a bin that has no keys. */
typedef enum duosort_absent {
    DUOSORT_ABSENT_BOUND = 0,    /* lower and upper are where its keys would be; the count is 0 */
    DUOSORT_ABSENT_FILL = 1,     /* lower and upper are `fill`; the count is 0 */
    DUOSORT_ABSENT_UNTOUCHED = 2 /* nothing is written */
} duosort_absent;

/* Bounds and searches look only at a plan's first key.
 *
 * Bin b holds the integer keys, of up to 8 bytes, whose compared bits equal b: keys[lower[b]] up
 * to, but not including, keys[upper[b]]. Keys outside the bins are passed over. Each table is
 * optional. */
typedef struct duosort_bounds_arrays {
    size_t struct_size;
    size_t count;
    size_t bin_count;
    const void *keys;
    void *lower;
    void *upper;
    void *counts;
    duosort_absent absent;
    uint64_t fill; /* cut to index_size */
} duosort_bounds_arrays;

#define DUOSORT_BOUNDS_ARRAYS_INIT                                                                 \
    { sizeof(duosort_bounds_arrays), 0, 0, NULL, NULL, NULL, NULL, DUOSORT_ABSENT_BOUND, 0 }

DUOSORT_API duosort_status duosort_bounds(duosort_plan *plan, const duosort_bounds_arrays *arrays);

/* Queries are plain keys, in any order. Each output is optional. */
typedef struct duosort_search_arrays {
    size_t struct_size;
    size_t count;
    size_t query_count;
    const void *keys;
    const void *queries;
    void *lower; /* how many keys sort before each query */
    void *upper; /* how many sort before it or tie with it */
} duosort_search_arrays;

#define DUOSORT_SEARCH_ARRAYS_INIT                                                                 \
    { sizeof(duosort_search_arrays), 0, 0, NULL, NULL, NULL, NULL }

DUOSORT_API duosort_status duosort_search(duosort_plan *plan, const duosort_search_arrays *arrays);

/* A *group* is a run of neighbours whose keys all tie. Every output but group_count is optional,
 * and is left as it was past the last group. */
typedef struct duosort_unique_arrays {
    size_t struct_size;
    size_t count;
    size_t max_groups; /* the room in the outputs, which leave further groups out; 0: count */
    const void *keys;
    void *keys_out;                   /* each group's first key, or record */
    const duosort_column *later_keys; /* as in duosort_arrays; an output that is NULL is left out */
    void *offsets; /* where each group starts; one more for the end of the last */
    void *counts;
    void *groups;      /* each element's group, from 0 */
    void *group_count; /* one index, which may exceed max_groups */
} duosort_unique_arrays;

#define DUOSORT_UNIQUE_ARRAYS_INIT                                                                 \
    { sizeof(duosort_unique_arrays), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL }

DUOSORT_API duosort_status duosort_unique(duosort_plan *plan, const duosort_unique_arrays *arrays);

/* Reductions and scans take integers of 4 or 8 bytes, whose sums wrap around, and F32 and F64. A
 * float sum has the same bits everywhere, as the manual fixes the order of its additions. Every NaN
 * in a result is the positive quiet one without a payload. */
typedef enum duosort_reduction {
    DUOSORT_SUM = 0, /* of nothing: 0 */
    DUOSORT_MIN = 1, /* the first of an ascending sort; of nothing: infinity, or the type's most */
    DUOSORT_MAX = 2  /* the first of a descending sort; of nothing: the opposite */
} duosort_reduction;

/* One result for each segment, or for each group of `keys`, or without either for all elements. */
typedef struct duosort_reduce_arrays {
    size_t struct_size;
    size_t count;
    duosort_key_type element_type; /* must be set */
    unsigned components; /* numbers in each element, reduced apart: 1 (the default) to 4 */
    duosort_reduction reduction;
    const void *input;
    void *output;
    size_t segment_count; /* these two as in duosort_arrays */
    const void *segment_offsets;
    size_t max_groups; /* the rest as in duosort_unique_arrays */
    const void *keys;
    void *keys_out;
    const duosort_column *later_keys;
    void *group_count;
} duosort_reduce_arrays;

#define DUOSORT_REDUCE_ARRAYS_INIT                                                                 \
    {                                                                                              \
        sizeof(duosort_reduce_arrays), 0, (duosort_key_type)0, 0, DUOSORT_SUM, NULL, NULL, 0,      \
            NULL, 0, NULL, NULL, NULL, NULL                                                        \
    }

DUOSORT_API duosort_status duosort_reduce(duosort_plan *plan, const duosort_reduce_arrays *arrays);

typedef enum duosort_scan_kind { DUOSORT_EXCLUSIVE = 0, DUOSORT_INCLUSIVE = 1 } duosort_scan_kind;

/* Prefix sums. Each has the bits that duosort_reduce gives for its elements. */
typedef struct duosort_scan_arrays {
    size_t struct_size;
    size_t count;
    size_t element_size; /* of one number: 4 (the default) or 8; element_type implies it */
    duosort_scan_kind kind;
    void *input;
    void *output;                  /* NULL or `input`: in place */
    void *total;                   /* optional: one element */
    duosort_key_type element_type; /* 0: unsigned integers */
    unsigned components;           /* as in duosort_reduce_arrays */
} duosort_scan_arrays;

#define DUOSORT_SCAN_ARRAYS_INIT                                                                   \
    {                                                                                              \
        sizeof(duosort_scan_arrays), 0, 0, DUOSORT_EXCLUSIVE, NULL, NULL, NULL,                    \
            (duosort_key_type)0, 0                                                                 \
    }

DUOSORT_API duosort_status duosort_scan(duosort_plan *plan, const duosort_scan_arrays *arrays);

/* An index out of range moves nothing. If two indices send elements to one place, the bytes there
 * are unspecified. */
typedef struct duosort_reorder_arrays {
    size_t struct_size;
    size_t count;        /* of the indices */
    size_t range;        /* the length of the array that they point into; 0: count */
    size_t element_size; /* 0: the plan's value_size */
    const void *indices;
    const void *input;
    void *output;
} duosort_reorder_arrays;

#define DUOSORT_REORDER_ARRAYS_INIT                                                                \
    { sizeof(duosort_reorder_arrays), 0, 0, 0, NULL, NULL, NULL }

/* output[i] = input[indices[i]] */
DUOSORT_API duosort_status duosort_gather(duosort_plan *plan, const duosort_reorder_arrays *arrays);

/* output[indices[i]] = input[i] */
DUOSORT_API duosort_status duosort_scatter(duosort_plan *plan,
                                           const duosort_reorder_arrays *arrays);

/* output[indices[i]] = i, as an index. It ignores `input` and `element_size`. */
DUOSORT_API duosort_status duosort_invert(duosort_plan *plan, const duosort_reorder_arrays *arrays);

/* ---- Queries ---- */

/* The strings stay valid until the thread's next query for a plan. */
typedef struct duosort_plan_info {
    size_t struct_size;
    duosort_backend backend; /* OPENCL if the plan is bound to a device, else CPU */
    unsigned key_words;      /* 32-bit words that a key takes */
    unsigned lanes;          /* of a slab */
    unsigned keys_per_lane;
    size_t scratch_size; /* in bytes, on that backend */
    const char *target;  /* the device's row, or the CPU's instruction set */
    const char *steps;   /* the kernels or the stages in order, separated by spaces */
} duosort_plan_info;

#define DUOSORT_PLAN_INFO_INIT                                                                     \
    { sizeof(duosort_plan_info), DUOSORT_BACKEND_AUTO, 0, 0, 0, 0, NULL, NULL }

/* How the plan sorts `count` keys in place, with the outputs that it is prepared for. */
DUOSORT_API duosort_status duosort_plan_describe(duosort_plan *plan, size_t count,
                                                 duosort_plan_info *info);

/* The strings are never NULL, and stay valid until the thread's next operation. */
typedef struct duosort_run {
    size_t struct_size;
    duosort_backend backend; /* CPU or OPENCL */
    unsigned threads;        /* CPU threads used; 0 on a device */
    const char *device;      /* the name of the first device; empty on the CPU */
    const char *reason;      /* why this backend ran */
    size_t pieces;           /* 1, or how many parts devices sorted separately */
    /* Without set-up and transfers. 0 if it was only enqueued, or too small for the CPU to time. */
    double seconds;
} duosort_run;

#define DUOSORT_RUN_INIT                                                                           \
    { sizeof(duosort_run), DUOSORT_BACKEND_AUTO, 0, NULL, NULL, 0, 0 }

/* What ran this thread's latest successful operation, and why. Fails if there has been none. */
DUOSORT_API duosort_status duosort_last_run(duosort_run *run);

/* The strings stay valid until the thread's next query for a device. */
typedef struct duosort_device_info {
    size_t struct_size;
    const char *name;
    const char *platform;
    const char *target; /* the row that the device gets by default, as DUOSORT_TARGET takes it */
    uint64_t memory_size;
    unsigned compute_units;
    int is_gpu;
} duosort_device_info;

#define DUOSORT_DEVICE_INFO_INIT                                                                   \
    { sizeof(duosort_device_info), NULL, NULL, NULL, 0, 0, 0 }

/* Describes an OpenCL device, counting from 0 across all platforms. Past the last one it gives
 * DUOSORT_ERROR_NO_DEVICE. */
DUOSORT_API duosort_status duosort_device_describe(size_t index, duosort_device_info *info);

/* The most CPU threads that the context's sorts use; 0 for NULL. */
DUOSORT_API unsigned duosort_context_threads(const duosort_context *context);

/* Describes the context's first OpenCL device; `target` is then the row in use. */
DUOSORT_API duosort_status duosort_context_device(duosort_context *context,
                                                  duosort_device_info *info);

#ifdef __cplusplus
}
#endif

#endif

/* A call that has been checked and resolved, as the backends get it. */
#ifndef DUOSORT_JOB_H
#define DUOSORT_JOB_H

#include "kernels/common/rules.h"
#include "lib/core/base.h"

/* A checked duosort_desc. */
typedef struct {
    key_order order;
    key_order wide_order; /* the same for to_wide_radix_key */
    size_t key_size;
    size_t record_size; /* key_size, unless the keys are in records */
    size_t key_offset;
    size_t value_size;
    size_t index_size;
    unsigned index_base;
    unsigned radix_bits; /* the width of the bit range */
    bool is_float;
    bool descending;
    bool keep_keys;
    bool in_slabs;
} duo_format;

typedef enum {
    DUO_OP_SORT,
    DUO_OP_TOP,
    DUO_OP_BOUNDS,
    DUO_OP_SEARCH,
    DUO_OP_SCAN,
    DUO_OP_GATHER,
    DUO_OP_SCATTER,
    DUO_OP_INVERT,
    DUO_OPERATIONS
} duo_operation;

typedef struct {
    void *memory;  /* a host address or a cl_mem; NULL if the array is absent */
    size_t offset; /* in bytes; 0 on the host */
} duo_array;

/* The other operations' arrays take the places of a sort's, inputs for inputs. */
typedef enum {
    DUO_KEYS,
    DUO_KEYS_OUT,
    DUO_VALUES,
    DUO_VALUES_OUT,
    DUO_PERMUTATION,
    DUO_INVERSE,
    DUO_OFFSETS,
    DUO_ROLES,

    DUO_INPUT = DUO_KEYS,
    DUO_OUTPUT = DUO_KEYS_OUT,
    DUO_QUERIES = DUO_VALUES,
    DUO_INDICES = DUO_VALUES,
    DUO_COUNTS = DUO_VALUES_OUT,
    DUO_TOTAL = DUO_VALUES_OUT,
    DUO_LOWER = DUO_PERMUTATION,
    DUO_UPPER = DUO_INVERSE
} duo_role;

/* An output that is written in place equals its input. No other output overlaps anything, and no
 * size in bytes overflows. An array of no bytes is absent. */
typedef struct {
    duo_operation operation;
    const duo_format *format;
    size_t count;
    union {
        struct {
            size_t kept;          /* how many of the sorted keys the outputs take */
            size_t output_count;  /* kept, or more if the outputs are padded */
            size_t segment_count; /* 0 unless there are two or more */
        };
        struct {
            size_t entries; /* of each output: bins, or queries */
            uint64_t fill;
            duosort_absent absent;
        };
        struct {
            size_t element_size; /* of a scan or a reordering */
            size_t range;
            bool inclusive;
        };
    };
    duo_array arrays[DUO_ROLES];
    size_t sizes[DUO_ROLES]; /* in bytes */
} duo_job;

static inline bool duo_is_output(duo_role role) {
    return role != DUO_KEYS && role != DUO_VALUES && role != DUO_OFFSETS;
}

static inline bool duo_same_array(duo_array a, duo_array b) {
    return a.memory == b.memory && a.offset == b.offset;
}

/* Whether the output after this input may be the same array. */
static inline bool duo_may_be_in_place(duo_operation operation, duo_role input) {
    return operation == DUO_OP_SORT ? input == DUO_KEYS || input == DUO_VALUES
                                    : operation == DUO_OP_SCAN && input == DUO_INPUT;
}

/* For the arrays of a sort. */
static inline size_t duo_element_size(const duo_format *format, duo_role role) {
    if (role >= DUO_PERMUTATION) {
        return format->index_size;
    }
    return role >= DUO_VALUES ? format->value_size : format->record_size;
}

/* The size of the indices that a sort carries. It exceeds the format's only where the caller takes
 * none: a job that asks for indices too narrow for its count is refused. */
static inline size_t duo_carried_index_size(const duo_format *format, size_t count) {
    const bool fits = (uint64_t)count + format->index_base <= (uint64_t)UINT32_MAX + 1;
    return fits ? format->index_size : sizeof(uint64_t);
}

/* The format of its keys once they are out of their records, with values of this size. */
static inline duo_format duo_bare_format(const duo_format *format, size_t value_size) {
    duo_format bare = *format;
    bare.record_size = bare.key_size;
    bare.key_offset = 0;
    bare.value_size = value_size;
    bare.keep_keys = bare.in_slabs = false;
    return bare;
}

static inline key_column duo_key_column(const duo_format *format) {
    return (key_column){format->wide_order, format->record_size, format->key_offset,
                        (uint32_t)format->key_size, format->is_float};
}

/* For bounds, which read descending keys from their end. */
static inline key_column duo_ascending_column(const duo_format *format) {
    key_column column = duo_key_column(format);
    column.order.flip ^= format->descending ? column.order.compared : 0;
    return column;
}

/* Both backends find the first k keys through *chunks*, and this is their length. Take each chunk's
 * first key in the order: the chunks whose keys are the first k of those hold the first k of all.
 * It is 0 where that would save little, and all keys are sorted. */
static inline size_t duo_top_chunk(size_t count, size_t k) {
    size_t chunk = 1;
    while (chunk * chunk <= count / k / 4) {
        chunk *= 2;
    }
    return chunk >= 4 && count >= 4096 ? chunk : 0;
}

/* What a plan is to be prepared for. */
typedef struct {
    size_t count;
    bool permutation;
    bool inverse;
    bool segments;
    bool top;
} duo_workload;

/* An in-place sort of that kind, or a top-k of all its keys. It is for planning alone: its arrays
 * are at false addresses. */
static inline duo_job duo_model_job(const duo_format *format, duo_workload demand) {
    static char nowhere[DUO_ROLES];
    const bool has_values = format->value_size > 0;
    const bool has[DUO_ROLES] = {true,           !format->keep_keys, has_values,
                                 has_values,     demand.permutation, demand.inverse,
                                 demand.segments};
    duo_job job = {.operation = demand.top ? DUO_OP_TOP : DUO_OP_SORT,
                   .format = format,
                   .count = demand.count,
                   .kept = demand.count,
                   .output_count = demand.count,
                   .segment_count = demand.segments ? 2 : 0};
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        job.arrays[role].memory =
            has[role] ? &nowhere[role + duo_may_be_in_place(job.operation, role)] : NULL;
        job.sizes[role] = has[role] ? demand.count * duo_element_size(format, role) : 0;
    }
    return job;
}

#endif

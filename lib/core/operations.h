/* The operation table. An entry says what an operation's arrays are. The argument checks, the
 * transfers to a device and the dispatcher read it, and know no operation by name. */
#ifndef DUOSORT_OPERATIONS_H
#define DUOSORT_OPERATIONS_H

#include <stdbool.h>

/* X(ID, name). The backends' tables come from this list too: they call duo_cpu_NAME in cpu/ and
 * duo_plan_NAME in lib/opencl/planner/. */
#define DUO_FOR_EACH_OPERATION(X)                                                                  \
    X(SORT, sort)                                                                                  \
    X(TOP, top)                                                                                    \
    X(SELECT, select)                                                                              \
    X(PARTITION, partition_at_ranks)                                                               \
    X(MERGE, merge_segments)                                                                       \
    X(UNIQUE, unique)                                                                              \
    X(REDUCE, reduce)                                                                              \
    X(REDUCE_BY_KEY, reduce_by_key)                                                                \
    X(BOUNDS, bounds)                                                                              \
    X(SEARCH, search)                                                                              \
    X(SCAN, scan)                                                                                  \
    X(GATHER, gather_elements)                                                                     \
    X(SCATTER, scatter_elements)                                                                   \
    X(INVERT, invert_indices)

#define DUO_OPERATION_ID(id, name) DUO_OP_##id,
typedef enum { DUO_FOR_EACH_OPERATION(DUO_OPERATION_ID) DUO_OPERATIONS } duo_operation;

/* A *role* is the index of an array in its operation's entry, and in a job. */
typedef unsigned duo_role;

enum { /* of the operations that order elements */
       DUO_KEYS,
       DUO_KEYS_OUT,
       DUO_VALUES,
       DUO_VALUES_OUT,
       DUO_PERMUTATION,
       DUO_INVERSE,
       DUO_OFFSETS,
       DUO_GROUP_COUNT,
       DUO_RANKS,
       DUO_ROLES /* the most that an entry has */
};
enum {
    DUO_GROUPS = DUO_PERMUTATION,
    DUO_GROUP_SIZES
}; /* of groups and reductions, with the above */
enum { DUO_QUERIES = DUO_KEYS + 1, DUO_LOWER, DUO_UPPER, DUO_COUNTS }; /* of bounds and a search */
enum { DUO_INPUT, DUO_OUTPUT, DUO_INDICES, DUO_TOTAL };                /* of a scan and the moves */

/* These two name the fields of a job and its format that give an array's size. */
typedef enum {
    DUO_PER_ELEMENT,  /* count */
    DUO_PER_OUTPUT,   /* output_count */
    DUO_PER_RESULT,   /* entries */
    DUO_PER_BOUNDARY, /* entries + 1 */
    DUO_PER_RANGE,    /* range */
    DUO_PER_OFFSET,   /* segment_count + 1, or none without segments */
    DUO_SINGLE
} duo_length;

typedef enum {
    DUO_RECORD,
    DUO_MOVED_RECORD, /* no bytes under DUOSORT_KEEP_KEYS */
    DUO_KEY,
    DUO_VALUE,
    DUO_INDEX,
    DUO_ELEMENT /* the job's element_size */
} duo_width;

typedef enum {
    DUO_REQUIRED_INPUT,
    DUO_OPTIONAL_INPUT,
    DUO_REQUIRED_OUTPUT,
    DUO_OPTIONAL_OUTPUT,
    DUO_IN_PLACE_OUTPUT /* if it is NULL, or equals the input before it, it overwrites that */
} duo_usage;

typedef struct {
    const char *name; /* of the field in the public struct; NULL for a role that is not used */
    duo_usage usage;
    duo_length length;
    duo_width width;
    /* For an output whose length depends on the data: the role of the single index in which the
     * operation leaves that length. `length` is then the room, and DUO_PER_BOUNDARY still adds
     * one. 0 for other arrays. */
    duo_role length_from;
} duo_array_rule;

typedef struct {
    duo_array_rule arrays[DUO_ROLES];
    /* The output by whose indices a job's columns are gathered. If there is one, the operation also
     * looks at later keys. */
    duo_role order;
    bool reads_outputs;   /* it keeps unfinished work in them */
    bool writes_sparsely; /* outputs keep the bytes that it does not write */
    bool is_divisible;    /* devices may do pieces of it, which the CPU merges */
    bool may_prefer_gpu;  /* it has enough work for each byte to repay the transfers */
} duo_operation_entry;

extern const duo_operation_entry duo_operations[DUO_OPERATIONS];

#endif

/* duosort on the caller's own OpenCL buffers and queues.
 *
 * Each operation is that of duosort.h, and each struct has the same fields, with an offset in
 * elements for every buffer. A call enqueues work that starts after the wait list, on an in-order
 * or out-of-order queue. `event` may be NULL; otherwise it receives one event, also for count 0,
 * which the caller releases.
 *
 * On a prepared plan a call never blocks, allocates device memory, compiles or copies through the
 * host, except that DUOSORT_VERBOSE=2 waits for each launch. Calls on
 * one plan need no waiting in between, even on different queues: it orders the use of its scratch.
 *
 * An event in a wait list may fail at any time. That call then fails, and so may later calls on the
 * plan that are already enqueued; none gives wrong results. The next call allocates new scratch.
 *
 * SPDX-License-Identifier: MIT */
#ifndef DUOSORT_CL_H
#define DUOSORT_CL_H

#include "duosort.h"

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* A context on the caller's device; it retains `cl`. `config` may be NULL. Its `device` is ignored,
 * and its `backend` governs only host arrays. */
DUOSORT_API duosort_status duosort_cl_context_create(cl_context cl, cl_device_id device,
                                                     const duosort_config *config,
                                                     duosort_context **context);

/* The device memory that a plan for `desc` would allocate. Builds the plan's kernels, because the
 * answer depends on their limits, but allocates nothing on the device. */
DUOSORT_API duosort_status duosort_cl_scratch_size(duosort_context *context,
                                                   const duosort_desc *desc, size_t *bytes);

typedef struct duosort_cl_column {
    cl_mem input;
    cl_mem output;
    size_t element_size;
    size_t input_offset;
    size_t output_offset;
} duosort_cl_column;

/* A sort reads its outputs too, so they must be CL_MEM_READ_WRITE. Segment offsets and ranks are
 * not checked: bad ones give meaningless results, but no stray access. */
typedef struct duosort_cl_buffers {
    size_t struct_size;
    size_t count;
    size_t padded_count;
    cl_mem keys;
    cl_mem keys_out;
    cl_mem values;
    cl_mem values_out;
    cl_mem permutation;
    cl_mem inverse;
    size_t segment_count;
    cl_mem segment_offsets;
    size_t keys_offset;
    size_t keys_out_offset;
    size_t values_offset;
    size_t values_out_offset;
    size_t permutation_offset;
    size_t inverse_offset;
    size_t segment_offsets_offset;
    const duosort_cl_column *later_keys;
    size_t more_value_count;
    const duosort_cl_column *more_values;
    size_t rank_count;
    cl_mem ranks;
    size_t ranks_offset;
    /* Optional: one index, such as duosort_cl_unique writes. If it is below segment_count, there
     * are only that many segments, and nothing is read or written for the others. If it is above,
     * a sort takes what follows the last offset as one more segment, a top-k leaves that out, and a
     * merge gives meaningless results. */
    cl_mem group_count;
    size_t group_count_offset;
} duosort_cl_buffers;

#define DUOSORT_CL_BUFFERS_INIT                                                                    \
    {                                                                                              \
        sizeof(duosort_cl_buffers), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, \
            0, 0, 0, NULL, 0, NULL, 0, NULL, 0, NULL, 0                                            \
    }

DUOSORT_API duosort_status duosort_cl_sort(duosort_plan *plan, cl_command_queue queue,
                                           const duosort_cl_buffers *buffers, cl_uint wait_count,
                                           const cl_event *wait_list, cl_event *event);

/* One sort on up to 16 queues of the plan's cl_context, which may be on different devices. Each
 * sorts a share by its device's capacity, and the first joins them; a segmented sort is left to the
 * first, as is one with later keys, more values, or keys that are past 8 bytes or strings. `events`
 * is NULL or receives an event for each queue, any of which means that all is done. The first such
 * call on a plan builds kernels and allocates. */
DUOSORT_API duosort_status duosort_cl_sort_split(duosort_plan *plan, cl_uint queue_count,
                                                 const cl_command_queue *queues,
                                                 const duosort_cl_buffers *buffers,
                                                 cl_uint wait_count, const cl_event *wait_list,
                                                 cl_event *events);

DUOSORT_API duosort_status duosort_cl_top(duosort_plan *plan, cl_command_queue queue,
                                          const duosort_cl_buffers *buffers, size_t k,
                                          cl_uint wait_count, const cl_event *wait_list,
                                          cl_event *event);

DUOSORT_API duosort_status duosort_cl_select(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_buffers *buffers, cl_uint wait_count,
                                             const cl_event *wait_list, cl_event *event);

DUOSORT_API duosort_status duosort_cl_partition(duosort_plan *plan, cl_command_queue queue,
                                                const duosort_cl_buffers *buffers,
                                                cl_uint wait_count, const cl_event *wait_list,
                                                cl_event *event);

DUOSORT_API duosort_status duosort_cl_merge(duosort_plan *plan, cl_command_queue queue,
                                            const duosort_cl_buffers *buffers, cl_uint wait_count,
                                            const cl_event *wait_list, cl_event *event);

typedef struct duosort_cl_bounds_buffers {
    size_t struct_size;
    size_t count;
    size_t bin_count;
    cl_mem keys;
    cl_mem lower;
    cl_mem upper;
    cl_mem counts;
    duosort_absent absent;
    uint64_t fill;
    size_t keys_offset;
    size_t lower_offset;
    size_t upper_offset;
    size_t counts_offset;
} duosort_cl_bounds_buffers;

#define DUOSORT_CL_BOUNDS_BUFFERS_INIT                                                             \
    {                                                                                              \
        sizeof(duosort_cl_bounds_buffers), 0, 0, NULL, NULL, NULL, NULL, DUOSORT_ABSENT_BOUND, 0,  \
            0, 0, 0, 0                                                                             \
    }

DUOSORT_API duosort_status duosort_cl_bounds(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_bounds_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

typedef struct duosort_cl_search_buffers {
    size_t struct_size;
    size_t count;
    size_t query_count;
    cl_mem keys;
    cl_mem queries;
    cl_mem lower;
    cl_mem upper;
    size_t keys_offset;
    size_t queries_offset;
    size_t lower_offset;
    size_t upper_offset;
} duosort_cl_search_buffers;

#define DUOSORT_CL_SEARCH_BUFFERS_INIT                                                             \
    { sizeof(duosort_cl_search_buffers), 0, 0, NULL, NULL, NULL, NULL, 0, 0, 0, 0 }

DUOSORT_API duosort_status duosort_cl_search(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_search_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

typedef struct duosort_cl_unique_buffers {
    size_t struct_size;
    size_t count;
    size_t max_groups;
    cl_mem keys;
    cl_mem keys_out;
    const duosort_cl_column *later_keys;
    cl_mem offsets;
    cl_mem counts;
    cl_mem groups;
    cl_mem group_count;
    size_t keys_offset;
    size_t keys_out_offset;
    size_t offsets_offset;
    size_t counts_offset;
    size_t groups_offset;
    size_t group_count_offset;
} duosort_cl_unique_buffers;

#define DUOSORT_CL_UNIQUE_BUFFERS_INIT                                                             \
    {                                                                                              \
        sizeof(duosort_cl_unique_buffers), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0,   \
            0, 0, 0, 0                                                                             \
    }

DUOSORT_API duosort_status duosort_cl_unique(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_unique_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

/* A device without doubles, or without denormals, refuses the float sums that need them. */
typedef struct duosort_cl_reduce_buffers {
    size_t struct_size;
    size_t count;
    duosort_key_type element_type;
    unsigned components;
    duosort_reduction reduction;
    cl_mem input;
    cl_mem output;
    size_t segment_count;
    cl_mem segment_offsets;
    size_t max_groups;
    cl_mem keys;
    cl_mem keys_out;
    const duosort_cl_column *later_keys;
    cl_mem group_count; /* by key, an output; by segment, as in duosort_cl_buffers */
    size_t input_offset;
    size_t output_offset;
    size_t segment_offsets_offset;
    size_t keys_offset;
    size_t keys_out_offset;
    size_t group_count_offset;
} duosort_cl_reduce_buffers;

#define DUOSORT_CL_REDUCE_BUFFERS_INIT                                                             \
    {                                                                                              \
        sizeof(duosort_cl_reduce_buffers), 0, (duosort_key_type)0, 0, DUOSORT_SUM, NULL, NULL, 0,  \
            NULL, 0, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0                                      \
    }

DUOSORT_API duosort_status duosort_cl_reduce(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_reduce_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

typedef struct duosort_cl_scan_buffers {
    size_t struct_size;
    size_t count;
    size_t element_size;
    duosort_scan_kind kind;
    cl_mem input;
    cl_mem output;
    cl_mem total;
    size_t input_offset;
    size_t output_offset;
    size_t total_offset;
    duosort_key_type element_type;
    unsigned components;
} duosort_cl_scan_buffers;

#define DUOSORT_CL_SCAN_BUFFERS_INIT                                                               \
    {                                                                                              \
        sizeof(duosort_cl_scan_buffers), 0, 0, DUOSORT_EXCLUSIVE, NULL, NULL, NULL, 0, 0, 0,       \
            (duosort_key_type)0, 0                                                                 \
    }

DUOSORT_API duosort_status duosort_cl_scan(duosort_plan *plan, cl_command_queue queue,
                                           const duosort_cl_scan_buffers *buffers,
                                           cl_uint wait_count, const cl_event *wait_list,
                                           cl_event *event);

typedef struct duosort_cl_reorder_buffers {
    size_t struct_size;
    size_t count;
    size_t range;
    size_t element_size;
    cl_mem indices;
    cl_mem input;
    cl_mem output;
    size_t indices_offset;
    size_t input_offset;
    size_t output_offset;
} duosort_cl_reorder_buffers;

#define DUOSORT_CL_REORDER_BUFFERS_INIT                                                            \
    { sizeof(duosort_cl_reorder_buffers), 0, 0, 0, NULL, NULL, NULL, 0, 0, 0 }

DUOSORT_API duosort_status duosort_cl_gather(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_reorder_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

DUOSORT_API duosort_status duosort_cl_scatter(duosort_plan *plan, cl_command_queue queue,
                                              const duosort_cl_reorder_buffers *buffers,
                                              cl_uint wait_count, const cl_event *wait_list,
                                              cl_event *event);

DUOSORT_API duosort_status duosort_cl_invert(duosort_plan *plan, cl_command_queue queue,
                                             const duosort_cl_reorder_buffers *buffers,
                                             cl_uint wait_count, const cl_event *wait_list,
                                             cl_event *event);

#ifdef __cplusplus
}
#endif

#endif

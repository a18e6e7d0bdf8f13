/* duosort on the caller's own OpenCL buffers and queues.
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
 * and its `backend` governs only duosort_sort. */
DUOSORT_API duosort_status duosort_cl_context_create(cl_context cl, cl_device_id device,
                                                     const duosort_config *config,
                                                     duosort_context **context);

/* The device memory that a plan for `desc` would allocate. Builds the plan's kernels, because the
 * answer depends on their limits, but allocates nothing on the device. */
DUOSORT_API duosort_status duosort_cl_scratch_size(duosort_context *context,
                                                   const duosort_desc *desc, size_t *bytes);

/* The fields of duosort_arrays, each with an offset in elements. Outputs are read as well as
 * written, so they must be CL_MEM_READ_WRITE. */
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
} duosort_cl_buffers;

#define DUOSORT_CL_BUFFERS_INIT                                                                    \
    {                                                                                              \
        sizeof(duosort_cl_buffers), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, 0, 0, 0, \
            0, 0, 0                                                                                \
    }

/* Enqueues a sort that starts after the wait list, on an in-order or out-of-order queue. `event`
 * may be NULL; otherwise it receives one event, also for count 0, which the caller releases.
 *
 * On a prepared plan this never blocks, allocates, compiles or copies through the host. Calls on
 * one plan need no waiting in between, even on different queues: the plan orders them. */
DUOSORT_API duosort_status duosort_cl_sort(duosort_plan *plan, cl_command_queue queue,
                                           const duosort_cl_buffers *buffers, cl_uint wait_count,
                                           const cl_event *wait_list, cl_event *event);

#ifdef __cplusplus
}
#endif

#endif

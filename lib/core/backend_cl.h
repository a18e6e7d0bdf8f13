/* The part of the backend interface that needs OpenCL's types. */
#ifndef DUOSORT_INTEROP_H
#define DUOSORT_INTEROP_H

#include "duosort_cl.h"
#include "lib/core/backend.h"

typedef struct {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event; /* may be NULL */
} duo_submission;

typedef struct {
    cl_mem root;   /* the buffer, or its parent */
    size_t origin; /* in the root */
    size_t size;
    cl_mem_flags flags;
} duo_buffer_facts;

duosort_status duo_device_adopt(cl_context context, cl_device_id id,
                                const duo_device_settings *settings, duo_device **device);

/* Refuses a buffer of another cl_context. */
duosort_status duo_inspect_buffer(const duo_device *device, const char *name, cl_mem buffer,
                                  duo_buffer_facts *facts);

/* What duo_device_prepare would allocate. */
duosort_status duo_device_scratch_size(duo_device *device, const duo_format *format,
                                       duo_workload most, size_t *bytes);

duosort_status duo_device_enqueue(duo_device_plan *plan, const duo_job *job,
                                  const duo_submission *submission);

/* The submission's queue is ignored, and its event is the first of one for each queue. */
duosort_status duo_device_enqueue_split(duo_device_plan *plan, const duo_job *job,
                                        const cl_command_queue *queues, size_t queue_count,
                                        const duo_submission *submission, size_t *pieces);

#endif

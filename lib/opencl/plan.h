/* The device side of a plan: its kernels, its scratch, and the end of its enqueued work. */
#ifndef DUOSORT_DEVICE_PLAN_H
#define DUOSORT_DEVICE_PLAN_H

#include "lib/opencl/steps.h"

typedef struct {
    cl_mem memory;
    size_t size;
} duo_buffer;

struct duo_device_plan {
    duo_device *device;
    const duo_format *format;
    cl_command_queue queue; /* for allocations, and for sorts of host arrays */
    duo_kernel_set *kernel_sets;
    duo_buffer scratch;
    duo_buffer mirrors[DUO_ROLES]; /* device copies of host arrays, under their output's role */
    bool control_is_clean;         /* the scratch starts with a control block fit for a survey */
    uint32_t calls;
    duo_tail tail;
};

/* Makes the buffer at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_grow_buffer(const duo_device_plan *plan, const char *name, duo_buffer *buffer,
                               size_t size);

/* Builds and allocates whatever the job lacks, and plans its steps. */
duosort_status duo_ready_job(duo_device_plan *plan, const duo_job *job, duo_sequence *sequence);

/* Enqueues what duo_ready_job has just planned. */
duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission);

#endif

/* The device side of a plan: its kernels, its buffers, and the end of its enqueued work. */
#ifndef DUOSORT_DEVICE_PLAN_H
#define DUOSORT_DEVICE_PLAN_H

#include "lib/opencl/planner/steps.h"

typedef struct {
    cl_mem memory;
    size_t size;
} duo_buffer;

/* A host array's copy on the device, and the pinned memory through which it goes. */
typedef struct {
    duo_buffer copy;
    duo_buffer staging;
    char *staged; /* where that is mapped */
} duo_device_array;

/* A plan's own kernel objects for one program. */
typedef struct duo_kernel_set {
    struct duo_kernel_set *next;
    const duo_program *program;
    cl_kernel kernels[DUO_KERNELS];
} duo_kernel_set;

/* The end of what a plan has enqueued, which the next use of its scratch must follow. */
typedef struct {
    cl_event event;
    cl_command_queue queue;
} duo_last_command;

enum { DUO_PIECE_KEYS, DUO_PIECE_INDICES, DUO_PIECE_RANKS, DUO_PIECE_BUFFERS };

struct duo_device_plan {
    duo_device *device;
    cl_command_queue queue; /* for allocations, and for host arrays */
    duo_kernel_set *kernel_sets;
    duo_buffer scratch;
    unsigned clean_digits; /* see duo_start_planning */
    uint32_t calls;
    bool is_self_check; /* a self-check, whose little memory the limit does not apply to */
    duo_last_command tail;
    duo_device_array device_arrays[DUO_ROLES];

    /* A sort on several queues has a plan for each, which holds that queue's piece. */
    duo_device_plan *helpers[DUO_MAX_DEVICES];
    duo_buffer piece[DUO_PIECE_BUFFERS];
};

/* ---- plan.c ---- */

/* Makes the buffer at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_grow_buffer(const duo_device_plan *plan, const char *name, duo_buffer *buffer,
                               size_t size);
void duo_release_buffer(duo_buffer *buffer);

duosort_status duo_grow_device_scratch(duo_device_plan *plan, size_t size);

/* Gives the plan kernel objects for the sequence's programs. */
duosort_status duo_equip(duo_device_plan *plan, const duo_sequence *sequence);

/* Adds steps to a planner. */
typedef void duo_plan_function(duo_planner *planner, const void *context);

/* Plans a recipe, and gives the plan all that it lacks to run it. */
duosort_status duo_ready(duo_device_plan *plan, duo_purpose purpose, const duo_format *format,
                         duo_plan_function *recipe, const void *context, duo_sequence *sequence);

duosort_status duo_ready_job(duo_device_plan *plan, const duo_job *job, duo_sequence *sequence);

/* Only plans the job, as if the control block were clean. */
duosort_status duo_sketch(duo_device *device, duo_purpose purpose, const duo_job *job,
                          duo_sequence *sequence);

/* NULL if the plan has none for the program yet. */
const duo_kernel_set *duo_kernels_for(const duo_device_plan *plan, const duo_program *program);

/* ---- executor.c ---- */

/* Enqueues what duo_ready has just planned, step after step, behind the wait list and the tail.
 * Moves the tail to the last step that was enqueued, also on failure. */
duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission);

/* Submits to the plan's own queue, and waits. */
duosort_status duo_submit_and_wait(duo_device_plan *plan, const duo_sequence *sequence);

void duo_release_tail(duo_last_command *tail);

/* ---- transfer.c ---- */

void duo_release_device_arrays(duo_device_plan *plan);

#endif

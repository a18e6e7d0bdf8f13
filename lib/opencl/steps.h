/* A sort as a sequence of kernel launches. Planning one calls no OpenCL function. */
#ifndef DUOSORT_STEPS_H
#define DUOSORT_STEPS_H

#include "kernels/launch.h"
#include "lib/opencl/programs.h"
#include "lib/opencl/route.h"

/* A plan's own kernel objects for one program. */
typedef struct duo_kernel_set {
    struct duo_kernel_set *next;
    const duo_program *program;
    cl_kernel kernels[DUO_KERNELS];
} duo_kernel_set;

enum {
    DUO_SORT_BUFFERS = 6, /* of SORT_PARAMETERS in kernels/arrays.cl */
    DUO_MAX_NUMBERS = 5,
    DUO_MAX_STEPS = 3 + 2 * MAX_DIGITS + 3 + 10 /* survey, passes, finish, outputs */
};

/* A sorting kernel takes the sequence's buffers and `args`; an output kernel takes each of its
 * arrays as a buffer and an offset, and then its numbers. */
typedef struct {
    const duo_kernel_set *set;
    duo_kernel_id kernel;
    size_t groups;
    union {
        sort_args args;
        struct {
            duo_array arrays[3]; /* up to the first that is absent */
            cl_ulong numbers[DUO_MAX_NUMBERS];
            size_t number_count;
        } output;
    };
} duo_step;

typedef struct {
    cl_mem buffers[DUO_SORT_BUFFERS];
    duo_step steps[DUO_MAX_STEPS];
    size_t length;
    bool uses_scratch;
} duo_sequence;

/* Everything that a job's steps are planned from. */
typedef struct {
    const duo_device *device;
    const duo_job *job;
    duo_route route;
    duo_layout layout;
    const duo_kernel_set *sorters[DUO_ROUTE_PROGRAMS];
    const duo_kernel_set *outputs; /* NULL unless duo_needs_outputs */
    cl_mem scratch;
    bool control_is_clean;
    uint32_t seed;
} duo_setup;

bool duo_needs_outputs(const duo_job *job, const duo_route *route);

void duo_plan_steps(const duo_setup *setup, duo_sequence *sequence);

/* ---- executor.c ---- */

/* The end of what a plan has enqueued, which the next use of its scratch must follow. */
typedef struct {
    cl_event event;
    cl_command_queue queue;
} duo_tail;

/* Enqueues the steps one after another, behind the wait list and `tail`. Moves `tail` to the last
 * step that was enqueued, also on failure. */
duosort_status duo_execute(const duo_sequence *sequence, const duo_submission *submission,
                           duo_tail *tail);

void duo_release_tail(duo_tail *tail);

#endif

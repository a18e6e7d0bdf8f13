/* What the files that plan the routes of a sort share. */
#ifndef DUOSORT_ROUTES_H
#define DUOSORT_ROUTES_H

#include "lib/opencl/planner/steps.h"

/* The order of SORT_BUFFERS in kernels/group/arrays.cl. Segments have their offsets after them. */
enum { KEYS_IN, KEYS_OUT, PAYLOAD_IN, PAYLOAD_OUT, PAYLOAD_ALTERNATE, SCRATCH, OFFSETS, GROUPS };

static inline size_t digits_of(const duo_sort_task *task) {
    return duo_divide_up(task->key.radix_bits, DIGIT_BITS);
}

/* Not for a single launch, which needs none, because each buffer argument adds to its time. */
static inline void add_alternate_buffers(duo_planner *planner, const duo_sort_task *task,
                                         duo_step *step) {
    step->arrays[SCRATCH] = duo_take_scratch(planner, task->count * task->key.shape.size);
    step->arrays[PAYLOAD_ALTERNATE] =
        task->payload_alternate.memory || task->payload_size == 0
            ? task->payload_alternate
            : duo_take_scratch(planner, task->count * task->payload_size);
    step->args.sort.keys_at[BUFFER_ALTERNATE] = step->arrays[SCRATCH].offset;
    step->args.sort.payload_at[BUFFER_ALTERNATE] = step->arrays[PAYLOAD_ALTERNATE].offset;
}

static inline void launch(duo_planner *planner, duo_step *step, duo_kernel_id kernel,
                          size_t groups) {
    step->kernel = kernel;
    step->groups = groups;
    duo_add_step(planner, step);
}

/* The program for a route's other launches, if it has those. */
static inline const duo_program *need_program_beside(duo_planner *planner, duo_variant variant,
                                                     duo_program_kind kind, bool is_needed) {
    variant.kind = kind;
    return is_needed ? duo_need_program(planner, &variant) : NULL;
}

static inline void need_clean_control(duo_planner *planner, duo_step *step) {
    if (!planner->sequence->is_clean) {
        launch(planner, step, DUO_KERNEL_reset, 1);
        planner->sequence->is_clean = true;
    }
}

static inline size_t full_device(const duo_planner *planner, const duo_shape *shape) {
    return (size_t)planner->units * shape->resident;
}

/* ---- radix.c ---- */

/* Completes a route whose variant has its key and payload. */
void duo_choose_radix_route(const duo_planner *planner, const duo_sort_task *task,
                            duo_route *route);

/* `step` has the route's program and the task's arrays. */
void duo_plan_radix(duo_planner *planner, const duo_route *route, const duo_sort_task *task,
                    duo_step *step);

#endif

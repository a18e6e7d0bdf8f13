#include "lib/opencl/runtime/plan.h"

#include <stdio.h>
#include <stdlib.h>

duosort_status duo_device_plan_create(duo_device *device, duo_device_plan **plan) {
    DUO_TRY(duo_cl_load());
    cl_int code;
    cl_command_queue queue = duo_cl.CreateCommandQueue(device->context, device->facts.id, 0, &code);
    DUO_TRY(duo_cl_check(code, "clCreateCommandQueue"));
    *plan = malloc(sizeof **plan);
    if (!*plan) {
        duo_cl.ReleaseCommandQueue(queue);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan");
    }
    **plan = (duo_device_plan){.device = device, .queue = queue};
    return DUOSORT_OK;
}

/* OpenCL keeps the memory until the commands that use it are done. */
void duo_release_buffer(duo_buffer *buffer) {
    if (buffer->memory) {
        duo_cl.ReleaseMemObject(buffer->memory);
    }
    *buffer = (duo_buffer){0};
}

/* NOLINTNEXTLINE(misc-no-recursion): helpers have none of their own */
void duo_device_plan_destroy(duo_device_plan *plan) {
    if (!plan || duo_cl_orphaned()) {
        return;
    }
    while (plan->kernel_sets) {
        duo_kernel_set *set = plan->kernel_sets;
        plan->kernel_sets = set->next;
        duo_release_kernels(set->kernels);
        free(set);
    }
    for (size_t i = 0; i < DUO_MAX_DEVICES; i++) {
        duo_device_plan_destroy(plan->helpers[i]);
    }
    for (size_t i = 0; i < DUO_PIECE_BUFFERS; i++) {
        duo_release_buffer(&plan->piece[i]);
    }
    duo_release_buffer(&plan->scratch);
    duo_release_device_arrays(plan);
    duo_release_tail(&plan->tail);
    duo_cl.ReleaseCommandQueue(plan->queue);
    free(plan);
}

/* ---- Buffers ---- */

/* Drivers allocate at first use, so the migration is what finds out whether there is room. */
static duosort_status allocate(const duo_device_plan *plan, duo_buffer *buffer, size_t size) {
    cl_int code;
    buffer->memory =
        duo_cl.CreateBuffer(plan->device->context, CL_MEM_READ_WRITE, size, NULL, &code);
    buffer->size = size;
    DUO_TRY(duo_cl_check(code, "clCreateBuffer"));
    DUO_TRY(DUO_CL_CALL(EnqueueMigrateMemObjects, plan->queue, 1, &buffer->memory,
                        CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL));
    return DUO_CL_CALL(Finish, plan->queue);
}

duosort_status duo_grow_buffer(const duo_device_plan *plan, const char *name, duo_buffer *buffer,
                               size_t size) {
    if (size <= buffer->size) {
        return DUOSORT_OK;
    }
    DUO_TRY(plan->is_self_check ? DUOSORT_OK : duo_check_memory(plan->device, name, size));
    duo_release_buffer(buffer);
    const duosort_status status = allocate(plan, buffer, size);
    if (status != DUOSORT_OK) {
        duo_release_buffer(buffer);
        duo_set_error("%s needs %zu bytes on %s, but %s", name, size, plan->device->facts.name,
                      duosort_last_error());
    }
    return status;
}

duosort_status duo_grow_device_scratch(duo_device_plan *plan, size_t size) {
    plan->clean_digits = size > plan->scratch.size ? 0 : plan->clean_digits;
    return duo_grow_buffer(plan, "the scratch", &plan->scratch, size);
}

/* ---- Kernels ---- */

const duo_kernel_set *duo_kernels_for(const duo_device_plan *plan, const duo_program *program) {
    const duo_kernel_set *set = plan->kernel_sets;
    while (set && set->program != program) {
        set = set->next;
    }
    return set;
}

static duosort_status add_kernels(duo_device_plan *plan, const duo_program *program) {
    duo_kernel_set set = {.next = plan->kernel_sets, .program = program};
    DUO_TRY(duo_create_kernels(program, set.kernels));
    duo_kernel_set *kept = malloc(sizeof *kept);
    if (!kept) {
        duo_release_kernels(set.kernels);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan's kernels");
    }
    *kept = set;
    plan->kernel_sets = kept;
    return DUOSORT_OK;
}

duosort_status duo_equip(duo_device_plan *plan, const duo_sequence *sequence) {
    for (size_t i = 0; i < sequence->length; i++) {
        if (!duo_kernels_for(plan, sequence->steps[i].program)) {
            DUO_TRY(add_kernels(plan, sequence->steps[i].program));
        }
    }
    return DUOSORT_OK;
}

/* ---- Jobs ---- */

duosort_status duo_ready(duo_device_plan *plan, duo_purpose purpose, const duo_format *format,
                         duo_plan_function *recipe, const void *context, duo_sequence *sequence) {
    /* New scratch has no clean control block, which changes the steps. */
    for (;;) {
        duo_planner planner =
            duo_start_planning(plan->device, purpose, format, plan->clean_digits, sequence);
        planner.seed = plan->calls++;
        recipe(&planner, context);
        DUO_TRY(planner.status);
        if (sequence->scratch_size <= plan->scratch.size) {
            return duo_equip(plan, sequence);
        }
        DUO_TRY(duo_grow_device_scratch(plan, sequence->scratch_size));
    }
}

static void job_recipe(duo_planner *planner, const void *job) { duo_plan_job(planner, job); }

duosort_status duo_ready_job(duo_device_plan *plan, const duo_job *job, duo_sequence *sequence) {
    return duo_ready(plan, DUO_TO_RUN, job->format, job_recipe, job, sequence);
}

duosort_status duo_device_enqueue(duo_device_plan *plan, const duo_job *job,
                                  const duo_submission *submission) {
    duo_device *device;
    duo_sequence sequence;
    DUO_TRY(duo_device_of_queue(plan->device, submission->queue, false, &device));
    DUO_TRY(duo_ready_job(plan, job, &sequence));
    return duo_submit(plan, &sequence, submission);
}

duosort_status duo_sketch(duo_device *device, duo_purpose purpose, const duo_job *job,
                          duo_sequence *sequence) {
    duo_planner planner = duo_start_planning(device, purpose, job->format, MAX_DIGITS, sequence);
    duo_plan_job(&planner, job);
    return planner.status;
}

bool duo_device_is_ready(duo_device *device, const duo_job *job) {
    duo_sequence sequence;
    return duo_sketch(device, DUO_TO_PEEK, job, &sequence) == DUOSORT_OK;
}

duosort_status duo_device_outline(duo_device_plan *plan, const duo_job *job,
                                  duo_outline *outline) {
    duo_sequence sequence;
    DUO_TRY(duo_sketch(plan->device, DUO_TO_MEASURE, job, &sequence));
    *outline = (duo_outline){.scratch_size = sequence.scratch_size};
    for (size_t i = 0, used = 0; i < sequence.length && used < sizeof outline->steps; i++) {
        used += (size_t)snprintf(outline->steps + used, sizeof outline->steps - used, "%s%s",
                                 i > 0 ? " " : "", duo_kernels[sequence.steps[i].kernel].name);
    }
    return DUOSORT_OK;
}

#include "lib/opencl/runtime/plan.h"

#include "lib/opencl/runtime/pocl.h"

#include <stdlib.h>

duosort_status duo_device_plan_create(duo_device *device, duo_device_plan **plan) {
    DUO_TRY(duo_cl_load());
    cl_int code;
    cl_command_queue queue = duo_cl.CreateCommandQueue(device->context, device->id, 0, &code);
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
    duo_abandon_scratch(plan);
    duo_release_device_arrays(plan);
    if (plan->last.queue) {
        duo_cl.ReleaseCommandQueue(plan->last.queue);
    }
    duo_release_gated_commands();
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
    plan->is_clean = plan->is_clean && size <= plan->scratch.size;
    return duo_grow_buffer(plan, "the scratch", &plan->scratch, duo_max(size, plan->prepared_size));
}

void duo_abandon_scratch(duo_device_plan *plan) {
    for (size_t i = 0; i < DUO_PIECE_BUFFERS; i++) {
        duo_release_buffer(&plan->piece[i]);
    }
    duo_release_buffer(&plan->scratch);
    plan->is_clean = false;
    if (plan->last.event) {
        duo_cl.ReleaseEvent(plan->last.event);
        plan->last.event = NULL;
    }
}

void duo_release_pinned(const duo_device_plan *plan, duo_pinned *pinned) {
    if (pinned->mapped) {
        duo_cl.EnqueueUnmapMemObject(plan->queue, pinned->buffer.memory, pinned->mapped, 0, NULL,
                                     NULL);
        duo_cl.Finish(plan->queue);
    }
    pinned->mapped = NULL;
    duo_release_buffer(&pinned->buffer);
}

void duo_release_device_arrays(duo_device_plan *plan) {
    for (duo_role role = 0; role < DUO_MAX_ARRAYS; role++) {
        duo_release_pinned(plan, &plan->device_arrays[role].staging);
        duo_release_buffer(&plan->device_arrays[role].copy);
    }
    duo_release_pinned(plan, &plan->ring);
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

duosort_status duo_create_plan_kernels(duo_device_plan *plan, const duo_sequence *sequence) {
    for (size_t i = 0; i < sequence->length; i++) {
        if (!duo_kernels_for(plan, sequence->steps[i].program)) {
            DUO_TRY(add_kernels(plan, sequence->steps[i].program));
        }
    }
    return DUOSORT_OK;
}

#include "lib/opencl/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const duo_variant outputs_variant = {
    .kind = DUO_PROGRAM_OUTPUTS, .key_size = 1, .word_size = 1};

duosort_status duo_device_plan_create(duo_device *device, const duo_format *format,
                                      duo_device_plan **plan) {
    DUO_TRY(duo_cl_load());
    cl_int code;
    cl_command_queue queue = duo_cl.CreateCommandQueue(device->context, device->facts.id, 0, &code);
    DUO_TRY(duo_cl_check(code, "clCreateCommandQueue"));
    *plan = malloc(sizeof **plan);
    if (!*plan) {
        duo_cl.ReleaseCommandQueue(queue);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan");
    }
    **plan = (duo_device_plan){.device = device, .format = format, .queue = queue};
    return DUOSORT_OK;
}

/* OpenCL keeps the memory until the commands that use it are done. */
static void release_buffer(duo_buffer *buffer) {
    if (buffer->memory) {
        duo_cl.ReleaseMemObject(buffer->memory);
    }
    *buffer = (duo_buffer){0};
}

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
    release_buffer(&plan->scratch);
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        release_buffer(&plan->mirrors[role]);
    }
    duo_release_tail(&plan->tail);
    duo_cl.ReleaseCommandQueue(plan->queue);
    free(plan);
}

static duosort_status check_fits(const duo_device *device, const char *name, size_t size) {
    if (size > device->facts.memory_size) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "%s needs %zu bytes, and %s has %" PRIu64, name,
                        size, device->facts.name, (uint64_t)device->facts.memory_size);
    }
    return DUOSORT_OK;
}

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
    DUO_TRY(check_fits(plan->device, name, size));
    release_buffer(buffer);
    const duosort_status status = allocate(plan, buffer, size);
    if (status != DUOSORT_OK) {
        release_buffer(buffer);
        duo_set_error("%s needs %zu bytes on %s, but %s", name, size, plan->device->facts.name,
                      duosort_last_error());
    }
    return status;
}

static duosort_status grow_scratch(duo_device_plan *plan, size_t size) {
    plan->control_is_clean &= size <= plan->scratch.size;
    return duo_grow_buffer(plan, "the scratch", &plan->scratch, size);
}

/* Takes no lock once the plan has the kernels. */
static duosort_status get_kernels(duo_device_plan *plan, const duo_variant *variant,
                                  const duo_kernel_set **found) {
    for (*found = plan->kernel_sets; *found; *found = (*found)->next) {
        if (memcmp(&(*found)->program->variant, variant, sizeof *variant) == 0) {
            return DUOSORT_OK;
        }
    }
    duo_kernel_set set = {.next = plan->kernel_sets};
    DUO_TRY(duo_get_program(plan->device, variant, &set.program));
    DUO_TRY(duo_create_kernels(set.program, set.kernels));
    duo_kernel_set *kept = malloc(sizeof *kept);
    if (!kept) {
        duo_release_kernels(set.kernels);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan's kernels");
    }
    *kept = set;
    *found = plan->kernel_sets = kept;
    return DUOSORT_OK;
}

/* Fills in the route, its kernels and its layout. */
static duosort_status set_up_route(duo_device_plan *plan, duo_demand demand, duo_setup *setup) {
    setup->route = duo_choose_route(&plan->device->target, plan->format, demand);
    duo_variant variants[DUO_ROUTE_PROGRAMS];
    const duo_shape *shapes[DUO_ROUTE_PROGRAMS] = {NULL};
    for (size_t p = duo_route_variants(&setup->route, variants); p-- > 0;) {
        DUO_TRY(get_kernels(plan, &variants[p], &setup->sorters[p]));
        shapes[p] = &setup->sorters[p]->program->shape;
    }
    setup->layout = duo_lay_out(plan->device, plan->format, demand, &setup->route, shapes);
    return DUOSORT_OK;
}

/* Gets every kernel that a job within `most` could need, and the size of the scratch for them all.
 */
static duosort_status set_up_all(duo_device_plan *plan, duo_demand most, size_t *scratch_size) {
    duo_demand extremes[DUO_MAX_EXTREMES];
    const size_t count = duo_extreme_demands(&plan->device->target, most, extremes);
    *scratch_size = 0;
    for (size_t i = 0; i < count; i++) {
        duo_setup setup;
        DUO_TRY(set_up_route(plan, extremes[i], &setup));
        *scratch_size = duo_max(*scratch_size, setup.layout.size);
    }
    return DUOSORT_OK;
}

duosort_status duo_device_scratch_size(duo_device *device, const duo_format *format,
                                       duo_demand most, size_t *bytes) {
    duo_device_plan *plan;
    DUO_TRY(duo_device_plan_create(device, format, &plan));
    const duosort_status status = set_up_all(plan, most, bytes);
    duo_device_plan_destroy(plan);
    return status;
}

duosort_status duo_device_prepare(duo_device_plan *plan, duo_demand most) {
    if (most.count == 0) {
        return DUOSORT_OK;
    }
    /* Before anything is built, so that a hopeless count is refused at once. */
    const duo_format *format = plan->format;
    DUO_TRY(
        check_fits(plan->device, "the data", most.count * (format->key_size + format->value_size)));

    const duo_kernel_set *outputs;
    size_t size;
    DUO_TRY(get_kernels(plan, &outputs_variant, &outputs));
    DUO_TRY(set_up_all(plan, most, &size));
    return grow_scratch(plan, size);
}

duosort_status duo_ready_job(duo_device_plan *plan, const duo_job *job, duo_sequence *sequence) {
    sequence->length = 0;
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    const duo_demand demand = {job->count, job->arrays[DUO_PERMUTATION].memory != NULL,
                               job->arrays[DUO_INVERSE].memory != NULL};
    duo_setup setup = {.device = plan->device, .job = job, .seed = plan->calls++};
    DUO_TRY(set_up_route(plan, demand, &setup));
    if (duo_needs_outputs(job, &setup.route)) {
        DUO_TRY(get_kernels(plan, &outputs_variant, &setup.outputs));
    }
    DUO_TRY(grow_scratch(plan, setup.layout.size));
    setup.scratch = plan->scratch.memory;
    setup.control_is_clean = plan->control_is_clean;
    duo_plan_steps(&setup, sequence);
    return DUOSORT_OK;
}

duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission) {
    const duosort_status status = duo_execute(sequence, submission, &plan->tail);
    /* A whole radix sort leaves the control block clean; the merge route overwrites it. */
    if (sequence->length > 0) {
        plan->control_is_clean =
            status == DUOSORT_OK && sequence->steps[0].kernel != DUO_SORT_CHUNKS;
    }
    return status;
}

duosort_status duo_device_enqueue(duo_device_plan *plan, const duo_job *job,
                                  const duo_submission *submission) {
    duo_sequence sequence;
    DUO_TRY(duo_ready_job(plan, job, &sequence));
    return duo_submit(plan, &sequence, submission);
}

/* Creates, destroys and describes plans. */
#include "lib/api/api.h"

#include <stdlib.h>

duosort_status duo_plan_init(duosort_context *context, const duosort_desc *desc,
                             duosort_plan *plan) {
    memset(plan, 0, offsetof(duosort_plan, format));
    plan->context = context;
    plan->cpu.isa = context->isa;
    plan->cpu.threads = context->threads;
    return duo_resolve_desc(desc, &plan->format, &plan->most);
}

void duo_plan_release(duosort_plan *plan) {
    duo_free_scratch(&plan->cpu.scratch);
    duo_free_scratch(&plan->cpu.candidates);
    duo_free_scratch(&plan->cpu.slices);
    duo_free_scratch(&plan->cpu.columns);
    duo_free_scratch(&plan->pieces);
    duo_free_scratch(&plan->columns);
    duo_free_scratch(&plan->claims);
    for (size_t i = 0; i < plan->context->device_count; i++) {
        DUO_ENTER_LIBRARY();
        duo_device_plan_destroy(plan->devices[i]);
    }
}

static bool is_bound(const duosort_context *context) {
    return context->callers_device || context->backend == DUOSORT_BACKEND_OPENCL;
}

static duosort_status check_count(const duosort_plan *plan, const char *name, size_t count) {
    return duo_check_count(name, count, plan->format.record_size + plan->format.value_size);
}

/* Several devices sort only pieces, which have programs and sizes of their own. */
static duosort_status prepare_device(duosort_plan *plan) {
    const duosort_context *context = plan->context;
    duo_device_plan *device_plan;
    DUO_TRY(check_count(plan, "desc.max_count", plan->most.count));
    DUO_TRY(duo_plan_on_device(plan, 0, &device_plan));
    return context->device_count > 1 ? DUOSORT_OK
                                     : duo_device_prepare(device_plan, &plan->format, plan->most,
                                                          !context->callers_device);
}

duosort_status duosort_plan_create(duosort_context *context, const duosort_desc *desc,
                                   duosort_plan **plan) {
    DUO_ENTER_LIBRARY();
    if (plan) {
        *plan = NULL;
    }
    if (!context || !plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", context ? "plan" : "context");
    }
    duosort_plan *made = malloc(sizeof *made);
    if (!made) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan");
    }
    atomic_fetch_add(&context->users, 1);
    duosort_status status = duo_plan_init(context, desc, made);
    if (status == DUOSORT_OK && is_bound(context)) {
        status = prepare_device(made);
    }
    if (status != DUOSORT_OK) {
        duosort_plan_destroy(made);
        return status;
    }
    *plan = made;
    return DUOSORT_OK;
}

void duosort_plan_destroy(duosort_plan *plan) {
    if (plan) {
        duo_plan_release(plan);
        duosort_context_destroy(plan->context);
        free(plan);
    }
}

/* A sort with the outputs that the plan is to be prepared for. */
static duo_job usual_job(const duosort_plan *plan, size_t count) {
    const bool has_no_output = plan->format.keep_keys && plan->format.value_size == 0;
    return duo_model_job(&plan->format,
                         (duo_workload){.count = count,
                                        .permutation = plan->most.permutation ||
                                                       (has_no_output && !plan->most.inverse),
                                        .inverse = plan->most.inverse});
}

duosort_status duosort_plan_prepare(duosort_plan *plan) {
    DUO_ENTER_LIBRARY();
    enum { USUAL_COUNT = 1 << 20 }; /* enough for threads, and for radix passes on a device */
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    const size_t count = plan->most.count > 0 ? plan->most.count : USUAL_COUNT;
    DUO_TRY(check_count(plan, "desc.max_count", count));
    return duo_warm_up(plan, usual_job(plan, count));
}

duosort_status duosort_plan_describe(duosort_plan *plan, size_t count, duosort_plan_info *info) {
    DUO_ENTER_LIBRARY();
    static _Thread_local duo_outline outline;
    static _Thread_local char target[DUO_TARGET_TEXT_SIZE];
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    DUO_TRY(check_count(plan, "count", count));
    const duo_job job = usual_job(plan, count);
    duosort_plan_info found = {.backend = DUOSORT_BACKEND_CPU,
                               .key_words = (unsigned)duo_divide_up(plan->format.key_size, 4),
                               .lanes = SLAB_LANES,
                               .keys_per_lane = SLAB_LANE_KEYS,
                               .target = duo_isa_names[plan->cpu.isa],
                               .steps = outline.steps};
    if (is_bound(plan->context)) {
        DUO_TRY(duo_device_outline(plan->devices[0], &job, &outline));
        duo_device_target(plan->context->devices[0], target);
        found.backend = DUOSORT_BACKEND_OPENCL;
        found.target = target;
    } else {
        duo_cpu_outline(&plan->cpu, &job, &outline);
    }
    found.scratch_size = outline.scratch_size;
    return duo_write_struct("info", info, &found, sizeof found);
}

duosort_status duosort_pad(const duosort_plan *plan, size_t count, size_t *padded_in,
                           size_t *padded_out) {
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    if (count > SIZE_MAX - (SLAB_KEYS - 1)) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE,
                        "count is %zu, which overflows when rounded up to whole slabs of %d", count,
                        SLAB_KEYS);
    }
    if (padded_in) {
        *padded_in = count;
    }
    if (padded_out) {
        *padded_out = duo_round_up(count, SLAB_KEYS);
    }
    return DUOSORT_OK;
}

duosort_status duosort_last_run(duosort_run *run) {
    if (duo_last_run()->backend == DUOSORT_BACKEND_AUTO) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "this thread has not sorted anything yet");
    }
    return duo_write_struct("run", run, duo_last_run(), sizeof *run);
}

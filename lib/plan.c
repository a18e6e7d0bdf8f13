/* Plans, and the padding query. */
#include "lib/front.h"

#include <stdlib.h>

static duosort_status prepare_device(duosort_plan *plan, duo_demand most) {
    DUO_TRY(duo_check_count(&plan->format, "desc.max_count", most.count));
    DUO_TRY(duo_device_plan_create(plan->context->device, &plan->format, &plan->device));
    return duo_device_prepare(plan->device, most);
}

duosort_status duosort_plan_create(duosort_context *context, const duosort_desc *desc,
                                   duosort_plan **plan) {
    if (plan) {
        *plan = NULL;
    }
    if (!context || !plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", context ? "plan" : "context");
    }
    duo_format format;
    duo_demand most;
    DUO_TRY(duo_resolve_desc(desc, &format, &most));

    duosort_plan *made = malloc(sizeof *made);
    if (!made) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan");
    }
    *made = (duosort_plan){.context = context,
                           .format = format,
                           .max_count = most.count,
                           .cpu = {context->isa, context->threads, NULL, 0}};
    atomic_fetch_add(&context->users, 1);

    const bool bound = context->callers_device || context->backend == DUOSORT_BACKEND_OPENCL;
    const duosort_status status = bound ? prepare_device(made, most) : DUOSORT_OK;
    if (status != DUOSORT_OK) {
        duosort_plan_destroy(made);
        return status;
    }
    *plan = made;
    return DUOSORT_OK;
}

void duosort_plan_destroy(duosort_plan *plan) {
    if (!plan) {
        return;
    }
    duo_cpu_release(&plan->cpu);
    duo_device_plan_destroy(plan->device);
    duosort_context_destroy(plan->context);
    free(plan);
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

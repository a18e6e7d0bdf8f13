/* Prepares a plan by using it: no other way reaches every page, thread and driver buffer. */
#include "lib/core/threads.h"
#include "lib/dispatch/dispatch.h"

#include <string.h>

enum { MIN_WORDS_PER_THREAD = 1 << 15 }; /* tens of microseconds, which repays waking a thread */

static void fill_randomly(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    uint64_t *words = (uint64_t *)context;
    for (size_t i = begin; i < end; i++) {
        const uint64_t spread = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        /* Without this bit, no word is a float's NaN, which would tie with the others. */
        words[i] =
            (spread ^ spread >> 32) * UINT64_C(0xbf58476d1ce4e5b9) & ~UINT64_C(0x0010000000800000);
    }
}

/* Twice, because the first run pays for page faults and so gives a misleading time. */
static duosort_status warm_up_on(duosort_backend backend, duosort_plan *plan, const duo_job *job) {
    for (int round = 0; round < 2; round++) {
        for (unsigned key = 0; key < (job->format->has_key_arrays ? job->format->key_count : 1);
             key++) {
            const duo_role role = duo_role_of_key(job->format, key);
            const size_t words = duo_divide_up(job->sizes[role], sizeof(uint64_t));
            duo_run_shares(duo_threads_within(plan->context->threads, words, MIN_WORDS_PER_THREAD),
                           words, fill_randomly, job->arrays[role].memory);
        }
        DUO_TRY(duo_run_on(backend, plan, job));
    }
    return DUOSORT_OK;
}

static duosort_status warm_up_on_gpus(duosort_plan *plan, const duo_job *job) {
    duo_device_plan *device_plan;
    duo_workload most = plan->most;
    most.count = plan->context->device_count == 1 ? job->count : 0;
    DUO_TRY(duo_plan_on_device(plan, 0, &device_plan));
    DUO_TRY(duo_device_prepare(device_plan, &plan->format, most, true));
    return warm_up_on(DUOSORT_BACKEND_OPENCL, plan, job);
}

static duosort_status warm_up(duosort_plan *plan, const duo_job *job) {
    duosort_context *context = plan->context;
    if (context->backend != DUOSORT_BACKEND_AUTO) {
        return warm_up_on(context->backend, plan, job);
    }
    if (job->count >= DUO_MIN_TIMED && duo_open_gpus(context) &&
        warm_up_on_gpus(plan, job) != DUOSORT_OK) {
        duo_log("the GPU failed: %s", duosort_last_error());
    }
    return warm_up_on(DUOSORT_BACKEND_CPU, plan, job);
}

duosort_status duo_warm_up(duosort_plan *plan, duo_job job) {
    size_t starts[DUO_MAX_ARRAYS] = {0};
    size_t size = 0;
    for (duo_role role = 0; role < job.array_count; role++) {
        const bool in_place = role > 0 && duo_may_be_in_place(&job, role - 1);
        starts[role] = in_place ? starts[role - 1] : duo_reserve(&size, job.sizes[role]);
    }
    duo_scratch arrays = {0};
    DUO_TRY(duo_grow_scratch(&arrays, size + sizeof(uint64_t)));
    memset(arrays.memory + starts[DUO_VALUES], 0, job.sizes[DUO_VALUES]);
    for (duo_role role = 0; role < job.array_count; role++) {
        job.arrays[role].memory = job.arrays[role].memory ? arrays.memory + starts[role] : NULL;
    }
    /* The arrays have no padding. */
    duo_format format = *job.format;
    format.in_slabs = false;
    job.format = &format;
    const duosort_status status = warm_up(plan, &job);
    duo_free_scratch(&arrays);
    return status;
}

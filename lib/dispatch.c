/* duosort_sort: picks a backend for host arrays, and remembers which and why. */
#include "lib/front.h"

#include <string.h>

static _Thread_local struct {
    duosort_run run;
    char device[128];
    char reason[512];
} last;

static void copy_text(char *to, size_t size, const char *text) {
    const size_t length = strnlen(text, size - 1);
    memcpy(to, text, length);
    to[length] = '\0';
}

void duo_record_run(const duosort_run *run) {
    copy_text(last.device, sizeof last.device, run->device);
    copy_text(last.reason, sizeof last.reason, run->reason);
    last.run = *run;
    last.run.device = last.device;
    last.run.reason = last.reason;
    duo_log("ran on %s: %s", run->backend == DUOSORT_BACKEND_CPU ? "the CPU" : run->device,
            run->reason);
}

duosort_status duosort_last_run(duosort_run *run) {
    if (last.run.backend == DUOSORT_BACKEND_AUTO) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "this thread has not sorted anything yet");
    }
    return duo_write_struct("run", run, &last.run, sizeof last.run);
}

/* Host arrays cross the bus twice, at about the rate at which four threads sort them. Opening a GPU
 * and building its kernels takes seconds more. */
bool duo_gpu_pays(size_t count, unsigned threads, bool gpu_is_open) {
    return threads < 4 && count / threads >= (size_t)1 << (gpu_is_open ? 20 : 28);
}

static duosort_status sort_on_cpu(duosort_plan *plan, const duo_job *job, const char *reason) {
    duosort_run run = {.backend = DUOSORT_BACKEND_CPU, .device = "", .reason = reason};
    DUO_TRY(duo_cpu_sort(&plan->cpu, job, &run));
    duo_record_run(&run);
    return DUOSORT_OK;
}

static duosort_status sort_on_device(duosort_plan *plan, const duo_job *job, const char *reason) {
    duo_device *device = plan->context->device;
    if (!plan->device) {
        DUO_TRY(duo_device_plan_create(device, &plan->format, &plan->device));
    }
    duosort_run run = {
        .backend = DUOSORT_BACKEND_OPENCL, .device = duo_device_name(device), .reason = reason};
    DUO_TRY(duo_device_sort(plan->device, job, &run));
    duo_record_run(&run);
    return DUOSORT_OK;
}

static duosort_status sort_on_either(duosort_plan *plan, const duo_job *job) {
    duosort_context *context = plan->context;
    if (!duo_gpu_pays(job->count, context->threads, context->device != NULL)) {
        return sort_on_cpu(plan, job,
                           "at this count a GPU would not repay its start-up and transfers");
    }
    const char *reason;
    if (!duo_context_gpu(context, &reason)) {
        return sort_on_cpu(plan, job, reason);
    }
    if (sort_on_device(plan, job, "the count repays a GPU's start-up and transfers") ==
        DUOSORT_OK) {
        return DUOSORT_OK;
    }
    /* The input is still whole. */
    duo_set_error("the GPU failed: %s", duosort_last_error());
    return sort_on_cpu(plan, job, duosort_last_error());
}

static duo_extent host_extent(void *address) {
    return (duo_extent){.array = {address, 0},
                        .start = (uintptr_t)address,
                        .room = UINTPTR_MAX - (uintptr_t)address};
}

duosort_status duosort_sort(duosort_plan *plan, const duosort_arrays *arrays) {
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    duosort_arrays asked;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    const duo_request request = {
        .count = asked.count,
        .padded_count = asked.padded_count,
        .segmented = asked.segment_count != 0 || asked.segment_offsets,
        .extents = {host_extent(asked.keys), host_extent(asked.keys_out), host_extent(asked.values),
                    host_extent(asked.values_out), host_extent(asked.permutation),
                    host_extent(asked.inverse)},
    };
    duo_job job;
    DUO_TRY(duo_resolve_job(plan, &request, &job));

    switch (plan->context->backend) {
    case DUOSORT_BACKEND_CPU:
        return sort_on_cpu(plan, &job, "the CPU backend was asked for");
    case DUOSORT_BACKEND_OPENCL:
        return sort_on_device(plan, &job, "the OpenCL backend was asked for");
    default:
        return sort_on_either(plan, &job);
    }
}

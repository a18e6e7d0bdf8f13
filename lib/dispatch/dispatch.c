/* Picks a backend for host arrays, and falls back to the CPU where that is allowed. */
#include "lib/dispatch/dispatch.h"
#include "lib/core/threads.h"

static bool may_prefer_gpu(const duo_job *job) {
    return duo_operations[job->operation].may_prefer_gpu && job->count >= DUO_MIN_TIMED;
}

static bool has_costs(const duosort_plan *plan, const duo_job *job) {
    return plan->context->backend == DUOSORT_BACKEND_AUTO && may_prefer_gpu(job) &&
           !duo_stays_quick(&plan->costs, job->count);
}

/* It samples the keys, so it comes before the sort. */
static duo_cost_query cost_query(duosort_plan *plan, const duo_job *job) {
    duo_cost_query at = {&plan->context->costs, &plan->costs, job, plan->context->threads, 0};
    if (has_costs(plan, job) && !plan->context->no_gpu && duo_keys_matter(at)) {
        at.key_class = duo_classify_keys(job);
    }
    return at;
}

static duosort_status run_on_cpu(duosort_plan *plan, const duo_job *job, duosort_run *run,
                                 double *seconds) {
    const double start = job->count >= DUO_MIN_TIMED ? duo_seconds() : 0;
    duo_take_largest_team();
    DUO_TRY(duo_cpu_run(&plan->cpu, job));
    run->threads = duo_take_largest_team();
    *seconds = run->seconds = job->count >= DUO_MIN_TIMED ? duo_seconds() - start : 0;
    run->device = "";
    run->pieces = 1;
    return DUOSORT_OK;
}

typedef struct {
    duosort_plan *plan;
    duosort_run *run;
    duo_seconds_spent spent;
} device_call;

static duosort_status call_devices(void *context, const duo_job *job) {
    device_call *call = context;
    return duo_run_on_devices(call->plan, job, &call->run->pieces, &call->spent);
}

/* The CPU gathers any columns, which is sooner done than their trip to a device. */
static duosort_status run_on_devices(duosort_plan *plan, const duo_job *job, duosort_run *run,
                                     double *seconds) {
    device_call call = {.plan = plan, .run = run};
    double gathering;
    DUO_TRY(duo_cpu_run_with_columns(&plan->cpu, job, call_devices, &call, &gathering));
    run->seconds = call.spent.working + gathering;
    *seconds = run->seconds + call.spent.moving;
    run->device = duo_device_name(plan->context->devices[0]);
    run->threads = 0;
    return DUOSORT_OK;
}

static duosort_status run_and_learn(duosort_backend backend, duosort_plan *plan, duo_cost_query at,
                                    duosort_run *run) {
    const duo_job *job = at.job;
    double seconds;
    run->backend = backend;
    DUO_TRY(backend == DUOSORT_BACKEND_CPU ? run_on_cpu(plan, job, run, &seconds)
                                           : run_on_devices(plan, job, run, &seconds));
    if (has_costs(plan, job)) {
        duo_learn(at, backend, seconds);
    }
    if (may_prefer_gpu(job)) {
        duo_note_time(&plan->costs, job->count, seconds);
    }
    return DUOSORT_OK;
}

duosort_status duo_run_on(duosort_backend backend, duosort_plan *plan, const duo_job *job) {
    return run_and_learn(backend, plan, cost_query(plan, job), &(duosort_run){0});
}

static duo_gpu_state gpu_state(const duosort_plan *plan, const duo_job *job) {
    const duosort_context *context = plan->context;
    if (context->device_count == 0) {
        return DUO_GPU_CLOSED;
    }
    /* Pieces have other programs than the whole would. */
    const bool ready = (plan->pieces.size > 0 && plan->costs.room >= job->count) ||
                       duo_device_is_ready(context->devices[0], job);
    return ready ? DUO_GPU_READY : DUO_GPU_OPEN;
}

static duo_choice choose(duosort_plan *plan, duo_cost_query at) {
    const duo_job *job = at.job;
    duosort_context *context = plan->context;
    if (context->backend != DUOSORT_BACKEND_AUTO) {
        return (duo_choice){context->backend, "this backend was asked for"};
    }
    if (!has_costs(plan, job)) {
        return (duo_choice){DUOSORT_BACKEND_CPU, "the CPU is faster than a trip to a GPU"};
    }
    if (!context->no_gpu) {
        const duo_choice choice = duo_decide(at, gpu_state(plan, job));
        if (choice.backend == DUOSORT_BACKEND_CPU || duo_open_gpus(context)) {
            return choice;
        }
    }
    return (duo_choice){DUOSORT_BACKEND_CPU, duo_keep_reason(context->no_gpu_reason)};
}

duosort_status duo_dispatch(duosort_plan *plan, const duo_job *job) {
    const duo_cost_query at = cost_query(plan, job);
    const duo_choice choice = choose(plan, at);
    duosort_run run = {.reason = choice.reason};
    duosort_status status = run_and_learn(choice.backend, plan, at, &run);
    if (status != DUOSORT_OK && choice.backend == DUOSORT_BACKEND_OPENCL &&
        plan->context->backend == DUOSORT_BACKEND_AUTO) {
        /* The input is still whole. With its costs cleared, the plan leaves the GPU alone a while.
         */
        plan->costs = (duo_plan_costs){0};
        duo_set_error("the GPU failed: %s", duosort_last_error());
        run.reason = duo_keep_reason(duosort_last_error());
        status = run_and_learn(DUOSORT_BACKEND_CPU, plan, at, &run);
    }
    DUO_TRY(status);
    if (run.backend == DUOSORT_BACKEND_OPENCL) {
        run.device = duo_keep_device(run.device);
    }
    duo_record_run(&run);
    return DUOSORT_OK;
}

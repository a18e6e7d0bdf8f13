/* The dispatcher decides where a job on host arrays runs. Contexts and plans are its state. */
#ifndef DUOSORT_DISPATCH_H
#define DUOSORT_DISPATCH_H

#include "lib/core/backend.h"
#include "lib/core/process.h"
#include "lib/dispatch/costs.h"

struct duosort_context {
    atomic_size_t users; /* the caller, and each plan */
    duosort_backend backend;
    unsigned threads;
    duo_isa isa;
    duo_device_settings settings;
    bool callers_device; /* made by duosort_cl_context_create */

    /* AUTO looks for GPUs at most once, under the lock. It then sets device_count or no_gpu last,
     * so that other threads can read the outcome without the lock. */
    duo_lock lock;
    duo_device *devices[DUO_MAX_DEVICES];
    atomic_size_t device_count;
    atomic_bool no_gpu;
    char no_gpu_reason[256];
    duo_costs costs;
};

struct duosort_plan {
    duosort_context *context;
    duo_workload most;
    duo_cpu_plan cpu;
    duo_device_plan *devices[DUO_MAX_DEVICES]; /* each made when it is first needed */
    duo_scratch pieces;                        /* the sorted pieces, until they are merged */
    duo_scratch columns;                       /* the list of the current job's */
    duo_scratch claims;                        /* to check that those do not overlap */
    duo_plan_costs costs;
    duo_format format; /* last, as it is large, and a one-line call should not have to clear it */
};

/* ---- dispatch.c ---- */

/* Picks a backend for a job, and runs it there. */
duosort_status duo_dispatch(duosort_plan *plan, const duo_job *job);

/* Runs a job on one backend, and learns from its time. */
duosort_status duo_run_on(duosort_backend backend, duosort_plan *plan, const duo_job *job);

/* ---- devices.c ---- */

duosort_status duo_open_context_devices(duosort_context *context, bool gpus_only);

/* Has AUTO look for its GPUs, if it has not yet. Returns whether there are any. */
bool duo_open_gpus(duosort_context *context);

/* The plan's state on one of its context's devices. */
duosort_status duo_plan_on_device(duosort_plan *plan, size_t device, duo_device_plan **device_plan);

/* ---- pieces.c ---- */

/* Does a job on the context's devices, in pieces if there are several or if it is too large for
 * one. Sets `pieces` to their number. */
duosort_status duo_run_on_devices(duosort_plan *plan, const duo_job *job, size_t *pieces,
                                  duo_seconds_spent *spent);

/* ---- warm_up.c ---- */

/* Gives a model job arrays of its own, and sorts them on every backend that the plan may use. */
duosort_status duo_warm_up(duosort_plan *plan, duo_job job);

/* ---- last_run.c ---- */

/* Keeps it for duosort_last_run. Its strings must be literals, or come from the next two. */
void duo_record_run(const duosort_run *run);

/* Each makes a thread-local copy, which lasts until its next call. */
const char *duo_keep_device(const char *name);
const char *duo_keep_reason(const char *reason);

/* Its backend is AUTO if the thread has run nothing. */
const duosort_run *duo_last_run(void);

#endif

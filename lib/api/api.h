/* What the library's public entry points share. */
#ifndef DUOSORT_FRONT_H
#define DUOSORT_FRONT_H

#include "lib/core/backend.h"
#include "lib/core/base.h"
#include "lib/core/float_env.h"
#include "lib/core/process.h"
#include "lib/dispatch/costs.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct duosort_context {
    atomic_size_t users; /* the caller, and each plan */
    duosort_backend backend;
    unsigned threads;
    duo_isa isa;
    duo_device_settings settings;
    bool callers_device; /* made by duosort_cl_context_create */

    /* AUTO looks for GPUs when they have become worth it, and only once. That sets device_count or
     * no_gpu, after what they stand for, and nothing changes again. */
    duo_lock lock;
    duo_device *devices[DUO_MAX_DEVICES];
    atomic_size_t device_count;
    atomic_bool no_gpu;
    char no_gpu_reason[256];
    duo_costs costs;
};

struct duosort_plan {
    duosort_context *context;
    duo_format format;
    duo_workload most;
    duo_cpu_plan cpu;
    duo_device_plan *devices[DUO_MAX_DEVICES]; /* each made when it is first needed */
    duo_scratch pieces;
    duo_plan_costs costs;
};

/* ---- structs.c: the caller's struct may be older or newer than the library's ---- */

duosort_status duo_adapt_struct(const char *name, const void *theirs, void *ours, size_t our_size);
duosort_status duo_write_struct(const char *name, void *theirs, const void *ours, size_t our_size);

static inline duosort_status duo_read_struct(const char *name, const void *theirs, void *ours,
                                             size_t our_size) {
    if (theirs && *(const size_t *)theirs == our_size) {
        memcpy(ours, theirs, our_size);
        return DUOSORT_OK;
    }
    return duo_adapt_struct(name, theirs, ours, our_size);
}

/* ---- context.c ---- */

/* A context without a device yet. */
duosort_status duo_context_new(const duosort_config *config, duosort_context **context);

/* Has AUTO look for its GPUs, if it has not yet. Returns whether there are any. */
bool duo_open_gpus(duosort_context *context);

/* ---- plan.c ---- */

/* For a plan that does not outlive its context. */
duosort_status duo_plan_init(duosort_context *context, const duosort_desc *desc,
                             duosort_plan *plan);
void duo_plan_release(duosort_plan *plan);

/* The plan's side on one of its context's devices. */
duosort_status duo_plan_on_device(duosort_plan *plan, size_t device, duo_device_plan **side);

/* ---- format.c ---- */

enum { DUO_MAX_ELEMENT_SIZE = 1 << 30 };

/* Checks a description, and gives its format and the most that its plan is to be prepared for. */
duosort_status duo_resolve_desc(const duosort_desc *desc, duo_format *format, duo_workload *most);

/* Refuses a count whose arrays and scratch could not be addressed. */
duosort_status duo_check_count(const char *name, size_t count, size_t element_size);

duosort_status duo_check_choice(const char *field, unsigned value, unsigned last);
duosort_status duo_check_word_size(const char *field, size_t size);
duosort_status duo_check_element_size(const char *field, size_t size);

/* ---- dispatch.c ---- */

/* Picks a backend for a job on host arrays, and runs it there. */
duosort_status duo_dispatch(duosort_plan *plan, const duo_job *job);

/* Runs a sort on one backend, and learns from its time. */
duosort_status duo_run_on(duosort_backend backend, duosort_plan *plan, const duo_job *job,
                          duosort_run *run);

/* ---- rehearsal.c ---- */

/* Gives a model job arrays of its own, and sorts them on every backend that the plan may use. */
duosort_status duo_warm_up(duosort_plan *plan, duo_job job);

/* ---- pieces.c ---- */

/* Does a job on host arrays on the context's devices, in pieces if there are several or if it is
 * too large for one. Sets `pieces` to their number. */
duosort_status duo_run_on_devices(duosort_plan *plan, const duo_job *job, size_t *pieces,
                                  duo_seconds_spent *spent);

/* ---- record.c ---- */

/* Keeps it for duosort_last_run. Its strings must last as long as the thread... */
void duo_record_run(const duosort_run *run);

/* ...as literals do, and these copies, each until the next. */
const char *duo_keep_device(const char *name);
const char *duo_keep_reason(const char *reason);

#endif

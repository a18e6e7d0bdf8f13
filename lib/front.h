/* What the library's public entry points share. */
#ifndef DUOSORT_FRONT_H
#define DUOSORT_FRONT_H

#include "lib/backend.h"
#include "lib/base.h"

#include <pthread.h>
#include <stdatomic.h>

struct duosort_context {
    atomic_size_t users; /* the caller, and each plan */
    duosort_backend backend;
    unsigned threads;
    duo_isa isa;
    char *device_selector;
    char *target;
    bool callers_device; /* made by duosort_cl_context_create */

    /* AUTO looks for a GPU when a sort first needs one, and only once. */
    pthread_mutex_t lock;
    _Atomic(duo_device *) device;
    char *no_gpu_reason;
};

struct duosort_plan {
    duosort_context *context;
    duo_format format;
    size_t max_count;
    duo_cpu_plan cpu;
    duo_device_plan *device;
};

/* ---- structs.c: the caller's struct may be older or newer than the library's ---- */

duosort_status duo_read_struct(const char *name, const void *theirs, void *ours, size_t our_size);
duosort_status duo_write_struct(const char *name, void *theirs, const void *ours, size_t our_size);

/* ---- context.c ---- */

/* A context without a device yet. */
duosort_status duo_context_new(const duosort_config *config, duosort_context **context);

/* The GPU that AUTO may use; or NULL, and then a reason that lasts as long as the context. */
duo_device *duo_context_gpu(duosort_context *context, const char **reason);

/* ---- format.c ---- */

/* Checks a description, and gives its format and the most that its plan is to be prepared for. */
duosort_status duo_resolve_desc(const duosort_desc *desc, duo_format *format, duo_demand *most);

/* Refuses a count whose arrays and scratch could not be addressed. */
duosort_status duo_check_count(const duo_format *format, const char *name, size_t count);

/* ---- job.c ---- */

/* An array as the caller gave it, and where its bytes are. Sub-buffers of one buffer have the same
 * `space`; so have all host arrays. */
typedef struct {
    duo_array array;
    const void *space;
    uintptr_t start;
    size_t room; /* bytes from `start` to the end of the buffer */
} duo_extent;

typedef struct {
    size_t count;
    size_t padded_count;
    bool segmented;
    duo_extent extents[DUO_ROLES];
} duo_request;

extern const char *const duo_role_names[DUO_ROLES];

duosort_status duo_resolve_job(const duosort_plan *plan, const duo_request *request, duo_job *job);

/* ---- dispatch.c ---- */

bool duo_gpu_pays(size_t count, unsigned threads, bool gpu_is_open);

/* Keeps a copy for duosort_last_run. */
void duo_record_run(const duosort_run *run);

#endif

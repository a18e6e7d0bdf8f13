/* Does a job on host arrays. They cross the bus in chunks through pinned memory, which is several
 * times faster than through their own, and each chunk is copied while another is in flight. */
#include "lib/core/threads.h"
#include "lib/opencl/runtime/plan.h"

enum { MIN_CHUNK = 1 << 20, MAX_CHUNKS = 32 };

/* ---- Mirrors ---- */

/* Whatever can work in place does so on the device. */
static duo_role device_array_of(const duo_job *job, duo_role role) {
    return duo_may_be_in_place(job->operation, role) ? role + 1 : role;
}

typedef struct {
    duo_job job; /* on the device_arrays, which are at false addresses until they are allocated */
    size_t sizes[DUO_ROLES];
    size_t total; /* with the scratch */
    size_t largest;
} mirroring;

static duosort_status measure(duo_device_plan *plan, const duo_job *job, mirroring *needs) {
    *needs = (mirroring){.job = *job};
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const duo_role mirror = device_array_of(job, role);
        if (job->arrays[role].memory) {
            needs->job.arrays[role].memory = &plan->device_arrays[mirror];
            needs->sizes[mirror] = duo_max(needs->sizes[mirror], job->sizes[role]);
        }
        needs->total += needs->sizes[role];
        needs->largest = duo_max(needs->largest, needs->sizes[role]);
    }
    /* The scratch is known only once programs are built, which a hopeless job is spared. */
    if (duo_has_room(plan->device, needs->total, needs->largest)) {
        duo_sequence sequence;
        DUO_TRY(duo_sketch(plan->device, DUO_TO_MEASURE, &needs->job, &sequence));
        needs->total += sequence.scratch_size;
        needs->largest = duo_max(needs->largest, sequence.scratch_size);
    }
    return DUOSORT_OK;
}

duosort_status duo_device_fits(duo_device_plan *plan, const duo_job *job, bool *fits) {
    mirroring needs;
    DUO_TRY(measure(plan, job, &needs));
    *fits = duo_has_room(plan->device, needs.total, needs.largest);
    return DUOSORT_OK;
}

static void release_staging(const duo_device_plan *plan, duo_device_array *mirror) {
    if (mirror->staged) {
        duo_cl.EnqueueUnmapMemObject(plan->queue, mirror->staging.memory, mirror->staged, 0, NULL,
                                     NULL);
        duo_cl.Finish(plan->queue);
    }
    mirror->staged = NULL;
    duo_release_buffer(&mirror->staging);
}

void duo_release_device_arrays(duo_device_plan *plan) {
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        release_staging(plan, &plan->device_arrays[role]);
        duo_release_buffer(&plan->device_arrays[role].copy);
    }
}

static duosort_status grow_staging(const duo_device_plan *plan, duo_device_array *mirror,
                                   size_t size) {
    if (size <= mirror->staging.size) {
        return DUOSORT_OK;
    }
    release_staging(plan, mirror);
    cl_int code;
    mirror->staging.memory = duo_cl.CreateBuffer(
        plan->device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateBuffer, for pinned memory,"));
    mirror->staged =
        duo_cl.EnqueueMapBuffer(plan->queue, mirror->staging.memory, CL_TRUE,
                                CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clEnqueueMapBuffer"));
    mirror->staging.size = size;
    return DUOSORT_OK;
}

/* What earlier jobs left may be larger than this one needs, and too much beside the rest. */
static void make_room(duo_device_plan *plan, const mirroring *needs) {
    size_t scratch = needs->total;
    size_t total = 0;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        scratch -= needs->sizes[role];
        total += duo_max(needs->sizes[role], plan->device_arrays[role].copy.size);
    }
    if (!duo_has_room(plan->device, total + duo_max(scratch, plan->scratch.size), 0)) {
        duo_release_device_arrays(plan);
        duo_release_buffer(&plan->scratch);
        plan->clean_digits = 0;
    }
}

static duosort_status allocate(duo_device_plan *plan, const duo_job *job, mirroring *needs) {
    DUO_TRY(measure(plan, job, needs));
    DUO_TRY(duo_check_memory(plan->device, "the operation", needs->total));
    make_room(plan, needs);
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        duo_device_array *mirror = &plan->device_arrays[role];
        DUO_TRY(duo_grow_buffer(plan, "an array", &mirror->copy, needs->sizes[role]));
        DUO_TRY(grow_staging(plan, mirror, needs->sizes[role]));
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        needs->job.arrays[role].memory =
            job->arrays[role].memory ? plan->device_arrays[device_array_of(job, role)].copy.memory
                                     : NULL;
    }
    return DUOSORT_OK;
}

/* ---- Transfers ---- */

typedef struct {
    duo_device_plan *plan;
    const duo_job *job;
    unsigned threads;
} transfer;

static size_t chunk_for(size_t size) {
    return duo_max(duo_round_up(duo_divide_up(size, MAX_CHUNKS), 4096), MIN_CHUNK);
}

/* Whether the outputs keep some of their bytes. */
static bool writes_sparsely(const duo_job *job) {
    return job->operation >= DUO_OP_GATHER ||
           (job->operation == DUO_OP_BOUNDS && job->absent == DUOSORT_ABSENT_UNTOUCHED);
}

static bool is_uploaded(const duo_job *job, duo_role role) {
    return !duo_is_output(role) || writes_sparsely(job);
}

static duosort_status upload(transfer by, duo_role role) {
    const duo_device_array *mirror = &by.plan->device_arrays[device_array_of(by.job, role)];
    const char *array = by.job->arrays[role].memory;
    const size_t size = by.job->sizes[role];
    for (size_t at = 0, length; at < size; at += length) {
        length = duo_min(chunk_for(size), size - at);
        duo_copy(mirror->staged + at, array + at, length, by.threads);
        DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, by.plan->queue, mirror->copy.memory, CL_FALSE, at,
                            length, mirror->staged + at, 0, NULL, NULL));
        DUO_TRY(DUO_CL_CALL(Flush, by.plan->queue));
    }
    return DUOSORT_OK;
}

/* Brings an output to its staging memory, and if `delivers` on to the caller's array. */
static duosort_status download(transfer by, duo_role role, bool delivers) {
    const duo_device_array *mirror = &by.plan->device_arrays[role];
    const size_t size = by.job->sizes[role];
    const size_t chunk = delivers ? chunk_for(size) : size;
    cl_event arrivals[MAX_CHUNKS];
    size_t enqueued = 0;
    duosort_status status = DUOSORT_OK;
    for (size_t at = 0; at < size && status == DUOSORT_OK; at += chunk) {
        status = DUO_CL_CALL(EnqueueReadBuffer, by.plan->queue, mirror->copy.memory, CL_FALSE, at,
                             duo_min(chunk, size - at), mirror->staged + at, 0, NULL,
                             &arrivals[enqueued]);
        enqueued += status == DUOSORT_OK;
    }
    for (size_t i = 0; i < enqueued; i++) {
        status = status == DUOSORT_OK ? DUO_CL_CALL(WaitForEvents, 1, &arrivals[i]) : status;
        duo_cl.ReleaseEvent(arrivals[i]);
        if (status == DUOSORT_OK && delivers) {
            duo_copy((char *)by.job->arrays[role].memory + i * chunk, mirror->staged + i * chunk,
                     duo_min(chunk, size - i * chunk), by.threads);
        }
    }
    return status;
}

/* Such an output is delivered only once everything is back, so that a failure loses nothing. */
static bool holds_input(const duo_job *job, duo_role output) {
    return writes_sparsely(job) || job->arrays[output].memory == job->arrays[output - 1].memory;
}

static duosort_status download_all(transfer by) {
    const duo_job *job = by.job;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(role) && job->arrays[role].memory) {
            DUO_TRY(download(by, role, !holds_input(job, role)));
        }
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(role) && job->arrays[role].memory && holds_input(job, role)) {
            duo_copy(job->arrays[role].memory, by.plan->device_arrays[role].staged,
                     job->sizes[role], by.threads);
        }
    }
    return DUOSORT_OK;
}

static duosort_status make_trip(transfer by, const duo_sequence *sequence,
                                duo_seconds_spent *spent) {
    const double start = duo_seconds();
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (by.job->arrays[role].memory && is_uploaded(by.job, role)) {
            DUO_TRY(upload(by, role));
        }
    }
    DUO_TRY(DUO_CL_CALL(Finish, by.plan->queue));
    const double arrived = duo_seconds();
    DUO_TRY(duo_submit_and_wait(by.plan, sequence));
    spent->working = duo_seconds() - arrived;
    DUO_TRY(download_all(by));
    spent->moving = duo_seconds() - start - spent->working;
    return DUOSORT_OK;
}

duosort_status duo_device_run(duo_device_plan *plan, const duo_job *job, unsigned threads,
                              duo_seconds_spent *spent) {
    mirroring needs;
    duo_sequence sequence;
    DUO_TRY(duo_cl_load());
    DUO_TRY(allocate(plan, job, &needs));
    DUO_TRY(duo_ready_job(plan, &needs.job, &sequence));
    const duosort_status status = make_trip((transfer){plan, job, threads}, &sequence, spent);
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue); /* nothing may go on using the staging memory */
    }
    return status;
}

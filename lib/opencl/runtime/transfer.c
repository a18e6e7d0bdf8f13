/* Does a job on host arrays. They cross the bus in chunks through pinned memory, which is several
 * times faster than through their own, and each chunk is copied while another is in flight. */
#include "lib/core/threads.h"
#include "lib/opencl/runtime/plan.h"

enum {
    MIN_CHUNK = 1 << 20, /* about 20 us on the bus, several times the cost of a command */
    MAX_CHUNKS = 32      /* the first copy and the last overlap nothing, and so cost 3% each */
};

/* ---- Memory ---- */

/* The role whose buffer holds this array. Whatever may work in place does so on the device. */
static duo_role device_array_of(const duo_job *job, duo_role role) {
    return duo_may_be_in_place(job, role) ? role + 1 : role;
}

typedef struct {
    duo_job job; /* on the device's arrays, which are at placeholder addresses until they are
                    allocated */
    size_t sizes[DUO_MAX_ARRAYS];
    size_t scratch;
    size_t total;   /* of the arrays and the scratch */
    size_t staging; /* what that takes of the device's memory besides */
    size_t largest;
} memory_needs;

static duosort_status measure(duo_device_plan *plan, const duo_job *job, memory_needs *needs) {
    *needs = (memory_needs){.job = *job};
    for (duo_role role = 0; role < job->array_count; role++) {
        const duo_role home = device_array_of(job, role);
        if (job->arrays[role].memory) {
            needs->job.arrays[role].memory = &plan->device_arrays[home];
            needs->sizes[home] = duo_max(needs->sizes[home], job->sizes[role]);
        }
        needs->total += needs->sizes[role];
        needs->largest = duo_max(needs->largest, needs->sizes[role]);
    }
    needs->staging = plan->device->facts.holds_staging ? needs->total : 0;
    /* The scratch is known only once programs are built, which a hopeless job is spared. */
    if (duo_has_room(plan->device, needs->total, needs->largest)) {
        duo_sequence sequence;
        DUO_TRY(duo_make_checked_sequence(plan->device, duo_work_of(&needs->job), MAX_DIGITS, 0,
                                          &sequence));
        needs->scratch = sequence.scratch_size;
        needs->total += sequence.scratch_size;
        needs->largest = duo_max(needs->largest, sequence.scratch_size);
    }
    return DUOSORT_OK;
}

duosort_status duo_device_fits(duo_device_plan *plan, const duo_job *job, bool *fits) {
    memory_needs needs;
    DUO_TRY(measure(plan, job, &needs));
    const duo_work work = duo_work_of(job);
    *fits = duo_has_room(plan->device, needs.total + needs.staging, needs.largest) &&
            work.longest_array <= duo_longest_array(plan->device, work);
    return DUOSORT_OK;
}

static duosort_status grow_staging(const duo_device_plan *plan, duo_device_array *home,
                                   size_t size) {
    if (size <= home->staging.size) {
        return DUOSORT_OK;
    }
    duo_release_staging(plan, home);
    cl_int code;
    home->staging.memory = duo_cl.CreateBuffer(
        plan->device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateBuffer, for pinned memory,"));
    home->staged =
        duo_cl.EnqueueMapBuffer(plan->queue, home->staging.memory, CL_TRUE,
                                CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clEnqueueMapBuffer"));
    home->staging.size = size;
    return DUOSORT_OK;
}

/* What earlier jobs left may be larger than this one needs, and too much beside the rest. */
static void make_room(duo_device_plan *plan, const memory_needs *needs) {
    size_t arrays = 0;
    for (duo_role role = 0; role < DUO_MAX_ARRAYS; role++) {
        arrays += duo_max(needs->sizes[role], plan->device_arrays[role].copy.size);
    }
    arrays *= plan->device->facts.holds_staging ? 2 : 1;
    if (!duo_has_room(plan->device,
                      arrays +
                          duo_max(needs->scratch, duo_max(plan->scratch.size, plan->prepared_size)),
                      0)) {
        duo_release_device_arrays(plan);
        duo_abandon_scratch(plan);
        plan->prepared_size = 0;
    }
}

static duosort_status allocate(duo_device_plan *plan, const duo_job *job, memory_needs *needs) {
    DUO_TRY(measure(plan, job, needs));
    DUO_TRY(duo_check_memory(plan->device, "the operation", needs->total));
    make_room(plan, needs);
    for (duo_role role = 0; role < job->array_count; role++) {
        duo_device_array *home = &plan->device_arrays[role];
        DUO_TRY(duo_grow_buffer(plan, "an array", &home->copy, needs->sizes[role]));
        DUO_TRY(grow_staging(plan, home, needs->sizes[role]));
    }
    for (duo_role role = 0; role < job->array_count; role++) {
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

static bool is_uploaded(const duo_job *job, duo_role role) {
    return !duo_is_output(job, role) || job->writes_sparsely;
}

static duosort_status upload(transfer by, duo_role role) {
    const duo_device_array *home = &by.plan->device_arrays[device_array_of(by.job, role)];
    const char *array = by.job->arrays[role].memory;
    const size_t size = by.job->sizes[role];
    for (size_t at = 0, length; at < size; at += length) {
        length = duo_min(chunk_for(size), size - at);
        duo_copy(home->staged + at, array + at, length, by.threads);
        DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, by.plan->queue, home->copy.memory, CL_FALSE, at,
                            length, home->staged + at, 0, NULL, NULL));
        DUO_TRY(DUO_CL_CALL(Flush, by.plan->queue));
    }
    return DUOSORT_OK;
}

/* An output whose length depends on the data has it in another, which is downloaded before. */
static size_t size_written(transfer by, duo_role role) {
    const duo_role length_from = by.job->rules[role]->length_from;
    if (length_from == 0) {
        return by.job->sizes[role];
    }
    const uint64_t length =
        duo_index_at(by.plan->device_arrays[length_from].staged, 0, by.job->widths[length_from]);
    return duo_min(length * by.job->widths[role], by.job->sizes[role]);
}

/* Brings an output to its staging memory, and if `delivers` on to the caller's array. */
static duosort_status download(transfer by, duo_role role, bool delivers) {
    const duo_device_array *home = &by.plan->device_arrays[role];
    const size_t size = size_written(by, role);
    const size_t chunk = delivers ? chunk_for(size) : size;
    cl_event arrivals[MAX_CHUNKS];
    size_t enqueued = 0;
    duosort_status status = DUOSORT_OK;
    for (size_t at = 0; at < size && status == DUOSORT_OK; at += chunk) {
        status =
            DUO_CL_CALL(EnqueueReadBuffer, by.plan->queue, home->copy.memory, CL_FALSE, at,
                        duo_min(chunk, size - at), home->staged + at, 0, NULL, &arrivals[enqueued]);
        enqueued += status == DUOSORT_OK;
    }
    for (size_t i = 0; i < enqueued; i++) {
        status = status == DUOSORT_OK ? DUO_CL_CALL(WaitForEvents, 1, &arrivals[i]) : status;
        duo_cl.ReleaseEvent(arrivals[i]);
        if (status == DUOSORT_OK && delivers) {
            duo_copy((char *)by.job->arrays[role].memory + i * chunk, home->staged + i * chunk,
                     duo_min(chunk, size - i * chunk), by.threads);
        }
    }
    return status;
}

/* Such an output is delivered only once everything is back, so that a failure loses nothing. */
static bool holds_input(const duo_job *job, duo_role output) {
    return job->writes_sparsely || (job->rules[output]->usage == DUO_IN_PLACE_OUTPUT &&
                                    job->arrays[output].memory == job->arrays[output - 1].memory);
}

static duosort_status download_all(transfer by) {
    const duo_job *job = by.job;
    for (int counted = 0; counted <= 1; counted++) {
        for (duo_role role = 0; role < job->array_count; role++) {
            if (duo_is_output(job, role) && job->arrays[role].memory &&
                (job->rules[role]->length_from != 0) == counted) {
                DUO_TRY(download(by, role, !holds_input(job, role)));
            }
        }
    }
    for (duo_role role = 0; role < job->array_count; role++) {
        if (duo_is_output(job, role) && job->arrays[role].memory && holds_input(job, role)) {
            duo_copy(job->arrays[role].memory, by.plan->device_arrays[role].staged,
                     size_written(by, role), by.threads);
        }
    }
    return DUOSORT_OK;
}

static duosort_status round_trip(transfer by, const duo_sequence *sequence,
                                 duo_seconds_spent *spent) {
    const duo_job *job = by.job;
    const double start = duo_seconds();
    for (duo_role role = 0; role < job->array_count; role++) {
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
    memory_needs needs;
    duo_sequence sequence;
    DUO_TRY(duo_cl_load());
    if (!duo_has_work(job)) {
        return DUOSORT_OK;
    }
    /* A call on buffers may be waiting for an event that the caller sets only after this returns.
     */
    duo_review_last_command(plan);
    if (plan->last.event) {
        duo_abandon_scratch(plan);
    }
    DUO_TRY(allocate(plan, job, &needs));
    DUO_TRY(duo_ready(plan, duo_work_of(&needs.job), &sequence));
    const duosort_status status = round_trip((transfer){plan, job, threads}, &sequence, spent);
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue); /* nothing may go on using the staging memory */
    }
    return status;
}

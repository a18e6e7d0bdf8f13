/* Does a job on host arrays. They cross the bus in chunks through pinned memory, which is several
 * times faster than through their own, and each chunk is copied while another is in flight.
 *
 * An input stays whole in its staging memory, and results come back through a small ring. So they
 * can overwrite the caller's input as they arrive, and a failure puts it back. */
#include "lib/core/threads.h"
#include "lib/opencl/runtime/plan.h"

#include <string.h>

enum {
    MIN_CHUNK = 1 << 20, /* about 20 us on the bus, several times the cost of a command */
    MAX_CHUNK = 8 << 20, /* beside an H100, 4 MiB was slower and 32 no faster */
    PAGE_SIZE = 4096,
    CHUNKS = 32,    /* the first copy and the last overlap nothing, and so cost 3% each */
    RING_CHUNKS = 4 /* one being copied, and enough in flight to keep the bus busy */
};

static size_t chunk_for(size_t size) {
    return duo_min(duo_max(duo_round_up(duo_divide_up(size, CHUNKS), PAGE_SIZE), MIN_CHUNK),
                   MAX_CHUNK);
}

static bool is_uploaded(const duo_job *job, duo_role role) {
    return job->arrays[role].memory && (!duo_is_output(job, role) || job->writes_sparsely);
}

/* ---- Memory ---- */

/* The role whose buffer holds this array. Whatever may work in place does so on the device. */
static duo_role device_array_of(const duo_job *job, duo_role role) {
    return duo_may_be_in_place(job, role) ? role + 1 : role;
}

typedef struct {
    duo_job job; /* on the device's arrays, which are at placeholder addresses until allocated */
    size_t sizes[DUO_MAX_ARRAYS];
    bool is_staged[DUO_MAX_ARRAYS];
    size_t ring;
    size_t scratch;
    size_t total;  /* of the arrays and the scratch */
    size_t pinned; /* of the staging memory and the ring, if they take up the device's memory */
    size_t largest;
} memory_needs;

static duosort_status measure(duo_device_plan *plan, const duo_job *job, memory_needs *needs) {
    *needs = (memory_needs){.job = *job};
    for (duo_role role = 0; role < job->array_count; role++) {
        const duo_role home = device_array_of(job, role);
        const size_t size = job->sizes[role];
        if (job->arrays[role].memory) {
            needs->job.arrays[role].memory = &plan->device_arrays[home];
            needs->sizes[home] = duo_max(needs->sizes[home], size);
            needs->is_staged[home] |= is_uploaded(job, role);
        }
        if (job->arrays[role].memory && duo_is_output(job, role)) {
            needs->ring = duo_max(needs->ring, duo_min(size, RING_CHUNKS * chunk_for(size)));
        }
        needs->total += needs->sizes[role];
        needs->pinned += needs->is_staged[role] ? needs->sizes[role] : 0;
        needs->largest = duo_max(needs->largest, needs->sizes[role]);
    }
    needs->pinned = plan->device->facts.holds_staging ? needs->pinned + needs->ring : 0;
    /* The scratch is known only once programs are built, so that is skipped if the data cannot fit.
     */
    if (duo_has_room(plan->device, needs->total, needs->largest)) {
        DUO_SEQUENCE(sequence);
        DUO_TRY(
            duo_make_checked_sequence(plan->device, duo_work_of(&needs->job), true, 0, &sequence));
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
    *fits = duo_has_room(plan->device, needs.total + needs.pinned, needs.largest) &&
            work.longest_array <= duo_longest_array(plan->device, work);
    return DUOSORT_OK;
}

static duosort_status grow_pinned(const duo_device_plan *plan, duo_pinned *pinned, size_t size) {
    if (size <= pinned->buffer.size) {
        return DUOSORT_OK;
    }
    duo_release_pinned(plan, pinned);
    cl_int code;
    pinned->buffer.memory = duo_cl.CreateBuffer(
        plan->device->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateBuffer, for pinned memory,"));
    pinned->mapped =
        duo_cl.EnqueueMapBuffer(plan->queue, pinned->buffer.memory, CL_TRUE,
                                CL_MAP_WRITE_INVALIDATE_REGION, 0, size, 0, NULL, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clEnqueueMapBuffer"));
    pinned->buffer.size = size;
    return DUOSORT_OK;
}

static size_t staging_size(const memory_needs *needs, duo_role role) {
    return needs->is_staged[role] ? needs->sizes[role] : 0;
}

/* What earlier jobs left may be larger than this one needs, and too much beside the rest. */
static void make_room(duo_device_plan *plan, const memory_needs *needs) {
    size_t total = duo_max(needs->scratch, duo_max(plan->scratch.size, plan->prepared_size));
    size_t pinned = duo_max(needs->ring, plan->ring.buffer.size);
    for (duo_role role = 0; role < DUO_MAX_ARRAYS; role++) {
        total += duo_max(needs->sizes[role], plan->device_arrays[role].copy.size);
        pinned += duo_max(staging_size(needs, role), plan->device_arrays[role].staging.buffer.size);
    }
    if (!duo_has_room(plan->device, total + (plan->device->facts.holds_staging ? pinned : 0), 0)) {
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
        duo_device_array *array = &plan->device_arrays[role];
        DUO_TRY(duo_grow_buffer(plan, "an array", &array->copy, needs->sizes[role]));
        DUO_TRY(grow_pinned(plan, &array->staging, staging_size(needs, role)));
    }
    for (duo_role role = 0; role < job->array_count; role++) {
        needs->job.arrays[role].memory =
            job->arrays[role].memory ? plan->device_arrays[device_array_of(job, role)].copy.memory
                                     : NULL;
    }
    return grow_pinned(plan, &plan->ring, needs->ring);
}

/* ---- Transfers ---- */

typedef struct {
    duo_device_plan *plan;
    const duo_job *job;
    unsigned threads;
} transfer;

/* Copies one chunk of an array of `size` bytes. A large array would only evict other data from the
 * cache. A quarter of the threads are left to the driver, whose own would otherwise preempt a
 * copier that all then wait for. */
static void copy_chunk(transfer by, char *to, const char *from, size_t length, size_t size) {
    const unsigned threads = by.threads - by.threads / 4;
    (size > RING_CHUNKS * (size_t)MAX_CHUNK ? duo_copy_past_cache : duo_copy)(to, from, length,
                                                                              threads);
}

/* Whether the output overwrites something that a failed call must leave as it was. */
static bool holds_input(const duo_job *job, duo_role role) {
    return job->arrays[role].memory && duo_is_output(job, role) &&
           (job->writes_sparsely || (job->rules[role]->usage == DUO_IN_PLACE_OUTPUT &&
                                     job->arrays[role].memory == job->arrays[role - 1].memory));
}

static duosort_status upload(transfer by, duo_role role) {
    const duo_role home = device_array_of(by.job, role);
    const duo_device_array *to = &by.plan->device_arrays[home];
    const char *array = by.job->arrays[role].memory;
    const size_t size = by.job->sizes[role];
    for (size_t at = 0, length; at < size; at += length) {
        length = duo_min(chunk_for(size), size - at);
        copy_chunk(by, to->staging.mapped + at, array + at, length, size);
        DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, by.plan->queue, to->copy.memory, CL_FALSE, at,
                            length, to->staging.mapped + at, 0, NULL, NULL));
        DUO_TRY(DUO_CL_CALL(Flush, by.plan->queue));
    }
    if (holds_input(by.job, home)) { /* what padding will overwrite is kept too */
        memcpy(to->staging.mapped + size, array + size, by.job->sizes[home] - size);
    }
    return DUOSORT_OK;
}

/* An output whose length depends on the data has it in another, which is downloaded before. */
static size_t size_written(const duo_job *job, duo_role role) {
    const duo_role from = job->rules[role]->length_from;
    if (from == 0) {
        return job->sizes[role];
    }
    const size_t length = duo_index_at(job->arrays[from].memory, 0, job->widths[from]) +
                          (job->rules[role]->length == DUO_PER_BOUNDARY);
    return duo_min(length * job->widths[role], job->sizes[role]);
}

static duosort_status download(transfer by, duo_role role) {
    const size_t size = size_written(by.job, role);
    const size_t chunk = chunk_for(size);
    const size_t chunks = duo_divide_up(size, chunk);
    char *const ring = by.plan->ring.mapped;
    cl_event arrivals[RING_CHUNKS];
    duosort_status status = DUOSORT_OK;
    for (size_t asked = 0, done = 0; done < asked || (status == DUOSORT_OK && done < chunks);) {
        if (status == DUOSORT_OK && asked < duo_min(chunks, done + RING_CHUNKS)) {
            status = DUO_CL_CALL(
                EnqueueReadBuffer, by.plan->queue, by.plan->device_arrays[role].copy.memory,
                CL_FALSE, asked * chunk, duo_min(chunk, size - asked * chunk),
                ring + asked % RING_CHUNKS * chunk, 0, NULL, &arrivals[asked % RING_CHUNKS]);
            asked += status == DUOSORT_OK;
            status = status == DUOSORT_OK ? DUO_CL_CALL(Flush, by.plan->queue) : status;
            continue;
        }
        status = status == DUOSORT_OK ? DUO_CL_CALL(WaitForEvents, 1, &arrivals[done % RING_CHUNKS])
                                      : status;
        duo_cl.ReleaseEvent(arrivals[done % RING_CHUNKS]);
        if (status == DUOSORT_OK) {
            copy_chunk(by, (char *)by.job->arrays[role].memory + done * chunk,
                       ring + done % RING_CHUNKS * chunk, duo_min(chunk, size - done * chunk),
                       size);
        }
        done++;
    }
    return status;
}

static duosort_status download_all(transfer by) {
    const duo_job *job = by.job;
    duosort_status status = DUOSORT_OK;
    for (int counted = 0; counted <= 1; counted++) {
        for (duo_role role = 0; role < job->array_count && status == DUOSORT_OK; role++) {
            if (duo_is_output(job, role) && job->arrays[role].memory &&
                (job->rules[role]->length_from != 0) == counted) {
                status = download(by, role);
            }
        }
    }
    for (duo_role role = 0; role < job->array_count && status != DUOSORT_OK; role++) {
        if (holds_input(job, role)) {
            duo_copy(job->arrays[role].memory, by.plan->device_arrays[role].staging.mapped,
                     job->sizes[role], by.threads);
        }
    }
    return status;
}

static duosort_status round_trip(transfer by, const duo_sequence *sequence,
                                 duo_seconds_spent *spent) {
    const duo_job *job = by.job;
    const double start = duo_seconds();
    for (duo_role role = 0; role < job->array_count; role++) {
        if (is_uploaded(job, role)) {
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
    DUO_SEQUENCE(sequence);
    DUO_TRY(duo_cl_load());
    if (!duo_has_work(job)) {
        return DUOSORT_OK;
    }
    DUO_TRY(duo_check_sums(plan->device, job));
    /* A call on buffers may be waiting for an event that the caller sets only after this returns.
     */
    duo_review_last_command(plan);
    if (plan->last.event) {
        duo_abandon_scratch(plan);
    }
    DUO_TRY(allocate(plan, job, &needs));
    DUO_TRY(duo_prepare_sequence(plan, duo_work_of(&needs.job), &sequence));
    const duosort_status status = round_trip((transfer){plan, job, threads}, &sequence, spent);
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue); /* nothing may go on using the staging memory */
    }
    return status;
}

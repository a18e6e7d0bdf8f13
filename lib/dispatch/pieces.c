/* Spreads a sort of host arrays over the context's devices, in pieces that each can hold, and has
 * the CPU merge them. The caller's arrays are only read until every piece is back. */
#include "lib/core/threads.h"
#include "lib/dispatch/dispatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MIN_PIECE = 1024,   /* below this, a device's fixed scratch is most of a piece's memory */
    MAX_PIECE = 1 << 30 /* so that a piece's indices have 4 bytes */
};

/* One device's part of the work. */
typedef struct {
    const duo_job *whole;
    const duo_format *format; /* of a piece */
    duo_device_plan *plan;
    unsigned threads;
    size_t begin;
    size_t count;
    size_t piece_count;
    duo_sorted_piece *pieces;
    uint32_t *offsets; /* room for those of one piece */
    duo_seconds_spent spent;
    duosort_status status;
    char error[DUO_MESSAGE_SIZE];
} share;

/* A piece takes only its keys along. All else is gathered in the end, through its permutation. */
static bool needs_permutation(const duo_job *job) {
    return job->arrays[DUO_VALUES].memory || job->arrays[DUO_PERMUTATION].memory ||
           job->arrays[DUO_INVERSE].memory;
}

static size_t most_offsets(const duo_job *whole, size_t count) {
    return whole->segment_count > 0 ? duo_min(whole->segment_count, count) + 1 : 0;
}

/* With placeholder addresses, for the caller to replace. */
static duo_job model_piece(const share *own, size_t count) {
    const duo_job *whole = own->whole;
    duo_job job = duo_model_job(own->format, (duo_workload){.count = count,
                                                            .permutation = needs_permutation(whole),
                                                            .segments = whole->segment_count > 0,
                                                            .top = whole->operation == DUO_OP_TOP});
    job.kept = job.output_count = duo_min(whole->kept, count);
    job.sizes[DUO_KEYS_OUT] = job.kept * own->format->record_size;
    job.sizes[DUO_PERMUTATION] = needs_permutation(whole) ? job.kept * sizeof(uint32_t) : 0;
    job.sizes[DUO_OFFSETS] = most_offsets(whole, count) * sizeof(uint32_t);
    return job;
}

/* Keeps the segments' parts that lie in the piece, without the empty ones. Returns how many. */
static size_t clip_segments(const duo_job *whole, const duo_sorted_piece *piece,
                            uint32_t *clipped) {
    const void *offsets = whole->arrays[DUO_OFFSETS].memory;
    const size_t size = whole->format->index_size;
    size_t count = 0;
    clipped[0] = 0;
    for (size_t i = duo_count_up_to(offsets, whole->segment_count, size, piece->begin);
         clipped[count] < piece->count; i++) {
        const size_t end = duo_min(duo_index_at(offsets, i, size) - piece->begin, piece->count);
        if (end > clipped[count]) {
            clipped[++count] = (uint32_t)end;
        }
    }
    return count;
}

static duosort_status sort_piece(share *own, const duo_sorted_piece *piece) {
    duo_job job = model_piece(own, piece->count);
    job.arrays[DUO_KEYS].memory =
        (char *)own->whole->arrays[DUO_KEYS].memory + piece->begin * own->format->record_size;
    job.arrays[DUO_KEYS_OUT].memory = piece->keys;
    job.arrays[DUO_PERMUTATION].memory = piece->permutation;
    if (job.segment_count > 0) {
        const size_t segments = clip_segments(own->whole, piece, own->offsets);
        job.segment_count = segments > 1 ? segments : 0;
        job.arrays[DUO_OFFSETS].memory = own->offsets;
        job.sizes[DUO_OFFSETS] = (segments + 1) * sizeof(uint32_t);
    }
    duo_seconds_spent spent;
    DUO_TRY(duo_device_run(own->plan, &job, own->threads, &spent));
    own->spent.working += spent.working;
    own->spent.moving += spent.moving;
    return DUOSORT_OK;
}

static void *sort_share(void *argument) {
    share *own = argument;
    for (size_t i = 0; i < own->piece_count && own->status == DUOSORT_OK; i++) {
        own->status = sort_piece(own, &own->pieces[i]);
    }
    snprintf(own->error, sizeof own->error, "%s", duosort_last_error());
    return NULL;
}

/* Each further device gets a thread, if there is one to be had. */
static duosort_status sort_shares(share *shares, size_t count, duo_seconds_spent *spent) {
    pthread_t threads[DUO_MAX_DEVICES] = {0};
    bool started[DUO_MAX_DEVICES];
    for (size_t i = count; i-- > 0;) {
        started[i] = i > 0 && pthread_create(&threads[i], NULL, sort_share, &shares[i]) == 0;
        if (!started[i]) {
            sort_share(&shares[i]);
        }
    }
    duosort_status status = DUOSORT_OK;
    for (size_t i = 0; i < count; i++) {
        if (started[i]) {
            pthread_join(threads[i], NULL);
        }
        if (shares[i].status != DUOSORT_OK) {
            status = DUO_FAIL(shares[i].status, "%s", shares[i].error);
        }
        if (shares[i].spent.working + shares[i].spent.moving > spent->working + spent->moving) {
            *spent = shares[i].spent;
        }
    }
    return status;
}

static size_t longest_piece(const share *own) {
    return duo_divide_up(own->count, own->piece_count);
}

/* If even the smallest piece does not fit, running it will say so. */
static duosort_status count_pieces(share *own) {
    own->piece_count = duo_divide_up(own->count, MAX_PIECE);
    for (bool fits = false; longest_piece(own) > MIN_PIECE;
         own->piece_count += own->piece_count / 4 + 1) {
        const duo_job job = model_piece(own, longest_piece(own));
        DUO_TRY(duo_device_fits(own->plan, &job, &fits));
        if (fits) {
            break;
        }
    }
    return DUOSORT_OK;
}

/* Returns the size of the memory. Without it, only measures. */
static size_t lay_out(share *shares, size_t share_count, size_t piece_count, char *memory) {
    size_t end = piece_count * sizeof(duo_sorted_piece);
    size_t listed = 0;
    for (share *own = shares; own < shares + share_count; own++) {
        const size_t offsets =
            duo_reserve(&end, most_offsets(own->whole, longest_piece(own)) * sizeof(uint32_t));
        if (memory) {
            own->pieces = (duo_sorted_piece *)(void *)memory + listed;
            own->offsets = (void *)(memory + offsets);
        }
        for (size_t i = 0; i < own->piece_count; i++, listed++) {
            const size_t begin = duo_part_start(own->count, i, own->piece_count);
            const duo_job job =
                model_piece(own, duo_part_start(own->count, i + 1, own->piece_count) - begin);
            const size_t keys = duo_reserve(&end, job.sizes[DUO_KEYS_OUT]);
            const size_t order = duo_reserve(&end, job.sizes[DUO_PERMUTATION]);
            if (memory) {
                own->pieces[i] = (duo_sorted_piece){
                    own->begin + begin, job.count, job.kept, memory + keys,
                    needs_permutation(own->whole) ? (void *)(memory + order) : NULL};
            }
        }
    }
    return end;
}

static duosort_status run_in_shares(duosort_plan *plan, const duo_job *job, share *shares,
                                    size_t devices, size_t *pieces, duo_seconds_spent *spent) {
    const duosort_context *context = plan->context;
    duo_format format = *job->format;
    format.value_size = format.index_base = 0;
    format.index_size = sizeof(uint32_t);
    format.keep_keys = format.in_slabs = false;

    double capacities[DUO_MAX_DEVICES] = {0};
    size_t starts[DUO_MAX_DEVICES + 1];
    for (size_t i = 0; i < devices; i++) {
        capacities[i] = duo_device_capacity(context->devices[i]);
    }
    duo_share_out(job->count, capacities, devices, starts);
    *pieces = 0;
    for (size_t i = 0; i < devices; i++) {
        shares[i] = (share){.whole = job,
                            .format = &format,
                            .threads = (unsigned)duo_divide_up(context->threads, devices),
                            .begin = starts[i],
                            .count = starts[i + 1] - starts[i]};
        DUO_TRY(duo_plan_on_device(plan, i, &shares[i].plan));
        DUO_TRY(count_pieces(&shares[i]));
        *pieces += shares[i].piece_count;
    }
    DUO_TRY(duo_grow_scratch(&plan->pieces, lay_out(shares, devices, *pieces, NULL)));
    lay_out(shares, devices, *pieces, plan->pieces.memory);
    DUO_TRY(sort_shares(shares, devices, spent));

    const double start = duo_seconds();
    DUO_TRY(duo_cpu_join_pieces(&plan->cpu, job, shares[0].pieces, *pieces));
    spent->working += duo_seconds() - start;
    return DUOSORT_OK;
}

static bool is_divisible(const duo_job *job) {
    return duo_operations[job->operation].is_divisible && !duo_pads_segments(job) &&
           (job->format->is_simple || job->operation == DUO_OP_SORT);
}

typedef struct {
    duosort_plan *plan;
    size_t *pieces;
    duo_seconds_spent *spent;
} first_step;

static duosort_status run_first_step(void *context, const duo_job *job) {
    const first_step *step = context;
    return duo_run_on_devices(step->plan, job, step->pieces, step->spent);
}

/* Keys that are not simple are divided only for the first step of their sort. */
static duosort_status run_first_step_in_pieces(first_step step, const duo_job *job) {
    const double start = duo_seconds();
    DUO_TRY(duo_cpu_sort_through(&step.plan->cpu, job, run_first_step, &step));
    step.spent->working = duo_seconds() - start - step.spent->moving;
    return DUOSORT_OK;
}

duosort_status duo_run_on_devices(duosort_plan *plan, const duo_job *job, size_t *pieces,
                                  duo_seconds_spent *spent) {
    const size_t most_pieces = is_divisible(job) ? job->count / MIN_PIECE : 0;
    const size_t devices =
        duo_min(plan->context->device_count, duo_has_work(job) ? most_pieces : 0);
    duo_device_plan *first;
    bool whole = devices == 0;
    DUO_TRY(duo_plan_on_device(plan, 0, &first));
    if (devices == 1) {
        DUO_TRY(duo_device_fits(first, job, &whole));
    }
    *spent = (duo_seconds_spent){0};
    if (whole) {
        *pieces = 1;
        return duo_device_run(first, job, plan->context->threads, spent);
    }
    if (!job->format->is_simple) {
        return run_first_step_in_pieces((first_step){plan, pieces, spent}, job);
    }
    share *shares = malloc(devices * sizeof *shares);
    if (!shares) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a sort's pieces");
    }
    const duosort_status status = run_in_shares(plan, job, shares, devices, pieces, spent);
    free(shares);
    return status;
}

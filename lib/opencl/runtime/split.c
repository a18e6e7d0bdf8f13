/* One sort on several queues. OpenCL lets only one device write a buffer at a time, so each queue
 * sorts its piece of the keys in buffers of its own, and ranks them among the other pieces.
 * Then the first queue joins the indices, and writes every output through them. */
#include "lib/opencl/runtime/plan.h"

typedef struct {
    const duo_job *job;
    size_t index_size;
    size_t queue_count;
    const cl_command_queue *queues;
    duo_device_plan *plans[DUO_MAX_DEVICES];
    size_t starts[DUO_MAX_DEVICES + 1];
} split;

typedef struct {
    const split *all;
    size_t q;
} queue_work;

static size_t length_of(const split *all, size_t q) { return all->starts[q + 1] - all->starts[q]; }

static duo_array piece_of(const split *all, size_t q, size_t which) {
    return (duo_array){all->plans[q]->piece[which].memory, 0};
}

static void sort_piece(duo_planner *planner, const void *context) {
    const split *all = ((const queue_work *)context)->all;
    const size_t q = ((const queue_work *)context)->q;
    const duo_format *format = all->job->format;
    const duo_array keys = piece_of(all, q, DUO_PIECE_KEYS);
    duo_array records = all->job->arrays[DUO_KEYS];
    records.offset += all->starts[q] * format->record_size;
    duo_plan_extract(planner, format, records, keys, length_of(all, q));
    duo_plan_task(planner, &(duo_sort_task){.key = duo_key_format_of(format),
                                            .count = length_of(all, q),
                                            .keys = keys,
                                            .keys_out = keys,
                                            .payload_size = all->index_size,
                                            .payload_out = piece_of(all, q, DUO_PIECE_INDICES),
                                            .payload_alternate = piece_of(all, q, DUO_PIECE_RANKS),
                                            .index_base = format->index_base + all->starts[q]});
}

static void rank_piece(duo_planner *planner, const void *context) {
    const split *all = ((const queue_work *)context)->all;
    const size_t q = ((const queue_work *)context)->q;
    const duo_format bare = duo_bare_format(all->job->format, 0);
    search_args args = {.column = duo_key_column(&bare),
                        .entries = length_of(all, q),
                        .index_size = (uint32_t)all->index_size,
                        .is_first = true};
    for (size_t other = 0; other < all->queue_count; other++) {
        if (other == q) {
            continue;
        }
        args.count = length_of(all, other);
        args.is_earlier = other < q;
        duo_add_generic_step(planner, args.entries,
                             (duo_step){.kernel = DUO_KERNEL_add_ranks,
                                        .arrays = {piece_of(all, other, DUO_PIECE_KEYS),
                                                   piece_of(all, q, DUO_PIECE_KEYS),
                                                   piece_of(all, q, DUO_PIECE_RANKS)},
                                        .args.search = args});
        args.is_first = false;
    }
}

static void join_pieces(duo_planner *planner, const void *context) {
    const split *all = ((const queue_work *)context)->all;
    const duo_job *job = all->job;
    const duo_array order = job->arrays[DUO_PERMUTATION].memory
                                ? job->arrays[DUO_PERMUTATION]
                                : duo_take_scratch(planner, job->count * all->index_size);
    for (size_t q = 0; q < all->queue_count; q++) {
        const duo_device_indexing ranks = {piece_of(all, q, DUO_PIECE_RANKS),
                                           all->index_size,
                                           0,
                                           length_of(all, q),
                                           job->count,
                                           .limit.groups = {0}};
        duo_plan_move(planner, DUO_OP_SCATTER, &ranks, piece_of(all, q, DUO_PIECE_INDICES), order,
                      all->index_size);
    }
    duo_plan_outputs(planner, job, order, true);
}

static void sort_whole(duo_planner *planner, const void *context) {
    duo_plan_job(planner, ((const queue_work *)context)->all->job);
}

static void only_wait(duo_planner *planner, const void *context) {
    (void)planner;
    (void)context;
}

typedef void phase(duo_planner *planner, const void *context);

/* What one phase ends with, and the next one waits for. */
typedef struct {
    cl_event events[DUO_MAX_DEVICES];
    cl_uint count;
} phase_events;

static void release_events(phase_events *ends) {
    while (ends->count > 0) {
        duo_cl.ReleaseEvent(ends->events[--ends->count]);
    }
}

/* Runs a phase on the first `queue_count` queues. Other queues can only await one that is flushed.
 */
static duosort_status run_phase(const split *all, phase *add_steps, size_t queue_count,
                                duo_submission how, phase_events *ends) {
    for (size_t q = 0; q < queue_count; q++) {
        DUO_SEQUENCE(sequence);
        how.queue = all->queues[q];
        how.event = &ends->events[q];
        const duo_work work = {add_steps, &(queue_work){all, q}, all->job->format,
                               duo_work_of(all->job).longest_array, .operation = DUO_OP_SORT};
        DUO_TRY(duo_prepare_sequence(all->plans[q], work, &sequence));
        DUO_TRY(duo_submit(all->plans[q], &sequence, &how));
        ends->count++;
        DUO_TRY(DUO_CL_CALL(Flush, how.queue));
    }
    return DUOSORT_OK;
}

static duosort_status run_phases(const split *all, bool in_pieces, duo_submission how) {
    const struct {
        phase *add_steps;
        size_t queue_count;
    } phases[] = {{sort_piece, all->queue_count},
                  {rank_piece, all->queue_count},
                  {in_pieces ? join_pieces : sort_whole, 1},
                  {only_wait, all->queue_count}};
    phase_events before = {0};
    duosort_status status = DUOSORT_OK;
    for (size_t i = in_pieces ? 0 : 2; i < DUO_LENGTH(phases) && status == DUOSORT_OK; i++) {
        phase_events ends = {0};
        status = run_phase(all, phases[i].add_steps, phases[i].queue_count, how, &ends);
        release_events(&before);
        before = ends;
        how.wait_count = before.count;
        how.wait_list = before.events;
    }
    for (; status == DUOSORT_OK && how.event && before.count > 0; before.count--) {
        how.event[before.count - 1] = before.events[before.count - 1];
    }
    release_events(&before);
    return status;
}

/* The plan itself serves the first queue, if that is on its device. */
static duosort_status find_plan(duo_device_plan *plan, size_t q, split *all) {
    duo_device *device;
    duo_device_plan **helper = &plan->helpers[q];
    DUO_TRY(duo_device_of_queue(plan->device, all->queues[q], true, &device));
    if (q == 0 && device == plan->device) {
        all->plans[q] = plan;
        return DUOSORT_OK;
    }
    if (*helper && (*helper)->device != device) {
        duo_device_plan_destroy(*helper);
        *helper = NULL;
    }
    DUO_TRY(*helper ? DUOSORT_OK : duo_device_plan_create(device, helper));
    all->plans[q] = *helper;
    return DUOSORT_OK;
}

/* Queues on one device share its capacity. */
static duosort_status share_out(split *all) {
    double capacities[DUO_MAX_DEVICES] = {0};
    for (size_t q = 0; q < all->queue_count; q++) {
        size_t sharers = 0;
        for (size_t other = 0; other < all->queue_count; other++) {
            sharers += all->plans[other]->device == all->plans[q]->device;
        }
        capacities[q] = duo_device_capacity(all->plans[q]->device) / (double)sharers;
    }
    duo_share_out(all->job->count, capacities, all->queue_count, all->starts);
    for (size_t i = 0; i < all->queue_count * DUO_PIECE_BUFFERS; i++) {
        const size_t q = i / DUO_PIECE_BUFFERS;
        const size_t which = i % DUO_PIECE_BUFFERS;
        const size_t width = which == DUO_PIECE_KEYS ? all->job->format->key_size : all->index_size;
        DUO_TRY(duo_grow_buffer(all->plans[q], "a piece", &all->plans[q]->piece[which],
                                length_of(all, q) * width));
    }
    return DUOSORT_OK;
}

duosort_status duo_device_enqueue_split(duo_device_plan *plan, const duo_job *job,
                                        const cl_command_queue *queues, size_t queue_count,
                                        const duo_submission *submission, size_t *pieces) {
    split all = {.job = job,
                 .index_size = duo_carried_index_size(job->format, job->count),
                 .queue_count = queue_count,
                 .queues = queues};
    for (size_t q = 0; q < queue_count; q++) {
        DUO_TRY(find_plan(plan, q, &all));
        duo_review_last_command(all.plans[q]);
    }
    const bool is_plain =
        job->format->is_simple && job->segment_count == 0 && job->column_count == 0;
    *pieces = is_plain && job->count >= queue_count ? queue_count : 1;
    DUO_TRY(*pieces > 1 ? share_out(&all) : DUOSORT_OK);
    const duosort_status status = run_phases(&all, *pieces > 1, *submission);
    /* Other queues may still be reading a piece, and no event says until when. */
    for (size_t q = 0; status != DUOSORT_OK && q < queue_count; q++) {
        duo_abandon_scratch(all.plans[q]);
    }
    return status;
}

/* One sort on several queues. OpenCL lets only one device write a buffer at a time, so each queue
 * sorts its piece of the keys in buffers of its own, and works out where they go among the others'.
 * Then the first queue joins the indices, and writes every output through them. */
#include "lib/opencl/runtime/plan.h"

typedef struct {
    const duo_job *job;
    size_t index_size;
    size_t ways;
    const cl_command_queue *queues;
    duo_device_plan *plans[DUO_MAX_DEVICES];
    size_t starts[DUO_MAX_DEVICES + 1];
} split;

typedef struct {
    const split *all;
    size_t way;
} part;

static size_t length_of(const split *all, size_t way) {
    return all->starts[way + 1] - all->starts[way];
}

static duo_array piece_of(const split *all, size_t way, size_t which) {
    return (duo_array){all->plans[way]->piece[which].memory, 0};
}

static void sort_piece(duo_planner *planner, const void *context) {
    const split *all = ((const part *)context)->all;
    const size_t way = ((const part *)context)->way;
    const duo_format *format = all->job->format;
    const duo_array keys = piece_of(all, way, DUO_PIECE_KEYS);
    duo_array records = all->job->arrays[DUO_KEYS];
    records.offset += all->starts[way] * format->record_size;
    duo_plan_extract(planner, format, records, keys, length_of(all, way));
    duo_plan_sort(planner,
                  &(duo_sort_task){.key = duo_key_format_of(format),
                                   .count = length_of(all, way),
                                   .keys = keys,
                                   .keys_out = keys,
                                   .payload_size = all->index_size,
                                   .payload_out = piece_of(all, way, DUO_PIECE_INDICES),
                                   .payload_alternate = piece_of(all, way, DUO_PIECE_RANKS),
                                   .index_base = format->index_base + all->starts[way]});
}

static void place_piece(duo_planner *planner, const void *context) {
    const split *all = ((const part *)context)->all;
    const size_t way = ((const part *)context)->way;
    const duo_format bare = duo_bare_format(all->job->format, 0);
    search_args args = {.column = duo_key_column(&bare),
                        .entries = length_of(all, way),
                        .index_size = (uint32_t)all->index_size,
                        .is_first = true};
    for (size_t other = 0; other < all->ways; other++) {
        if (other == way) {
            continue;
        }
        args.count = length_of(all, other);
        args.is_earlier = other < way;
        duo_add_ops_step(planner, args.entries,
                         (duo_step){.kernel = DUO_ADD_RANKS,
                                    .arrays = {piece_of(all, other, DUO_PIECE_KEYS),
                                               piece_of(all, way, DUO_PIECE_KEYS),
                                               piece_of(all, way, DUO_PIECE_RANKS)},
                                    .args.search = args});
        args.is_first = false;
    }
}

static void join_pieces(duo_planner *planner, const void *context) {
    const split *all = ((const part *)context)->all;
    const duo_job *job = all->job;
    const duo_array order = job->arrays[DUO_PERMUTATION].memory
                                ? job->arrays[DUO_PERMUTATION]
                                : duo_take_scratch(planner, job->count * all->index_size);
    for (size_t way = 0; way < all->ways; way++) {
        const duo_device_indexing places = {piece_of(all, way, DUO_PIECE_RANKS), all->index_size, 0,
                                            length_of(all, way), job->count};
        duo_plan_move(planner, DUO_OP_SCATTER, &places, piece_of(all, way, DUO_PIECE_INDICES),
                      order, all->index_size);
    }
    duo_plan_outputs(planner, job, order, true);
}

static void sort_whole(duo_planner *planner, const void *context) {
    duo_plan_job(planner, ((const part *)context)->all->job);
}

static void only_wait(duo_planner *planner, const void *context) {
    (void)planner;
    (void)context;
}

/* What one phase ends with, and the next one waits for. */
typedef struct {
    cl_event events[DUO_MAX_DEVICES];
    cl_uint count;
} milestone;

static void release_events(milestone *reached) {
    while (reached->count > 0) {
        duo_cl.ReleaseEvent(reached->events[--reached->count]);
    }
}

/* Runs a recipe on the first `ways` queues. Other queues can only await one that is flushed. */
static duosort_status run_phase(const split *all, duo_plan_function *recipe, size_t ways,
                                duo_submission how, milestone *reached) {
    for (size_t way = 0; way < ways; way++) {
        duo_sequence sequence;
        how.queue = all->queues[way];
        how.event = &reached->events[way];
        DUO_TRY(duo_ready(all->plans[way], DUO_TO_RUN, all->job->format, recipe, &(part){all, way},
                          &sequence));
        DUO_TRY(duo_submit(all->plans[way], &sequence, &how));
        reached->count++;
        DUO_TRY(DUO_CL_CALL(Flush, how.queue));
        if (all->plans[way]->device->facts.takes_turns) {
            how.wait_count = 1;
            how.wait_list = how.event;
        }
    }
    return DUOSORT_OK;
}

static duosort_status run_phases(const split *all, bool in_pieces, duo_submission how) {
    const struct {
        duo_plan_function *recipe;
        size_t ways;
    } phases[] = {{sort_piece, all->ways},
                  {place_piece, all->ways},
                  {in_pieces ? join_pieces : sort_whole, 1},
                  {only_wait, all->ways}};
    milestone before = {0};
    duosort_status status = DUOSORT_OK;
    for (size_t i = in_pieces ? 0 : 2; i < DUO_LENGTH(phases) && status == DUOSORT_OK; i++) {
        milestone reached = {0};
        status = run_phase(all, phases[i].recipe, phases[i].ways, how, &reached);
        release_events(&before);
        before = reached;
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
static duosort_status find_plan(duo_device_plan *plan, size_t way, split *all) {
    duo_device *device;
    duo_device_plan **helper = &plan->helpers[way];
    DUO_TRY(duo_device_of_queue(plan->device, all->queues[way], true, &device));
    if (way == 0 && device == plan->device) {
        all->plans[way] = plan;
        return DUOSORT_OK;
    }
    if (*helper && (*helper)->device != device) {
        duo_device_plan_destroy(*helper);
        *helper = NULL;
    }
    DUO_TRY(*helper ? DUOSORT_OK : duo_device_plan_create(device, helper));
    all->plans[way] = *helper;
    return DUOSORT_OK;
}

/* Queues on one device share its capacity. */
static duosort_status share_out(split *all) {
    double capacities[DUO_MAX_DEVICES] = {0};
    for (size_t way = 0; way < all->ways; way++) {
        size_t sharers = 0;
        for (size_t other = 0; other < all->ways; other++) {
            sharers += all->plans[other]->device == all->plans[way]->device;
        }
        capacities[way] = duo_device_capacity(all->plans[way]->device) / (double)sharers;
    }
    duo_share_out(all->job->count, capacities, all->ways, all->starts);
    for (size_t i = 0; i < all->ways * DUO_PIECE_BUFFERS; i++) {
        const size_t way = i / DUO_PIECE_BUFFERS;
        const size_t which = i % DUO_PIECE_BUFFERS;
        const size_t width = which == DUO_PIECE_KEYS ? all->job->format->key_size : all->index_size;
        DUO_TRY(duo_grow_buffer(all->plans[way], "a piece", &all->plans[way]->piece[which],
                                length_of(all, way) * width));
    }
    return DUOSORT_OK;
}

duosort_status duo_device_enqueue_split(duo_device_plan *plan, const duo_job *job,
                                        const cl_command_queue *queues, size_t queue_count,
                                        const duo_submission *submission, size_t *pieces) {
    split all = {.job = job,
                 .index_size = duo_carried_index_size(job->format, job->count),
                 .ways = queue_count,
                 .queues = queues};
    for (size_t way = 0; way < queue_count; way++) {
        DUO_TRY(find_plan(plan, way, &all));
    }
    *pieces = job->segment_count > 0 || job->count < queue_count ? 1 : queue_count;
    DUO_TRY(*pieces > 1 ? share_out(&all) : DUOSORT_OK);
    /* Where launches take turns, no self-check may run beside another queue's piece. */
    for (size_t way = 1; way < *pieces && all.plans[way]->device->facts.takes_turns; way++) {
        duo_sequence unused;
        DUO_TRY(duo_ready(all.plans[way], DUO_TO_RUN, job->format, sort_piece, &(part){&all, way},
                          &unused));
    }
    const duosort_status status = run_phases(&all, *pieces > 1, *submission);
    /* Other queues may still be reading a piece, and no tail says until when. */
    for (size_t i = 0; status != DUOSORT_OK && i < queue_count * DUO_PIECE_BUFFERS; i++) {
        duo_release_buffer(&all.plans[i / DUO_PIECE_BUFFERS]->piece[i % DUO_PIECE_BUFFERS]);
    }
    return status;
}

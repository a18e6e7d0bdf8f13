/* Plans a top-k, a selection and a partition. */
#include "lib/opencl/planner/steps.h"

enum {
    /* The candidates have room for this many elements besides the wanted ones, or for an eighth
     * more. It spares the round that would tell them apart. */
    MIN_SLACK = 1024,
    SLACK_SHARE = 8,
    /* Rounds grow with a key's length. Beside longer keys, a full sort's scratch is within a tenth.
     */
    MAX_SELECTED_KEY_BITS = 2048,
    /* Each reads the keys about twice, and a sort with indices moves a dozen times their bytes. */
    MAX_SELECTED_RANKS = 4,
    /* With a quarter of the rank, this is over five standard deviations of a random sample. */
    SAMPLED_RANK_MARGIN = 32,
    MIN_SELECT_TILES = 4 /* for each work-group, which ends with an atomic for every counter */
};
_Static_assert(MAX_SELECTED_KEY_BITS / 64 + 2 <= MAX_SELECT_WORDS, "a threshold must fit");

/* ---- Radix select ---- */

static bool can_select(const duo_job *job) {
    return job->count >= DUO_MIN_SELECTED_COUNT && job->count <= UINT32_MAX &&
           job->segment_count == 0 && duo_key_bits(job->format) <= MAX_SELECTED_KEY_BITS;
}

static size_t select_groups(const duo_planner *planner, const duo_shape *shape, size_t count,
                            size_t max_candidates) {
    const size_t tiles = duo_divide_up(count, (size_t)shape->group * PART_ROWS);
    const size_t usual =
        duo_min(duo_divide_up(tiles, MIN_SELECT_TILES), (size_t)planner->units * shape->resident);
    /* Enough that their stages are half full at most, on average. */
    return duo_min(duo_max(usual, 2 * max_candidates / SELECT_STAGE), tiles);
}

/* `slack` elements may still tie after the rounds but one, and the last collects them. */
static void plan_rounds(duo_planner *planner, const duo_job *job, size_t slack, duo_step step) {
    enum { CONTROL, SHORT_LIST, KEYS_OVER_LIST = 10 };
    const duo_program *program = duo_need_generic(planner, DUO_PROGRAM_SELECT);
    if (!program) {
        return;
    }
    const size_t taken = planner->taken;
    select_args *args = &step.args.select;
    const key_layout *layout = &step.keys->layout;
    const size_t key_size = duo_min(duo_divide_up(layout->key_bits, 8), sizeof(uint32_t));
    step.groups = select_groups(planner, &program->shape, job->count, args->max_candidates);
    args->max_listed = (uint32_t)duo_min(job->count * key_size / KEYS_OVER_LIST / sizeof(uint32_t),
                                         step.groups * SELECT_STAGE / 2);
    step.arrays[SHORT_LIST] = duo_take_scratch(planner, args->max_listed * sizeof(uint32_t));

    duo_plan_clear(planner, step.arrays[CONTROL], sizeof(select_control));
    if (args->keeps_below && duo_is_large(planner, job->count) &&
        args->rank < args->max_listed / 2) {
        duo_step sample = step;
        sample.args.select.is_sample = true;
        sample.groups = duo_min(step.groups, planner->units);
        duo_add_generic_step(planner, 0, sample);
        args->sampled_rank = args->rank / SAMPLED_TILE_PERIOD * 5 / 4 + SAMPLED_RANK_MARGIN;
    }
    const size_t needed = layout->key_bits + layout->index_bits - duo_bit_width(slack / 2);
    do {
        duo_add_generic_step(planner, 0, step);
    } while (bits_settled_by(args->round++) < needed);
    planner->taken = taken;
}

typedef struct {
    duo_array sorted;
    duo_array left_out; /* the rank of the first of them, in 4 bytes */
} candidates;

static duo_array field_of(duo_array control, size_t offset) {
    return (duo_array){control.memory, control.offset + offset};
}

/* Finds the sorted indices of some elements that include the first `kept`; or, if that is 0, the
 * one whose rank is in a buffer. They stay in the scratch. */
static candidates plan_candidates(duo_planner *planner, const duo_job *job, size_t kept,
                                  duo_array rank) {
    const size_t slack = duo_max(kept / SLACK_SHARE, MIN_SLACK);
    duo_sort_task task = {.count = kept + slack,
                          .payload_size = job->format->index_size,
                          .index_base = job->format->index_base};
    const duo_array control = duo_take_scratch(planner, sizeof(select_control));
    task.payload = task.payload_out = duo_take_scratch(planner, task.count * task.payload_size);
    if (task.count <= planner->target->single) { /* which then takes one launch */
        task.payload_out = duo_take_scratch(planner, task.count * task.payload_size);
    }
    const size_t taken = planner->taken;
    const select_args args = {.index_base = task.index_base,
                              .rank = (uint32_t)(kept - 1),
                              .keeps_below = kept > 0,
                              .max_candidates = (uint32_t)task.count,
                              .index_size = (uint32_t)task.payload_size};
    plan_rounds(planner, job, slack,
                (duo_step){DUO_KERNEL_select_digit, .keys = duo_input_keys(planner, job),
                           .arrays = {control, {0}, task.payload, rank}, .args.select = args});
    duo_plan_prefix_sort(planner, job, &task,
                         field_of(control, offsetof(select_control, candidates)));
    planner->taken = taken;
    return (candidates){task.payload_out, field_of(control, offsetof(select_control, left_out))};
}

/* ---- The operations ---- */

static rank_args ranks_of(const duo_job *job, size_t entries) {
    return (rank_args){.count = job->count,
                       .entries = entries,
                       .segment_count = job->segment_count,
                       .index_base = job->format->index_base,
                       .index_size = (uint32_t)duo_carried_index_size(job->format, job->count),
                       .offset_size = (uint32_t)job->format->index_size};
}

static void plan_tops_of_segments(duo_planner *planner, const duo_job *job) {
    const duo_array order = duo_take_order(planner, job);
    const size_t taken = planner->taken;
    duo_add_generic_step(
        planner, job->kept,
        (duo_step){DUO_KERNEL_pick_tops, .args.rank = ranks_of(job, job->kept / job->segment_count),
                   .arrays = {duo_plan_sorted_indices(planner, job), job->arrays[DUO_OFFSETS],
                              job->arrays[DUO_GROUP_COUNT], order}});
    planner->taken = taken;
    duo_plan_outputs(planner, job, order, true);
}

void duo_plan_top(duo_planner *planner, const duo_job *job) {
    if (job->segment_count > 0) {
        plan_tops_of_segments(planner, job);
        return;
    }
    const duo_array permutation = job->arrays[DUO_PERMUTATION];
    const duo_array sorted = can_select(job) && job->kept <= job->count / DUO_COUNT_OVER_SELECTED
                                 ? plan_candidates(planner, job, job->kept, (duo_array){0}).sorted
                                 : duo_plan_sorted_indices(planner, job);
    duo_plan_copy(planner, sorted, permutation, permutation.memory ? job->kept : 0,
                  job->format->index_size);
    duo_plan_outputs(planner, job, sorted, true);
}

/* Writes the index of the element at each rank. */
static void plan_ranks(duo_planner *planner, const duo_job *job, duo_array picked) {
    const size_t taken = planner->taken;
    const bool selects = can_select(job) && job->entries <= MAX_SELECTED_RANKS;
    const rank_args args = ranks_of(job, selects ? 1 : job->entries);
    duo_array ranks = job->arrays[DUO_RANKS];
    for (size_t done = 0; done < job->entries; done += args.entries) {
        const candidates found =
            selects ? plan_candidates(planner, job, 0, ranks)
                    : (candidates){.sorted = duo_plan_sorted_indices(planner, job)};
        duo_add_generic_step(planner, args.entries,
                             (duo_step){DUO_KERNEL_pick_ranks, .args.rank = args,
                                        .arrays = {found.sorted, ranks, found.left_out, picked}});
        ranks.offset += args.offset_size;
        picked.offset += args.index_size;
        planner->taken = taken;
    }
}

void duo_plan_select(duo_planner *planner, const duo_job *job) {
    const duo_array order = duo_take_order(planner, job);
    plan_ranks(planner, job, order);
    duo_plan_outputs(planner, job, order, true);
}

void duo_plan_partition_at_ranks(duo_planner *planner, const duo_job *job) {
    const unsigned bits = duo_bit_width(2 * job->entries + 1);
    const duo_format classes = duo_unsigned_format(bits > 32 ? 8 : 4, bits, 0);
    rank_args args = ranks_of(job, job->entries);
    args.class_size = (uint32_t)classes.key_size;
    duo_sort_task task = {.key = duo_key_format_of(&classes),
                          .count = job->count,
                          .payload_size = args.index_size,
                          .payload_out = duo_take_order(planner, job),
                          .payload_alternate = job->arrays[DUO_INVERSE],
                          .index_base = args.index_base};
    const size_t taken = planner->taken;
    const duo_array pivots = duo_take_scratch(planner, job->entries * args.index_size);
    plan_ranks(planner, job, pivots);
    task.keys = task.keys_out = duo_take_scratch(planner, job->count * classes.key_size);
    duo_add_generic_step(planner, job->count,
                         (duo_step){DUO_KERNEL_classify, .keys = duo_input_keys(planner, job),
                                    .arrays = {pivots, task.keys}, .args.rank = args});
    duo_plan_task(planner, &task);
    planner->taken = taken;
    duo_plan_outputs(planner, job, task.payload_out, true);
}

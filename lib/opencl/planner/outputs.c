/* Puts a job's outputs in place once its order is known: gathers, the inverse, padding and slabs.
 */
#include "lib/opencl/planner/steps.h"

/* An output, with the keys that lie in each of its elements. */
typedef struct {
    duo_array array;
    size_t size;
    const key_field *keys;
    unsigned key_count;
} output;

static output output_of_role(const duo_job *job, duo_role role) {
    return (output){job->arrays[role], job->widths[role], job->format->keys,
                    role == DUO_KEYS_OUT ? duo_keys_in_record(job->format) : 0};
}

static output output_of_column(const duo_moved_column *column) {
    return (output){column->output, column->size, column->key, column->key != NULL};
}

/* ---- Padding ---- */

/* Where keys overlap, the earlier one is written last. */
static void plan_padding(duo_planner *planner, output to, size_t count, duo_group_limit limit) {
    pad_args args = {.limit = limit.args, .count = count, .stride = to.size, .fills = true};
    for (unsigned left = (unsigned)duo_max(to.key_count, 1); left > 0; left--, args.fills = false) {
        if (to.key_count > 0) {
            const key_field *key = &to.keys[left - 1];
            args.key_offset = key->offset;
            args.key_size = key->type.size;
            args.high_part = key_part(key, 0).order.last_key;
            args.low_byte = key->descending ? 0 : UINT8_MAX;
        }
        duo_add_generic_step(
            planner, count * to.size,
            (duo_step){DUO_KERNEL_pad, .arrays = {to.array, limit.groups}, .args.pad = args});
    }
}

static void plan_tail(duo_planner *planner, const duo_job *job, output to, bool keeps_order) {
    output tail = to;
    tail.array.offset += job->kept * to.size;
    plan_padding(planner, tail, job->output_count - job->kept, (duo_group_limit){0});
    if (job->format->in_slabs && !keeps_order) {
        const reorder_args all = {.count = job->output_count,
                                  .words = to.size / duo_word_size(to.size),
                                  .size = (uint32_t)duo_word_size(to.size)};
        duo_add_generic_step(
            planner, all.count * all.words,
            (duo_step){DUO_KERNEL_arrange_slabs, .arrays = {to.array}, .args.reorder = all});
    }
}

/* ---- Gathers ---- */

/* In place, up to `widest` bytes of each element go through the scratch at a time. */
static void plan_gather(duo_planner *planner, const duo_job *job, const duo_device_indexing *by,
                        duo_array from, output to, size_t widest) {
    if (duo_pads_segments(job)) { /* the gather passes over the places that short ones leave */
        plan_padding(planner, to, job->kept, by->limit);
    }
    if (!duo_same_array(from, to.array)) {
        duo_plan_move(planner, DUO_OP_GATHER, by, from, to.array, to.size);
        return;
    }
    const size_t taken = planner->taken;
    const duo_array held = duo_take_scratch(planner, by->count * widest);
    const duo_device_indexing unmoved = {.count = by->count, .range = by->count};
    for (size_t done = 0; done < to.size; done += widest, from.offset += widest) {
        const size_t width = duo_min(widest, to.size - done);
        duo_plan_slices(planner, by, (duo_slices){from, to.size}, (duo_slices){held, width}, width);
        duo_plan_slices(planner, &unmoved, (duo_slices){held, width}, (duo_slices){from, to.size},
                        width);
    }
    planner->taken = taken;
}

/* A plan cannot know the sizes of its columns, so they make do with the scratch that it has. */
static size_t widest_slice(const duo_planner *planner, size_t count, size_t size) {
    const size_t room = duo_max(planner->scratch_at_hand, planner->sequence->scratch_size);
    const size_t start = duo_round_up(planner->taken, DUO_ALIGNMENT);
    const size_t fitting = duo_max((room - duo_min(start, room)) / duo_max(count, 1), 1);
    const size_t word = duo_min(duo_word_size(size), (size_t)1 << duo_bit_width(fitting / 2));
    return duo_min(fitting & ~(word - 1), size);
}

void duo_plan_columns(duo_planner *planner, const duo_job *job, const duo_device_indexing *by,
                      bool with_keys) {
    for (size_t i = 0; i < job->column_count; i++) {
        const duo_moved_column *column = &job->columns[i];
        if (with_keys || !column->key) {
            plan_gather(planner, job, by, column->input, output_of_column(column),
                        widest_slice(planner, by->count, column->size));
        }
    }
}

static void plan_gathers(duo_planner *planner, const duo_job *job, duo_array order,
                         bool gathers_keys) {
    const duo_format *format = job->format;
    duo_device_indexing by = {order,
                              duo_carried_index_size(format, job->count),
                              format->index_base,
                              job->kept,
                              job->count,
                              .limit.groups = {0}};
    if (duo_pads_segments(job)) {
        by.limit = duo_limit_of(job, job->kept / job->segment_count);
    }
    for (duo_role input = gathers_keys ? DUO_KEYS : DUO_VALUES; input <= DUO_VALUES; input += 2) {
        if (job->arrays[input + 1].memory) {
            plan_gather(planner, job, &by, job->arrays[input], output_of_role(job, input + 1),
                        job->widths[input]);
        }
    }
    duo_plan_columns(planner, job, &by, gathers_keys);
    if (job->arrays[DUO_INVERSE].memory) {
        duo_plan_invert(planner, &by, job->arrays[DUO_INVERSE], format->in_slabs);
    }
}

void duo_plan_outputs(duo_planner *planner, const duo_job *job, duo_array order,
                      bool gathers_keys) {
    if (order.memory) {
        plan_gathers(planner, job, order, gathers_keys);
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(job, role) && job->arrays[role].memory) {
            /* The inverse is indexed by input position. */
            plan_tail(planner, job, output_of_role(job, role), role == DUO_INVERSE);
        }
    }
    for (size_t i = 0; i < job->column_count; i++) {
        plan_tail(planner, job, output_of_column(&job->columns[i]), false);
    }
}

/* Plans a sort or a merge: what is sorted as the key, and what travels with it. */
#include "lib/opencl/planner/steps.h"

/* A record that fits a word moves as if it were a key. */
static bool is_one_word(const duo_format *format) {
    return duo_word_size(format->record_size) == format->record_size &&
           format->key_offset % format->key_size == 0 && !format->keep_keys;
}

static duo_key_format record_key_format(const duo_format *format) {
    duo_key_format key = duo_key_format_of(format);
    key.shape.size = (unsigned)format->record_size;
    key.shape.key_offset = (unsigned)format->key_offset;
    return key;
}

/* A value of one word goes through the passes as cheaply as an index. A larger one is better
 * gathered once, unless the indices for that would take the scratch past a copy and a tenth. */
static bool carries_values(const duo_format *format) {
    const size_t data = format->record_size + format->value_size;
    const size_t gathering =
        format->index_size + duo_max(format->record_size + format->index_size, format->value_size);
    return duo_word_size(format->value_size) == format->value_size ||
           gathering > data + data / 16; /* the rest of the tenth is for tables */
}

duo_segments duo_segments_of(const duo_job *job) {
    return job->segment_count > 0
               ? (duo_segments){job->arrays[DUO_OFFSETS], job->arrays[DUO_GROUP_COUNT],
                                job->format->index_size, job->segment_count}
               : (duo_segments){0};
}

duo_array duo_take_order(duo_planner *planner, const duo_job *job) {
    const size_t size = job->kept * duo_carried_index_size(job->format, job->count);
    return job->arrays[DUO_PERMUTATION].memory ? job->arrays[DUO_PERMUTATION]
                                               : duo_take_scratch(planner, size);
}

/* Without its keys and its payload. */
static duo_sort_task task_of(const duo_job *job) {
    return (duo_sort_task){.count = job->count,
                           .payload_size = duo_carried_index_size(job->format, job->count),
                           .payload_alternate = job->arrays[DUO_INVERSE],
                           .index_base = job->format->index_base,
                           .segments = duo_segments_of(job),
                           .merges = job->operation == DUO_OP_MERGE};
}

/* Sorts a copy of the keys, or of their prefixes, which stays in the scratch. */
static void plan_sort_of_copies(duo_planner *planner, const duo_job *job, duo_sort_task *task) {
    const duo_format *format = job->format;
    if (!format->is_simple) {
        duo_plan_prefix_sort(planner, job, task, (duo_array){0});
        return;
    }
    task->key = duo_key_format_of(format);
    task->keys = job->arrays[DUO_KEYS];
    task->keys_out = duo_take_scratch(planner, job->count * format->key_size);
    if (format->record_size > format->key_size) {
        duo_plan_extract(planner, format, task->keys, task->keys_out, job->count);
        task->keys = task->keys_out;
    }
    duo_plan_task(planner, task);
}

duo_array duo_plan_sorted_indices(duo_planner *planner, const duo_job *job) {
    duo_sort_task task = task_of(job);
    task.payload_out = duo_take_scratch(planner, job->count * task.payload_size);
    const size_t taken = planner->taken;
    plan_sort_of_copies(planner, job, &task);
    planner->taken = taken;
    return task.payload_out;
}

static bool needs_order(const duo_job *job, bool gathers_keys) {
    const duo_format *format = job->format;
    const bool has_more_values = job->column_count > 0 && !job->columns[job->column_count - 1].key;
    return job->arrays[DUO_PERMUTATION].memory || job->arrays[DUO_INVERSE].memory || gathers_keys ||
           has_more_values || !carries_values(format) || duo_prefixes_may_tie(format);
}

void duo_plan_sort(duo_planner *planner, const duo_job *job) {
    const duo_format *format = job->format;
    const bool moves_keys = format->is_simple && is_one_word(format);
    const bool unpacks = !format->is_simple && !format->keep_keys && duo_prefixes_hold_keys(format);
    const bool gathers_keys = !moves_keys && !unpacks && !format->keep_keys;
    duo_sort_task task = task_of(job);
    duo_array order = {0};
    if (needs_order(job, gathers_keys)) {
        task.payload_out = order = duo_take_order(planner, job);
    } else {
        task.payload_size = format->value_size;
        task.payload = job->arrays[DUO_VALUES];
        task.payload_out = job->arrays[DUO_VALUES_OUT];
    }
    const size_t taken = planner->taken;
    if (moves_keys) {
        task.key = record_key_format(format);
        task.keys = job->arrays[DUO_KEYS];
        task.keys_out = job->arrays[DUO_KEYS_OUT];
        duo_plan_task(planner, &task);
    } else {
        plan_sort_of_copies(planner, job, &task);
    }
    if (unpacks) {
        duo_plan_unpack(planner, job, &task);
    }
    planner->taken = taken;
    duo_plan_outputs(planner, job, order, gathers_keys);
}

void duo_plan_merge_segments(duo_planner *planner, const duo_job *job) {
    duo_plan_sort(planner, job);
}

void duo_plan_job(duo_planner *planner, const duo_job *job) {
#define FUNCTION(id, name) duo_plan_##name,
    static void (*const functions[])(duo_planner *,
                                     const duo_job *) = {DUO_FOR_EACH_OPERATION(FUNCTION)};
    if (duo_has_work(job)) {
        functions[job->operation](planner, job);
    }
}

/* Plans a sort or a top-k: what travels with the keys, and what is put in place afterwards. */
#include "lib/opencl/planner/steps.h"

/* ---- Outputs ---- */

static void plan_gather(duo_planner *planner, const duo_job *job, const duo_device_indexing *by,
                        duo_role input) {
    const size_t taken = planner->taken;
    const size_t size = job->widths[input];
    const duo_array from = job->arrays[input];
    const duo_array to = job->arrays[input + 1];
    const bool in_place = duo_same_array(from, to);
    const duo_array gathered = in_place ? duo_take_scratch(planner, job->kept * size) : to;
    duo_plan_move(planner, DUO_OP_GATHER, by, from, gathered, size);
    duo_plan_copy(planner, gathered, to, in_place ? job->kept : 0, size);
    planner->taken = taken;
}

static void plan_padding(duo_planner *planner, const duo_job *job, duo_role role) {
    const duo_array array = job->arrays[role];
    const size_t size = job->widths[role];
    const column_args tail = {role == DUO_KEYS_OUT ? duo_key_column(job->format)
                                                   : (key_column){.stride = size},
                              job->output_count - job->kept};
    duo_add_ops_step(planner, tail.count * size,
                     (duo_step){.kernel = DUO_KERNEL_pad,
                                .arrays = {{array.memory, array.offset + job->kept * size}},
                                .args.column = tail});
    /* The inverse is indexed by input position, so its order stays. */
    if (job->format->in_slabs && role != DUO_INVERSE) {
        const reorder_args all = {.count = job->output_count,
                                  .words = size / duo_word_size(size),
                                  .size = (uint32_t)duo_word_size(size)};
        duo_add_ops_step(
            planner, all.count * all.words,
            (duo_step){.kernel = DUO_KERNEL_arrange_slabs, .arrays = {array}, .args.reorder = all});
    }
}

void duo_plan_outputs(duo_planner *planner, const duo_job *job, duo_array order,
                      bool gathers_keys) {
    const duo_format *format = job->format;
    const duo_device_indexing by = {order, duo_carried_index_size(format, job->count),
                                    format->index_base, job->kept, job->count};
    if (gathers_keys && !format->keep_keys) {
        plan_gather(planner, job, &by, DUO_KEYS);
    }
    if (order.memory && format->value_size > 0) {
        plan_gather(planner, job, &by, DUO_VALUES);
    }
    if (job->arrays[DUO_INVERSE].memory) {
        duo_plan_invert(planner, &by, job->arrays[DUO_INVERSE], format->in_slabs);
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(job, role) && job->arrays[role].memory &&
            (job->output_count > job->kept || format->in_slabs)) {
            plan_padding(planner, job, role);
        }
    }
}

/* ---- Sorts ---- */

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

void duo_plan_sort(duo_planner *planner, const duo_job *job) {
    const duo_format *format = job->format;
    const duo_array *arrays = job->arrays;
    const bool extracts = format->record_size > format->key_size && !is_one_word(format);
    duo_sort_task task = {.key = extracts ? duo_key_format_of(format) : record_key_format(format),
                          .count = job->count,
                          .keys = arrays[DUO_KEYS],
                          .keys_out = arrays[DUO_KEYS_OUT],
                          .payload_size = format->value_size,
                          .payload = arrays[DUO_VALUES],
                          .payload_out = arrays[DUO_VALUES_OUT],
                          .payload_alternate = arrays[DUO_INVERSE],
                          .index_base = format->index_base,
                          .offsets = arrays[DUO_OFFSETS],
                          .offset_size = format->index_size,
                          .segment_count = job->segment_count};

    duo_array order = arrays[DUO_PERMUTATION];
    if (order.memory || arrays[DUO_INVERSE].memory || extracts || !carries_values(format)) {
        task.payload_size = duo_carried_index_size(format, job->count);
        order = order.memory ? order : duo_take_scratch(planner, job->count * task.payload_size);
        task.payload = (duo_array){0};
        task.payload_out = order;
    }
    const size_t taken = planner->taken;
    if (extracts || format->keep_keys) {
        task.keys_out = duo_take_scratch(planner, job->count * format->key_size);
    }
    if (extracts) {
        task.keys = task.keys_out;
        duo_plan_extract(planner, format, arrays[DUO_KEYS], task.keys, job->count);
    }
    duo_plan_task(planner, &task);
    planner->taken = taken;
    duo_plan_outputs(planner, job, order, extracts);
}

/* ---- Top-k: see duo_top_chunk ---- */

/* Fills the keys and the payload of `candidates`. */
static void plan_candidates(duo_planner *planner, const duo_job *job, size_t chunk,
                            const duo_sort_task *candidates) {
    const size_t taken = planner->taken;
    const size_t chunks = job->count / chunk;
    const size_t index_size = candidates->payload_size;
    const top_args args = {duo_key_column(job->format), job->count,      job->kept,
                           job->format->index_base,     (uint32_t)chunk, (uint32_t)index_size};
    const duo_array keys = job->arrays[DUO_KEYS];
    const duo_array best = duo_take_scratch(planner, chunks * job->format->key_size);
    const duo_array order = duo_take_scratch(planner, chunks * index_size);
    const duo_array chosen_through = duo_take_scratch(planner, chunks * index_size);

    duo_add_ops_step(
        planner, chunks * MAX_CLUSTER,
        (duo_step){.kernel = DUO_KERNEL_best_of_chunks, .arrays = {keys, best}, .args.top = args});
    duo_plan_task(planner, &(duo_sort_task){.key = candidates->key,
                                            .count = chunks,
                                            .keys = best,
                                            .keys_out = best,
                                            .payload_size = index_size,
                                            .payload_out = order});
    duo_add_ops_step(planner, chunks,
                     (duo_step){.kernel = DUO_KERNEL_mark_chunks,
                                .arrays = {order, chosen_through},
                                .args.top = args});
    duo_plan_prefix_sums(planner, chosen_through, chosen_through, (duo_array){0},
                         (scan_args){chunks, (uint32_t)index_size, true});
    duo_add_ops_step(
        planner, (chunks + 1) * MAX_CLUSTER,
        (duo_step){.kernel = DUO_KERNEL_collect_chunks,
                   .arrays = {keys, chosen_through, candidates->keys, candidates->payload},
                   .args.top = args});
    planner->taken = taken;
}

void duo_plan_top(duo_planner *planner, const duo_job *job) {
    const duo_format *format = job->format;
    const size_t chunk = duo_top_chunk(job->count, job->kept);
    duo_sort_task task = {.key = duo_key_format_of(format),
                          .count = chunk ? job->kept * chunk + job->count % chunk : job->count,
                          .payload_size = duo_carried_index_size(format, job->count),
                          .index_base = format->index_base};
    task.keys = task.keys_out = duo_take_scratch(planner, task.count * format->key_size);
    task.payload_out = duo_take_scratch(planner, task.count * task.payload_size);
    if (chunk) {
        task.payload = task.payload_out;
        plan_candidates(planner, job, chunk, &task);
    } else {
        duo_plan_extract(planner, format, job->arrays[DUO_KEYS], task.keys, job->count);
    }
    duo_plan_task(planner, &task);
    duo_plan_copy(planner, task.payload_out, job->arrays[DUO_PERMUTATION],
                  job->arrays[DUO_PERMUTATION].memory ? job->kept : 0, task.payload_size);
    duo_plan_outputs(planner, job, task.payload_out, true);
}

void duo_plan_job(duo_planner *planner, const duo_job *job) {
#define FUNCTION(id, name) duo_plan_##name,
    static void (*const functions[])(duo_planner *,
                                     const duo_job *) = {DUO_FOR_EACH_OPERATION(FUNCTION)};
    if (duo_has_work(job)) {
        functions[job->operation](planner, job);
    }
}

void duo_plan_select(duo_planner *planner, const duo_job *job) { (void)planner, (void)job; }

void duo_plan_partition_at_ranks(duo_planner *planner, const duo_job *job) {
    (void)planner, (void)job;
}

void duo_plan_merge_segments(duo_planner *planner, const duo_job *job) { (void)planner, (void)job; }

void duo_plan_unique(duo_planner *planner, const duo_job *job) { (void)planner, (void)job; }

void duo_plan_reduce(duo_planner *planner, const duo_job *job) { (void)planner, (void)job; }

void duo_plan_reduce_by_key(duo_planner *planner, const duo_job *job) { (void)planner, (void)job; }

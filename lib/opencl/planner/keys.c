/* Plans what depends on keys of several parts, or on several keys: see kernels/keys. */
#include "lib/opencl/planner/steps.h"

enum { PREFIX_BITS = 64 };
_Static_assert((int)KEY_ENTRIES == DUO_MAX_KEYS && (int)ENTRY_SIGNED == KEY_SIGNED &&
                   (int)ENTRY_FLOAT == KEY_FLOAT && (int)ENTRY_STRING == KEY_STRING,
               "the kernels take a format's keys as they are");

/* ---- Key layouts ---- */

static key_entry entry_of(const key_field *key, duo_array array, uint32_t begin) {
    const bool is_numeric = key->type.kind == KEY_FLOAT && !key->total_order;
    return (key_entry){.at = array.offset + key->offset,
                       .nan_above = is_numeric ? key_part(key, 0).order.nan_above : UINT64_MAX,
                       .stride = key->stride,
                       .size = key->type.size,
                       .begin = begin,
                       .end = begin + (uint32_t)(key->end_bit - key->begin_bit),
                       .skipped = 8 * key->type.size - key->end_bit,
                       .kind = (uint16_t)key->type.kind,
                       .descending = key->descending};
}

static void add_key(duo_key_arguments *keys, const key_field *key, duo_array array) {
    key_layout *layout = &keys->layout;
    if (key->end_bit > key->begin_bit) {
        keys->buffers[layout->key_count] = array.memory;
        layout->entries[layout->key_count] = entry_of(key, array, layout->key_bits);
        layout->key_bits = layout->entries[layout->key_count++].end;
    }
}

static void start_layout(duo_key_arguments *keys, size_t count) {
    *keys = (duo_key_arguments){.layout = {.count = count, .index_bits = duo_bit_width(count - 1)}};
}

const duo_key_arguments *duo_input_keys(duo_planner *planner, const duo_job *job) {
    duo_key_arguments *keys = &planner->sequence->input_keys;
    start_layout(keys, job->count);
    for (unsigned key = 0; key < job->format->key_count; key++) {
        add_key(keys, &job->format->keys[key], job->arrays[duo_role_of_key(job->format, key)]);
    }
    return keys;
}

/* A job's first columns are its later keys, unless the dispatcher moves those. */
static const duo_key_arguments *output_keys(duo_planner *planner, const duo_job *job) {
    duo_key_arguments *keys = &planner->sequence->output_keys;
    start_layout(keys, job->count);
    add_key(keys, &job->format->keys[0], job->arrays[DUO_KEYS_OUT]);
    for (size_t i = 0; i < job->column_count && job->columns[i].key; i++) {
        add_key(keys, job->columns[i].key, job->columns[i].output);
    }
    return keys;
}

size_t duo_key_bits(const duo_format *format) {
    size_t bits = 0;
    for (const key_field *key = format->keys; key < format->keys + format->key_count; key++) {
        bits += (size_t)(key->end_bit - key->begin_bit);
    }
    return bits;
}

/* ---- Sorts by prefixes ---- */

bool duo_prefixes_may_tie(const duo_format *format) { return duo_key_bits(format) > PREFIX_BITS; }

bool duo_prefixes_hold_keys(const duo_format *format) {
    bool holds = !duo_prefixes_may_tie(format) && format->radix_bits == 8 * format->record_size &&
                 duo_keys_in_record(format) == 1;
    for (unsigned key = 0; key < format->key_count; key++) {
        holds &= format->keys[key].type.kind != KEY_FLOAT;
    }
    return holds;
}

static void plan_ties(duo_planner *planner, const duo_sort_task *task, duo_array ties,
                      duo_step step) {
    const size_t taken = planner->taken;
    const duo_array words[] = {duo_take_scratch(planner, task->count * sizeof(uint64_t)),
                               task->keys_out};
    const duo_array indices[] = {task->payload_out,
                                 duo_take_scratch(planner, task->count * task->payload_size)};
    const duo_segments segments = task->merges ? (duo_segments){0} : task->segments;
    prefix_args args = step.args.prefix;
    args.segment_count = segments.count;
    args.offset_size = (uint32_t)segments.offset_size;
    duo_add_generic_step(planner, task->count,
                         (duo_step){DUO_KERNEL_find_ties, .keys = step.keys, .args.prefix = args,
                                    .arrays = {ties, task->keys_out, indices[0], words[0],
                                               segments.offsets, segments.groups}});
    for (args.pass = 0; args.pass < tie_passes_for(task->count); args.pass++) {
        const unsigned from = args.pass % 2;
        duo_add_generic_step(
            planner, task->count,
            (duo_step){DUO_KERNEL_break_ties, .keys = step.keys, .args.prefix = args,
                       .arrays = {ties, words[from], indices[from], words[!from], indices[!from]}});
    }
    planner->taken = taken;
}

static prefix_args prefixes_of(const duo_sort_task *task) {
    return (prefix_args){.count = task->count,
                         .index_base = task->index_base,
                         .bits = task->key.radix_bits,
                         .size = task->key.shape.size,
                         .index_size = (uint32_t)task->payload_size};
}

/* The work-groups all run at once, as most keys make each of them stop after one tile. */
static void plan_shared_bits(duo_planner *planner, duo_array ties, duo_step step) {
    const duo_program *program = duo_need_generic(planner, DUO_PROGRAM_KEYS);
    if (!program) {
        return;
    }
    const size_t tiles =
        duo_divide_up(step.args.prefix.count, (size_t)program->shape.group * PART_ROWS);
    duo_plan_clear(planner, ties, sizeof(ties_header));
    step.kernel = DUO_KERNEL_find_shared_bits;
    step.groups = duo_min(tiles, (size_t)planner->units * program->shape.resident);
    step.arrays[0] = ties;
    duo_add_generic_step(planner, 0, step);
}

void duo_plan_prefix_sort(duo_planner *planner, const duo_job *job, duo_sort_task *task,
                          duo_array listed) {
    const duo_key_arguments *keys = duo_input_keys(planner, job);
    /* A stable sort needs no index, unless the list is out of order. */
    const unsigned needed = keys->layout.key_bits + (listed.memory ? keys->layout.index_bits : 0);
    const unsigned bits = (unsigned)duo_min(duo_max(needed, 1), PREFIX_BITS);
    const duo_format prefix = duo_unsigned_format(bits > 32 ? 8 : 4, bits, 0);
    task->key = duo_key_format_of(&prefix);
    task->keys = task->keys_out = duo_take_scratch(planner, task->count * prefix.key_size);
    if (task->count <= planner->target->single) { /* which then takes one launch */
        task->keys_out = duo_take_scratch(planner, task->count * prefix.key_size);
    }
    const size_t ties_size = sizeof(ties_header) + 2 * task->count +
                             (task->count / TIE_MARK_SPACING + 1) * sizeof(key_range);
    const duo_array ties = needed > bits ? duo_take_scratch(planner, ties_size) : (duo_array){0};
    duo_step pack = {
        DUO_KERNEL_pack_prefixes, .keys = keys, .args.prefix = prefixes_of(task),
        .arrays = {task->keys, listed.memory ? task->payload : (duo_array){0}, listed, ties}};
    /* Beside a radix sort, two more launches cost little. */
    if (ties.memory && !listed.memory && task->count > planner->target->small &&
        !planner->has_short_loops) {
        pack.args.prefix.skips_shared = true;
        plan_shared_bits(planner, ties, pack);
    }
    duo_add_generic_step(planner, duo_divide_up(task->count, PART_ROWS), pack);
    duo_plan_task(planner, task);
    if (ties.memory) {
        plan_ties(planner, task, ties, pack);
    }
}

void duo_plan_unpack(duo_planner *planner, const duo_job *job, const duo_sort_task *task) {
    duo_add_generic_step(planner, duo_divide_up(task->count, PART_ROWS),
                         (duo_step){DUO_KERNEL_unpack_prefixes, .keys = output_keys(planner, job),
                                    .arrays = {task->keys_out}, .args.prefix = prefixes_of(task)});
}

/* ---- Searches ---- */

void duo_plan_search_by_parts(duo_planner *planner, const duo_job *job) {
    const duo_array *arrays = job->arrays;
    key_field key = job->format->keys[0];
    duo_key_arguments *keys = &planner->sequence->input_keys;
    start_layout(keys, job->count);
    add_key(keys, &key, arrays[DUO_KEYS]);
    key.offset = 0;
    key.stride = key.type.size;
    keys->buffers[1] = arrays[DUO_QUERIES].memory;
    keys->layout.entries[1] = entry_of(&key, arrays[DUO_QUERIES], 0);
    keys->layout.key_count = 2;
    const rank_args args = {.entries = job->entries,
                            .offset_size = (uint32_t)job->format->index_size};
    duo_add_generic_step(planner, job->entries,
                         (duo_step){DUO_KERNEL_search_by_parts, .keys = keys, .args.rank = args,
                                    .arrays = {arrays[DUO_LOWER], arrays[DUO_UPPER]}});
}

#include "lib/opencl/steps.h"

#include <string.h>

enum {
    SURVEY_RESIDENT = 4,    /* work-groups to a compute unit */
    SURVEY_ITEM_BYTES = 64, /* what a work-item of the survey loads at a time */
    OUTPUT_RESIDENT = 32
};

static duo_array in_scratch(const duo_setup *setup, size_t offset) {
    return (duo_array){setup->scratch, offset};
}

static duo_array given_or_scratch(const duo_setup *setup, duo_role role, size_t offset) {
    return setup->job->arrays[role].memory ? setup->job->arrays[role] : in_scratch(setup, offset);
}

static duo_array sorted_indices(const duo_setup *setup) {
    return given_or_scratch(setup, DUO_PERMUTATION, setup->layout.order);
}

/* ---- The sort itself ---- */

static sort_args bind_arrays(const duo_setup *setup, duo_sequence *sequence) {
    const duo_job *job = setup->job;
    const duo_layout *layout = &setup->layout;
    const bool indexed = setup->route.indexed;
    const duo_array keys[SIDES] = {job->arrays[DUO_KEYS],
                                   given_or_scratch(setup, DUO_KEYS_OUT, layout->sorted_keys),
                                   in_scratch(setup, layout->spare_keys)};
    duo_array payload[SIDES] = {{0}};
    if (setup->route.payload_size > 0) {
        payload[SIDE_INPUT] = indexed ? (duo_array){0} : job->arrays[DUO_VALUES];
        payload[SIDE_OUTPUT] = indexed ? sorted_indices(setup) : job->arrays[DUO_VALUES_OUT];
        payload[SIDE_SPARE] = given_or_scratch(setup, DUO_INVERSE, layout->spare_payload);
    }
    const cl_mem buffers[DUO_SORT_BUFFERS] = {
        keys[SIDE_INPUT].memory,     keys[SIDE_OUTPUT].memory,   payload[SIDE_INPUT].memory,
        payload[SIDE_OUTPUT].memory, payload[SIDE_SPARE].memory, setup->scratch};
    memcpy(sequence->buffers, buffers, sizeof buffers);

    sort_args args = {
        .order = job->format->order,
        .count = job->count,
        .table_at = layout->table,
        .numbered = indexed,
        .index_base = job->format->index_base,
        .in_place = duo_same_array(keys[SIDE_INPUT], keys[SIDE_OUTPUT]) ||
                    (payload[SIDE_INPUT].memory &&
                     duo_same_array(payload[SIDE_INPUT], payload[SIDE_OUTPUT])),
        .digits = (uint32_t)duo_divide_up(job->format->rank_bits, DIGIT_BITS),
        .seed = setup->seed,
    };
    for (size_t side = 0; side < SIDES; side++) {
        args.keys_at[side] = keys[side].offset;
        args.payload_at[side] = payload[side].offset;
    }
    return args;
}

static void add_sort_step(const duo_setup *setup, duo_sequence *sequence, duo_kernel_id kernel,
                          size_t groups, const sort_args *args) {
    sequence->steps[sequence->length++] = (duo_step){.set = setup->sorters[kernel >= DUO_CUT_SPANS],
                                                     .kernel = kernel,
                                                     .groups = groups,
                                                     .args = *args};
}

/* The shortest chunks, but at least MERGE_SHARE, that so many merges join into one run. */
static size_t chunk_for(size_t count, unsigned merges) {
    size_t chunk = (size_t)1 << duo_bit_width(count - 1);
    for (unsigned i = 0; i < merges; i++) {
        chunk /= MERGE_WAYS;
    }
    return duo_max(chunk, MERGE_SHARE);
}

static void plan_merge_route(const duo_setup *setup, sort_args args, duo_sequence *sequence) {
    const duo_shape *shape = &setup->sorters[0]->program->shape;
    const size_t count = setup->job->count;

    /* Sorting chunks takes count * chunk comparisons: allow as many as the largest single launch.
     * In place, the first launch must write the spare side, so the number of launches is even. */
    const uint64_t affordable = (uint64_t)shape->chunk * shape->chunk;
    unsigned merges = 0;
    while (chunk_for(count, merges) > MERGE_SHARE &&
           (uint64_t)count * chunk_for(count, merges) > affordable) {
        merges++;
    }
    merges |= args.in_place;

    const size_t groups = duo_divide_up(count, duo_min(shape->group, MERGE_SHARE));
    args.from = SIDE_INPUT;
    args.run_length = (uint32_t)chunk_for(count, merges);
    args.to = merges % 2 == 0 ? SIDE_OUTPUT : SIDE_SPARE;
    add_sort_step(setup, sequence, DUO_SORT_CHUNKS, groups, &args);
    for (unsigned i = 0; i < merges; i++) {
        args.from = args.to;
        args.to = args.from == SIDE_SPARE ? SIDE_OUTPUT : SIDE_SPARE;
        add_sort_step(setup, sequence, DUO_MERGE_RUNS, groups, &args);
        args.run_length *= MERGE_WAYS;
    }
}

static void plan_radix_route(const duo_setup *setup, sort_args args, duo_sequence *sequence) {
    const duo_shape *shape = &setup->sorters[0]->program->shape;
    const size_t count = setup->job->count;
    if (setup->route.finishes) {
        const duo_shape *finish = &setup->sorters[1]->program->shape;
        args.batch = finish->group * finish->batch_rows;
    }
    if (!setup->control_is_clean) {
        add_sort_step(setup, sequence, DUO_RESET, 1, &args);
    }
    const size_t key_size = setup->job->format->key_size;
    const size_t blocks = duo_divide_up(count * key_size, (size_t)shape->group * SURVEY_ITEM_BYTES);
    const size_t surveyors = duo_min(blocks, (size_t)setup->device->facts.units * SURVEY_RESIDENT);
    add_sort_step(setup, sequence, DUO_SURVEY,
                  args.digits + duo_max(surveyors, count / INT32_MAX + 1), &args);
    add_sort_step(setup, sequence, DUO_SCHEDULE, key_size + 1, &args);

    /* A slot may have to copy: after an odd number of passes in place, or after none. */
    const size_t slots = duo_max(args.in_place ? duo_round_up(args.digits, 2) : args.digits, 1);
    const size_t tiles = duo_divide_up(count, (size_t)shape->group * shape->tile_rows);
    args.spans = setup->layout.pass_spans;
    for (args.slot = 0; args.slot < slots; args.slot++) {
        if (shape->lookback == 0) {
            add_sort_step(setup, sequence, DUO_COUNT_SPANS, args.spans, &args);
        }
        add_sort_step(setup, sequence, DUO_SCATTER, shape->lookback > 0 ? tiles : args.spans,
                      &args);
    }

    if (setup->route.finishes) {
        args.spans = setup->layout.finish_spans;
        add_sort_step(setup, sequence, DUO_CUT_SPANS, args.spans, &args);
        add_sort_step(setup, sequence, DUO_SORT_SPANS, args.spans, &args);
        add_sort_step(setup, sequence, DUO_SORT_LEFTOVERS, args.spans, &args);
    }
}

/* ---- What follows it ---- */

typedef struct {
    duo_array arrays[3];
    cl_ulong numbers[DUO_MAX_NUMBERS];
} output_args;

static void add_output_step(const duo_setup *setup, duo_sequence *sequence, duo_kernel_id kernel,
                            size_t items, output_args args) {
    static const size_t number_counts[DUO_KERNELS] = {[DUO_COPY_WORDS] = 2,
                                                      [DUO_FILL_WORDS] = 3,
                                                      [DUO_GATHER] = 5,
                                                      [DUO_INVERT] = 4,
                                                      [DUO_ARRANGE_SLABS] = 3};
    duo_step *step = &sequence->steps[sequence->length++];
    step->set = setup->outputs;
    step->kernel = kernel;
    step->groups = duo_min(duo_divide_up(items, setup->outputs->program->shape.group),
                           (size_t)setup->device->facts.units * OUTPUT_RESIDENT);
    memcpy(step->output.arrays, args.arrays, sizeof args.arrays);
    memcpy(step->output.numbers, args.numbers, sizeof args.numbers);
    step->output.number_count = number_counts[kernel];
}

static void plan_gather(const duo_setup *setup, duo_sequence *sequence) {
    const duo_job *job = setup->job;
    const size_t size = duo_word_size(job->format->value_size);
    const size_t words = job->format->value_size / size;
    const duo_array from = job->arrays[DUO_VALUES];
    const duo_array to = job->arrays[DUO_VALUES_OUT];
    const duo_array stop =
        duo_same_array(from, to) ? in_scratch(setup, setup->layout.gathered) : to;
    add_output_step(setup, sequence, DUO_GATHER, job->count * words,
                    (output_args){{from, stop, sorted_indices(setup)},
                                  {setup->route.payload_size, job->format->index_base, job->count,
                                   words, size}});
    if (!duo_same_array(stop, to)) {
        add_output_step(setup, sequence, DUO_COPY_WORDS, job->count * words,
                        (output_args){{stop, to}, {job->count * words, size}});
    }
}

static void plan_padding(const duo_setup *setup, duo_role role, duo_sequence *sequence) {
    const duo_job *job = setup->job;
    const duo_array array = job->arrays[role];
    const size_t element_size = duo_element_size(job->format, role);
    const size_t size = duo_word_size(element_size);
    const size_t words = element_size / size;
    if (job->output_count > job->count) {
        const duo_array tail = {array.memory, array.offset + job->count * element_size};
        const size_t tail_words = (job->output_count - job->count) * words;
        const cl_ulong filler = role == DUO_KEYS_OUT ? job->format->order.last_key : UINT64_MAX;
        add_output_step(setup, sequence, DUO_FILL_WORDS, tail_words,
                        (output_args){{tail}, {tail_words, size, filler}});
    }
    /* The inverse is indexed by input position, so its order stays. */
    if (job->format->in_slabs && role != DUO_INVERSE) {
        add_output_step(setup, sequence, DUO_ARRANGE_SLABS, job->output_count * words,
                        (output_args){{array}, {job->output_count / SLAB_KEYS, words, size}});
    }
}

static bool gathers(const duo_job *job, const duo_route *route) {
    return route->indexed && job->arrays[DUO_VALUES].memory;
}

bool duo_needs_outputs(const duo_job *job, const duo_route *route) {
    return gathers(job, route) || job->arrays[DUO_INVERSE].memory ||
           job->output_count > job->count || job->format->in_slabs;
}

void duo_plan_steps(const duo_setup *setup, duo_sequence *sequence) {
    const duo_job *job = setup->job;
    const duo_format *format = job->format;
    sequence->length = 0;
    const sort_args args = bind_arrays(setup, sequence);
    if (setup->route.variant.kind == DUO_PROGRAM_MERGE) {
        plan_merge_route(setup, args, sequence);
    } else {
        plan_radix_route(setup, args, sequence);
    }

    if (gathers(job, &setup->route)) {
        plan_gather(setup, sequence);
    }
    if (job->arrays[DUO_INVERSE].memory) {
        add_output_step(
            setup, sequence, DUO_INVERT, job->count,
            (output_args){{sorted_indices(setup), job->arrays[DUO_INVERSE]},
                          {format->index_size, format->index_base, job->count, format->in_slabs}});
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(role) && job->arrays[role].memory) {
            plan_padding(setup, role, sequence);
        }
    }

    /* Each buffer argument adds to the time of a launch, and a lone launch has no spare side. */
    sequence->uses_scratch = sequence->length > 1 || format->keep_keys;
    for (size_t i = 0; i < DUO_SORT_BUFFERS && !sequence->uses_scratch; i++) {
        sequence->buffers[i] = sequence->buffers[i] == setup->scratch ? NULL : sequence->buffers[i];
    }
}

#include "cpu/sort/outputs.h"

#include "cpu/sort/msd.h"

static bool in_place(const duo_job *job, duo_role input) {
    return job->arrays[input].memory == job->arrays[input + 1].memory;
}

static bool indices_are_in_inverse(const duo_outputs *outputs) {
    return outputs->order.indices &&
           outputs->order.indices == outputs->job->arrays[DUO_INVERSE].memory;
}

size_t duo_spare_size(const duo_outputs *outputs) {
    const duo_job *job = outputs->job;
    const size_t keys =
        outputs->gathers_keys && in_place(job, DUO_KEYS) ? job->format->record_size : 0;
    const size_t values =
        outputs->gathers_values && in_place(job, DUO_VALUES) ? job->format->value_size : 0;
    const size_t indices = indices_are_in_inverse(outputs) ? outputs->order.index_size : 0;
    return job->count * duo_max(duo_max(keys, values), indices);
}

static void gather(const duo_outputs *outputs, duo_role input) {
    const duo_job *job = outputs->job;
    const size_t size = job->widths[input];
    const char *from = job->arrays[input].memory;
    if (in_place(job, input)) {
        duo_copy(outputs->spare, from, job->count * size, outputs->order.threads);
        from = outputs->spare;
    }
    duo_gather_by(&outputs->order, job->arrays[input + 1].memory, from, size);
}

static void invert(const duo_outputs *outputs) {
    duo_indexing order = outputs->order;
    if (indices_are_in_inverse(outputs)) {
        duo_copy(outputs->spare, order.indices, order.count * order.index_size, order.threads);
        order.indices = outputs->spare;
    }
    duo_invert_by(&order, outputs->job->arrays[DUO_INVERSE].memory, outputs->job->format->in_slabs);
}

void duo_pad(char *elements, size_t count, size_t size, const key_field *keys, unsigned key_count) {
    if (count == 0) {
        return;
    }
    memset(elements, 0xff, key_count > 0 ? size : count * size);
    for (unsigned key = key_count; key-- > 0;) {
        for (size_t part = 0; part < key_part_count(&keys[key]); part++) {
            const key_column column = key_part(&keys[key], part);
            store_key_part(&column, elements, 0, column.order.last_key);
        }
    }
    for (size_t i = 1; key_count > 0 && i < count; i++) {
        duo_copy_element(elements + i * size, elements, size);
    }
}

static void pad_output(const duo_job *job, duo_role role, size_t first) {
    const size_t size = job->widths[role];
    duo_pad((char *)job->arrays[role].memory + first * size, job->output_count - first, size,
            job->format->keys, role == DUO_KEYS_OUT ? duo_keys_in_record(job->format) : 0);
}

/* Elements may be of any size, so they go through the buffer a slice at a time. */
static void arrange_slab(char *slab, size_t size) {
    enum { SLICE = 32 };
    char held[SLAB_KEYS][SLICE];
    for (size_t at = 0; at < size; at += SLICE) {
        const size_t slice = duo_min(size - at, SLICE);
        for (size_t k = 0; k < SLAB_KEYS; k++) {
            memcpy(held[slab_position(k)], slab + k * size + at, slice);
        }
        for (size_t k = 0; k < SLAB_KEYS; k++) {
            memcpy(slab + k * size + at, held[k], slice);
        }
    }
}

/* The inverse is indexed by input position, so its order stays. */
static void arrange_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const duo_job *job = context;
    for (duo_role role = 0; role < DUO_INVERSE; role++) {
        char *array = duo_is_output(job, role) ? job->arrays[role].memory : NULL;
        const size_t size = job->widths[role];
        for (size_t slab = begin; array && slab < end; slab++) {
            arrange_slab(array + slab * SLAB_KEYS * size, size);
        }
    }
}

void duo_write_outputs(const duo_outputs *outputs) {
    const duo_job *job = outputs->job;
    /* The gathers pass over the places that short segments leave. */
    for (duo_role role = DUO_KEYS_OUT; duo_pads_segments(job) && role <= DUO_VALUES_OUT;
         role += 2) {
        if (job->arrays[role].memory) {
            pad_output(job, role, 0);
        }
    }
    if (outputs->gathers_keys) {
        gather(outputs, DUO_KEYS);
    }
    if (outputs->gathers_values) {
        gather(outputs, DUO_VALUES);
    }
    if (job->arrays[DUO_INVERSE].memory) {
        invert(outputs);
    }
    for (duo_role role = 0; job->output_count > job->kept && role < DUO_ROLES; role++) {
        if (duo_is_output(job, role) && job->arrays[role].memory) {
            pad_output(job, role, job->kept);
        }
    }
    if (job->format->in_slabs) {
        duo_run_shares(outputs->order.threads, job->output_count / SLAB_KEYS, arrange_share, job);
    }
}

size_t duo_order_size(const duo_job *job) {
    return job->arrays[DUO_PERMUTATION].memory
               ? 0
               : job->kept * duo_carried_index_size(job->format, job->count);
}

duo_indexing duo_order_of(const duo_cpu_plan *plan, const duo_job *job, char *room) {
    char *permutation = job->arrays[DUO_PERMUTATION].memory;
    return (duo_indexing){permutation ? permutation : room,
                          duo_carried_index_size(job->format, job->count),
                          job->format->index_base,
                          job->kept,
                          job->count,
                          duo_threads_for(job->kept, plan->threads)};
}

duosort_status duo_gather_outputs(duo_cpu_plan *plan, const duo_job *job, duo_indexing order) {
    duo_outputs outputs = {job, order, job->arrays[DUO_KEYS_OUT].memory != NULL,
                           job->arrays[DUO_VALUES_OUT].memory != NULL, NULL};
    DUO_TRY(duo_grow_scratch(&plan->scratch, duo_spare_size(&outputs)));
    outputs.spare = plan->scratch.memory;
    duo_write_outputs(&outputs);
    return DUOSORT_OK;
}

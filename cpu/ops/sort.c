/* Sorts and merges. Keys that are not simple are reduced to sorts of simple ones. */
#include "cpu/sort/sort.h"

#include "cpu/ops/operations.h"
#include "cpu/ops/slices.h"
#include "cpu/ops/ties.h"
#include "cpu/sort/outputs.h"

#include <stdio.h>

/* ---- 128-bit integers: by the high half, and where that ties by the low. Each half is a key in a
 * record, so the elements move themselves, which is twice as fast as a gather. ---- */

static bool moves_by_halves(const duo_job *job) {
    const duo_format *format = job->format;
    const bool indexed = job->arrays[DUO_PERMUTATION].memory;
    const size_t payload = indexed ? format->index_size : format->value_size;
    return format->key_count == 1 && format->keys[0].type.kind != KEY_STRING &&
           !format->keep_keys && !job->arrays[DUO_INVERSE].memory &&
           !(indexed && format->value_size > 0) &&
           format->record_size + payload <= DUO_MOST_ELEMENT;
}

static duo_format format_of_half(const duo_format *whole, size_t half, size_t value_size) {
    const key_column part = key_part(&whole->keys[0], half);
    const bool is_signed = whole->keys[0].type.kind == KEY_SIGNED && half == 0;
    const unsigned begin_bit = part.bits > 0 ? (unsigned)part.order.shift : 64;
    duo_format format;
    duo_make_format(
        &(duosort_desc){.value_size = value_size,
                        .index_size = whole->index_size,
                        .key_type = is_signed ? DUOSORT_I64 : DUOSORT_U64,
                        .order = whole->descending ? DUOSORT_DESCENDING : DUOSORT_ASCENDING,
                        .begin_bit = begin_bit,
                        .end_bit = begin_bit + part.bits,
                        .flags = whole->index_base ? DUOSORT_ONE_BASED : 0,
                        .record_size = whole->record_size,
                        .key_offset = part.offset},
        &format);
    return format;
}

static duosort_status sort_by_halves(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    const duo_format *format = job->format;
    const duo_role payload = job->arrays[DUO_PERMUTATION].memory ? DUO_PERMUTATION : DUO_VALUES_OUT;
    const duo_format high = format_of_half(format, 0, format->value_size);
    const duo_format low = format_of_half(format, 1, job->widths[payload]);
    duo_job first = *job;
    first.format = &high;
    first.output_count = job->kept;
    duo_job second = duo_job_in_place(&low, job->count, job->arrays[DUO_KEYS_OUT].memory,
                                      job->arrays[payload].memory);

    /* Nothing may fail once the first sort has overwritten the input. */
    duo_ties ties = duo_initial_ties(job, job->count);
    duo_outline outline;
    duo_outline_simple(plan, &second, &outline);
    DUO_TRY(duo_grow_scratch(&plan->scratch, outline.scratch_size));
    DUO_TRY(duo_grow_scratch(&plan->slices, duo_ties_size(job->count, ties.index_size, threads)));
    DUO_TRY(duo_sort_simple(plan, &first));

    const duo_job sorted =
        duo_job_in_place(&high, job->count, job->arrays[DUO_KEYS_OUT].memory, NULL);
    ties = duo_narrow_ties(plan, &ties, &sorted, plan->slices.memory);
    DUO_TRY(duo_any_ties(&ties) ? duo_sort_ties(plan, &ties, second) : DUOSORT_OK);
    duo_write_outputs(&(duo_outputs){.job = job, .order.threads = threads});
    return DUOSORT_OK;
}

/* ---- Any keys ---- */

duosort_status duo_cpu_sort_through(duo_cpu_plan *plan, const duo_job *job, duo_job_runner *sorter,
                                    void *context) {
    DUO_TRY(duo_grow_scratch(&plan->candidates, duo_order_size(job)));
    const duo_indexing order = duo_order_of(plan, job, plan->candidates.memory);
    DUO_TRY(duo_order_by_slices(plan, job, (duo_ordering){order, false, sorter, context}));
    return duo_gather_outputs(plan, job, order);
}

duosort_status duo_cpu_sort(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    if (job->format->is_simple || job->count == 0) {
        return duo_sort_simple(plan, job);
    }
    return moves_by_halves(job) ? sort_by_halves(plan, job, threads)
                                : duo_cpu_sort_through(plan, job, NULL, NULL);
}

duosort_status duo_cpu_merge_segments(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    return duo_cpu_sort(plan, job, threads);
}

void duo_cpu_outline(const duo_cpu_plan *plan, const duo_job *job, duo_outline *outline) {
    const duo_format *format = job->format;
    if (format->is_simple || job->count == 0) {
        duo_outline_simple(plan, job, outline);
        return;
    }
    const size_t index_size = duo_carried_index_size(format, job->count);
    const bool by_halves = moves_by_halves(job);
    const duo_format simple = by_halves ? format_of_half(format, 0, format->value_size)
                                        : duo_unsigned_format(sizeof(uint64_t), 0, index_size);
    const duo_job step = duo_model_job(
        &simple, (duo_workload){.count = job->count,
                                .permutation = by_halves && job->arrays[DUO_PERMUTATION].memory});
    duo_outline sort;
    duo_outline_simple(plan, &step, &sort);
    const size_t gathering =
        duo_spare_size(&(duo_outputs){job, {0}, !format->keep_keys, true, NULL});
    outline->scratch_size =
        by_halves ? sort.scratch_size + duo_ties_size(job->count, index_size, plan->threads)
                  : duo_max(sort.scratch_size, gathering) + duo_order_size(job) +
                        duo_slices_size(plan, job);
    snprintf(outline->steps, sizeof outline->steps, "%s%.900s sort_ties%s",
             by_halves ? "" : "pack ", sort.steps, by_halves ? "" : " gather");
}

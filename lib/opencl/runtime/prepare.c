/* Gives a plan the programs, kernels and scratch for one call, or for all that it may be asked, so
 * that its calls only launch. */
#include "lib/opencl/runtime/plan.h"

duosort_status duo_check_sums(const duo_device *device, const duo_job *job) {
    const char *lack = job->numbers.kind == KEY_FLOAT && job->reduction == DUOSORT_SUM
                           ? duo_lack_for_sums(&device->facts, job->numbers.size)
                           : NULL;
    return lack ? DUO_FAIL(DUOSORT_ERROR_UNSUPPORTED,
                           "%s lacks %s, so its sums of F%u would not have the stated bits",
                           device->facts.name, lack, 8 * job->numbers.size)
                : DUOSORT_OK;
}

duosort_status duo_prepare_sequence(duo_device_plan *plan, duo_work work, duo_sequence *sequence) {
    /* New scratch has no clean control block, which changes the steps. */
    for (;;) {
        work.scratch_at_hand = plan->scratch.size;
        work.is_prepared = plan->prepared_size > 0;
        DUO_TRY(
            duo_make_checked_sequence(plan->device, work, plan->is_clean, plan->calls++, sequence));
        const size_t limit = duo_longest_array(plan->device, work);
        if (work.longest_array > limit) {
            return DUO_FAIL(
                DUOSORT_ERROR_TOO_LARGE,
                "%s ends long loops early, so it takes arrays of at most %zu elements, not %zu",
                plan->device->facts.name, limit, work.longest_array);
        }
        if (sequence->scratch_size <= plan->scratch.size) {
            return duo_create_plan_kernels(plan, sequence);
        }
        DUO_TRY(duo_grow_device_scratch(plan, sequence->scratch_size));
    }
}

duosort_status duo_device_enqueue(duo_device_plan *plan, const duo_job *job,
                                  const duo_submission *submission) {
    duo_device *device;
    DUO_SEQUENCE(sequence);
    DUO_TRY(duo_device_of_queue(plan->device, submission->queue, false, &device));
    DUO_TRY(duo_check_sums(plan->device, job));
    duo_review_last_command(plan);
    DUO_TRY(duo_prepare_sequence(plan, duo_work_of(job), &sequence));
    return duo_submit(plan, &sequence, submission);
}

/* ---- A whole workload ---- */

typedef struct {
    duo_device *device;
    duo_device_plan
        *plan; /* unless it is NULL, the programs are checked, and it gets their kernels */
    const duo_format *format;
    duo_workload most;
    size_t scratch_size;
} coverage;

static duosort_status cover_exactly(coverage *all, const duo_job *job) {
    DUO_SEQUENCE(sequence);
    DUO_TRY((all->plan ? duo_make_checked_sequence
                       : duo_make_sequence)(all->device, duo_work_of(job), true, 0, &sequence));
    all->scratch_size = duo_max(all->scratch_size, sequence.scratch_size);
    return all->plan ? duo_create_plan_kernels(all->plan, &sequence) : DUOSORT_OK;
}

/* A model job has two segments. One with many segments takes a further program. */
static duosort_status cover(coverage *all, const duo_job *job) {
    if (job->segment_count > 0 && job->operation != DUO_OP_MERGE) {
        duo_job many = *job;
        many.segment_count = duo_divide_up(job->count, MAX_SHORT_MEAN);
        DUO_TRY(cover_exactly(all, &many));
    }
    return cover_exactly(all, job);
}

/* The planner looks only at a job's counts, and at which arrays are there or in place. So one model
 * job stands for another operation's too, once it has that one's counts. */
static duosort_status cover_as(coverage *all, duo_job job, duo_operation operation, size_t kept,
                               size_t entries) {
    job.operation = operation;
    job.kept = job.output_count = kept;
    job.entries = entries;
    return cover(all, &job);
}

/* With few wanted elements they select, and with many they sort. */
static duosort_status cover_selections(coverage *all, const duo_job *sort, duo_workload kind) {
    kind.top = true;
    const duo_job top = duo_model_job(all->format, kind);
    const size_t wanted[] = {1, kind.count / DUO_COUNT_OVER_SELECTED, kind.count};
    for (size_t i = 0; i < DUO_LENGTH(wanted); i++) {
        if (all->most.top && !kind.inverse) {
            DUO_TRY(cover_as(all, top, DUO_OP_TOP, wanted[i], 0));
        }
        if (all->most.select && !kind.segments && !kind.inverse) {
            DUO_TRY(cover_as(all, top, DUO_OP_SELECT, wanted[i], wanted[i]));
        }
        if (all->most.select && !kind.segments) {
            DUO_TRY(cover_as(all, *sort, DUO_OP_PARTITION, kind.count, wanted[i]));
        }
    }
    return DUOSORT_OK;
}

static duosort_status cover_orders(coverage *all, duo_workload kind) {
    /* In place, a column of single bytes takes the least scratch that any can make do with. */
    duo_moved_column column = {{all, 0}, {all, 0}, 1, NULL};
    duo_job sort = duo_model_job(all->format, kind);
    sort.columns = &column;
    sort.column_count = kind.columns;
    if (kind.segments && all->most.merge) {
        DUO_TRY(cover_as(all, sort, DUO_OP_MERGE, kind.count, 0));
    }
    if (kind.segments > all->most.segments) {
        return DUOSORT_OK;
    }
    DUO_TRY(cover(all, &sort));
    return cover_selections(all, &sort, kind);
}

static duosort_status cover_numbers(coverage *all, duo_operation operation, size_t count,
                                    duo_numbers numbers) {
    const void *const memory[DUO_ROLES] = {all, all, all, all, [DUO_GROUP_COUNT] = all};
    duo_job job;
    duo_start_job(&job, operation, all->format, count);
    job.entries = count;
    job.numbers = numbers;
    job.element_size = (size_t)numbers.size * numbers.components;
    duo_add_table_arrays(&job, memory);
    for (unsigned key = 1; all->format->has_key_arrays && key < all->format->key_count; key++) {
        duo_add_later_key(&job, (duo_array){all, 0});
    }
    return cover(all, &job);
}

/* Of the operations that follow a sort, these need scratch or programs of their own. */
static duosort_status cover_primitives(coverage *all) {
    enum { MOST_COMPONENTS = 4 };
    DUO_TRY(cover_numbers(all, DUO_OP_SCAN, SIZE_MAX / (2 * sizeof(uint64_t)),
                          (duo_numbers){KEY_UNSIGNED, sizeof(uint32_t), 1}));
    for (unsigned size = sizeof(uint32_t); all->most.reduce && size <= sizeof(uint64_t);
         size *= 2) {
        const duo_numbers widest = {KEY_UNSIGNED, size, MOST_COMPONENTS};
        DUO_TRY(cover_numbers(all, DUO_OP_REDUCE_BY_KEY, all->most.count, widest));
        DUO_TRY(cover_numbers(all, DUO_OP_SCAN, all->most.count, widest));
    }
    return DUOSORT_OK;
}

static bool is_possible(duo_workload kind, duo_workload most) {
    return kind.permutation <= most.permutation && kind.inverse <= most.inverse &&
           kind.columns <= most.columns && kind.segments <= (most.segments || most.merge);
}

/* Covers jobs that between them need every program, and as much scratch, as any within `most`. */
static duosort_status cover_all(duo_device *device, duo_device_plan *plan, const duo_format *format,
                                duo_workload most, size_t *scratch_size) {
    enum { OPTIONS = 4 }; /* of a workload */
    coverage all = {device, plan, format, most, 0};
    *scratch_size = 0;
    if (most.count == 0) {
        return DUOSORT_OK;
    }
    DUO_TRY(cover_primitives(&all));
    /* The last count before each change of program or of layout. */
    const duo_target *target = &device->target;
    size_t counts[DUO_RADIX_LIMITS + 6] = {[DUO_RADIX_LIMITS] = target->single,
                                           DUO_MIN_SELECTED_COUNT - 1,
                                           target->small,
                                           target->wide - 1,
                                           UINT32_MAX,
                                           most.count};
    duo_list_radix_limits(target, counts);
    for (size_t i = 0; i < DUO_LENGTH(counts); i++) {
        for (unsigned choice = 0; choice < 1U << OPTIONS; choice++) {
            const duo_workload kind = {.count = duo_min(counts[i], most.count),
                                       .permutation = choice & 1,
                                       .inverse = choice & 2,
                                       .segments = choice & 4,
                                       .columns = choice & 8};
            DUO_TRY(is_possible(kind, most) ? cover_orders(&all, kind) : DUOSORT_OK);
        }
    }
    *scratch_size = all.scratch_size;
    return DUOSORT_OK;
}

duosort_status duo_device_scratch_size(duo_device *device, const duo_format *format,
                                       duo_workload most, size_t *bytes) {
    return cover_all(device, NULL, format, most, bytes);
}

duosort_status duo_device_prepare(duo_device_plan *plan, const duo_format *format,
                                  duo_workload most, bool host_arrays) {
    /* Before anything is built, so that a hopeless count is refused at once. */
    const size_t data = most.count * (format->record_size + format->value_size);
    if (host_arrays && !duo_has_room(plan->device, data, data)) {
        return DUOSORT_OK;
    }
    DUO_TRY(duo_check_memory(plan->device, "the data", data));
    size_t size;
    DUO_TRY(cover_all(plan->device, plan, format, most, &size));
    if (host_arrays && !duo_has_room(plan->device, data + size, size)) {
        return DUOSORT_OK;
    }
    DUO_TRY(duo_grow_device_scratch(plan, size));
    plan->prepared_size = size;
    return DUOSORT_OK;
}

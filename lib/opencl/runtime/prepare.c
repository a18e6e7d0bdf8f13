/* Gives a plan the programs, kernels and scratch for one call, or for all that it may be asked, so
 * that its calls only launch. */
#include "lib/opencl/runtime/plan.h"

duosort_status duo_prepare_sequence(duo_device_plan *plan, duo_work work, duo_sequence *sequence) {
    /* New scratch has no clean control block, which changes the steps. */
    for (;;) {
        DUO_TRY(duo_make_checked_sequence(plan->device, work, plan->clean_digits, plan->calls++,
                                          sequence));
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
    duo_sequence sequence;
    DUO_TRY(duo_device_of_queue(plan->device, submission->queue, false, &device));
    duo_review_last_command(plan);
    DUO_TRY(duo_prepare_sequence(plan, duo_work_of(job), &sequence));
    return duo_submit(plan, &sequence, submission);
}

/* ---- A whole workload ---- */

/* With a plan, also checks the programs and gives it their kernels. */
static duosort_status cover(duo_device *device, duo_device_plan *plan, const duo_job *job,
                            size_t *scratch_size) {
    duo_sequence sequence;
    DUO_TRY((plan ? duo_make_checked_sequence : duo_make_sequence)(device, duo_work_of(job),
                                                                   MAX_DIGITS, 0, &sequence));
    *scratch_size = duo_max(*scratch_size, sequence.scratch_size);
    return plan ? duo_create_plan_kernels(plan, &sequence) : DUOSORT_OK;
}

static bool is_possible(const duo_format *format, duo_workload kind, duo_workload most) {
    const bool has_output = !format->keep_keys || format->value_size > 0 || kind.permutation ||
                            kind.inverse || kind.top;
    return has_output && kind.permutation <= most.permutation && kind.inverse <= most.inverse &&
           kind.segments <= most.segments &&
           kind.top <= (most.top && !kind.inverse && !kind.segments);
}

/* Covers jobs that between them need every program, and as much scratch, as any within `most`. */
static duosort_status cover_all(duo_device *device, duo_device_plan *plan, const duo_format *format,
                                duo_workload most, size_t *scratch_size) {
    *scratch_size = 0;
    if (most.count == 0) {
        return DUOSORT_OK;
    }
    /* Of the operations that follow a sort, only a scan needs scratch. */
    duo_job longest_scan;
    duo_start_job(&longest_scan, DUO_OP_SCAN, format, SIZE_MAX / (2 * sizeof(uint64_t)));
    longest_scan.element_size = sizeof(uint32_t);
    longest_scan.numbers = (duo_numbers){KEY_UNSIGNED, sizeof(uint32_t), 1};
    duo_add_table_arrays(&longest_scan, (const void *[DUO_ROLES]){format, format});
    DUO_TRY(cover(device, plan, &longest_scan, scratch_size));

    enum { OPTIONS = 4 }; /* of a workload */
    /* The last count before each change of program. */
    const size_t counts[] = {device->target.small, device->target.wide - 1, UINT32_MAX, most.count};
    for (size_t i = 0; i < DUO_LENGTH(counts); i++) {
        for (unsigned choice = 0; choice < 1U << OPTIONS; choice++) {
            const duo_workload kind = {.count = duo_min(counts[i], most.count),
                                       .permutation = choice & 1,
                                       .inverse = choice & 2,
                                       .segments = choice & 4,
                                       .top = choice & 8};
            const duo_job job = duo_model_job(format, kind);
            DUO_TRY(is_possible(format, kind, most) ? cover(device, plan, &job, scratch_size)
                                                    : DUOSORT_OK);
        }
    }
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

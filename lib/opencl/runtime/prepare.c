/* Prepares a plan for all that it may be asked, so that its calls only launch. */
#include "lib/opencl/runtime/plan.h"

/* With a plan, also checks the programs and gives it their kernels. */
static duosort_status cover(duo_device *device, duo_device_plan *plan, const duo_job *job,
                            size_t *scratch_size) {
    duo_sequence sequence;
    DUO_TRY(duo_sketch(device, plan ? DUO_TO_RUN : DUO_TO_MEASURE, job, &sequence));
    *scratch_size = duo_max(*scratch_size, sequence.scratch_size);
    return plan ? duo_equip(plan, &sequence) : DUOSORT_OK;
}

static bool is_possible(const duo_format *format, duo_workload demand, duo_workload most) {
    const bool has_output = !format->keep_keys || format->value_size > 0 || demand.permutation ||
                            demand.inverse || demand.top;
    return has_output && demand.permutation <= most.permutation && demand.inverse <= most.inverse &&
           demand.segments <= most.segments &&
           demand.top <= (most.top && !demand.inverse && !demand.segments);
}

/* Covers jobs that between them need every program, and as much scratch, as any within `most`. */
static duosort_status cover_all(duo_device *device, duo_device_plan *plan, const duo_format *format,
                                duo_workload most, size_t *scratch_size) {
    *scratch_size = 0;
    if (most.count == 0) {
        return DUOSORT_OK;
    }
    const duo_job longest_scan = {
        .operation = DUO_OP_SCAN, .format = format, .count = SIZE_MAX / 16, .element_size = 4};
    DUO_TRY(cover(device, plan, &longest_scan, scratch_size));

    /* The last count before each change of program. */
    const size_t counts[] = {device->target.small, device->target.wide - 1, UINT32_MAX, most.count};
    for (size_t i = 0; i < DUO_LENGTH(counts); i++) {
        for (unsigned choice = 0; choice < 16; choice++) {
            const duo_workload demand = {duo_min(counts[i], most.count), choice & 1, choice & 2,
                                         choice & 4, choice & 8};
            const duo_job job = duo_model_job(format, demand);
            DUO_TRY(is_possible(format, demand, most) ? cover(device, plan, &job, scratch_size)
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
    return host_arrays && !duo_has_room(plan->device, data + size, size)
               ? DUOSORT_OK
               : duo_grow_device_scratch(plan, size);
}

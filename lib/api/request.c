/* Each function checks an operation's counts and options, and hands over its arrays by role. */
#include "lib/api/request.h"

duosort_status duo_start_request(const duosort_plan *plan, duo_operation operation, size_t count,
                                 duo_job *job) {
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    duo_start_job(job, operation, &plan->format, count);
    return DUOSORT_OK;
}

duosort_status duo_check_index_size(const duo_format *format, size_t count, uint64_t end) {
    if (format->index_size == 4 && end > (uint64_t)UINT32_MAX + 1) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE,
                        "count is %zu, too many for 4-byte indices: set desc.index_size to 8",
                        count);
    }
    return DUOSORT_OK;
}

duosort_status duo_check_segments(const duo_job *job, size_t segment_count, const void *offsets) {
    if (segment_count == 0) {
        return !offsets || job->count == 0
                   ? DUOSORT_OK
                   : DUO_FAIL(DUOSORT_ERROR_INVALID,
                              "segment_offsets is given, but segment_count is 0");
    }
    DUO_TRY(duo_check_count("segment_count", segment_count, job->format->index_size));
    return duo_check_index_size(job->format, job->count, (uint64_t)job->count + 1);
}

/* ---- Positions among sorted keys, and moves by index ---- */

/* What bounds and a search share: tables of so many positions among sorted keys. */
static duosort_status request_positions(const char *name, size_t entries,
                                        const void *const memory[DUO_ROLES], duo_job *job) {
    const duo_format *format = job->format;
    DUO_TRY(duo_check_count("count", job->count, format->record_size));
    DUO_TRY(duo_check_count(name, entries, duo_max(format->index_size, format->key_size)));
    DUO_TRY(duo_check_index_size(format, job->count, (uint64_t)job->count + 1));
    if (entries > 0 && !memory[DUO_LOWER] && !memory[DUO_UPPER] && !memory[DUO_COUNTS]) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is %zu, but every output is NULL", name,
                        entries);
    }
    job->entries = entries;
    duo_add_table_arrays(job, memory);
    return DUOSORT_OK;
}

duosort_status duo_request_bounds(const duosort_plan *plan, const duosort_bounds_arrays *arrays,
                                  duo_job *job) {
    DUO_TRY(duo_start_request(plan, DUO_OP_BOUNDS, arrays->count, job));
    if (plan->format.is_float) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan's keys are floats, and bounds need integers: use a search");
    }
    if (plan->format.key_size > sizeof(uint64_t) || plan->format.keys[0].type.kind == KEY_STRING) {
        return DUO_FAIL(
            DUOSORT_ERROR_INVALID,
            "bounds need integer keys of up to 8 bytes: use a search, or duosort_unique");
    }
    DUO_TRY(duo_check_choice("absent", arrays->absent, DUOSORT_ABSENT_UNTOUCHED));
    job->absent = arrays->absent;
    job->fill = arrays->fill;
    job->writes_sparsely = arrays->absent == DUOSORT_ABSENT_UNTOUCHED;
    const void *const memory[DUO_ROLES] = {arrays->keys, [DUO_LOWER] = arrays->lower, arrays->upper,
                                           arrays->counts};
    return request_positions("bin_count", arrays->bin_count, memory, job);
}

duosort_status duo_request_search(const duosort_plan *plan, const duosort_search_arrays *arrays,
                                  duo_job *job) {
    DUO_TRY(duo_start_request(plan, DUO_OP_SEARCH, arrays->count, job));
    const void *const memory[DUO_ROLES] = {arrays->keys, arrays->queries, arrays->lower,
                                           arrays->upper};
    return request_positions("query_count", arrays->query_count, memory, job);
}

duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_job *job) {
    DUO_TRY(duo_start_request(plan, operation, arrays->count, job));
    const duo_format *format = &plan->format;
    job->range = arrays->range ? arrays->range : job->count;
    job->element_size = arrays->element_size ? arrays->element_size : format->value_size;
    if (operation == DUO_OP_INVERT) {
        job->element_size = format->index_size;
        DUO_TRY(
            duo_check_index_size(format, job->count, (uint64_t)job->count + format->index_base));
    }
    if (job->element_size == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "element_size and the plan's value_size are both 0");
    }
    DUO_TRY(duo_check_element_size("element_size", job->element_size));
    DUO_TRY(duo_check_count("count", job->count, job->element_size));
    DUO_TRY(duo_check_count("range", job->range, job->element_size));
    duo_add_table_arrays(job,
                         (const void *[DUO_ROLES]){arrays->input, arrays->output, arrays->indices});
    return DUOSORT_OK;
}

/* Each function checks an operation's counts and options, and hands over its arrays by role. */
#include "lib/api/request.h"

static duosort_status start(const duosort_plan *plan, duo_operation operation, size_t count,
                            duo_job *job) {
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    duo_start_job(job, operation, &plan->format, count);
    return DUOSORT_OK;
}

/* `end` is one more than the largest number that an index must hold. */
static duosort_status check_index_size(const duo_format *format, size_t count, uint64_t end) {
    if (format->index_size == 4 && end > (uint64_t)UINT32_MAX + 1) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE,
                        "count is %zu, too many for 4-byte indices: set desc.index_size to 8",
                        count);
    }
    return DUOSORT_OK;
}

/* ---- Sorts ---- */

static duosort_status check_sort_count(const duosort_plan *plan, const duosort_arrays *arrays) {
    const duo_format *format = &plan->format;
    const size_t count = arrays->count;
    if (plan->most.count != 0 && count > plan->most.count) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "count is %zu, past the plan's max_count of %zu",
                        count, plan->most.count);
    }
    DUO_TRY(duo_check_count("count", count, format->record_size + format->value_size));
    const bool indexed = arrays->permutation || arrays->inverse;
    return check_index_size(format, count, indexed ? (uint64_t)count + format->index_base : 0);
}

static duosort_status check_padding(const duo_format *format, size_t padded_count, size_t kept) {
    const size_t padded = duo_round_up(kept, SLAB_KEYS);
    if (padded_count != padded && format->in_slabs) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "padded_count is %zu; the slab layout needs it to be %zu for %zu keys",
                        padded_count, padded, kept);
    }
    if (padded_count != padded && padded_count != 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "padded_count is %zu; it must be 0, or %zu for %zu keys", padded_count,
                        padded, kept);
    }
    return DUOSORT_OK;
}

static duosort_status check_outputs(const duo_format *format, const duosort_arrays *arrays,
                                    size_t kept) {
    if (format->value_size == 0 && (arrays->values || arrays->values_out)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "values are given, but the plan's value_size is 0");
    }
    if (format->keep_keys && arrays->keys_out) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "keys_out is given, but the plan has DUOSORT_KEEP_KEYS");
    }
    if (format->keep_keys && kept > 0 && format->value_size == 0 && !arrays->permutation &&
        !arrays->inverse) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan has DUOSORT_KEEP_KEYS, and there is no other output to write");
    }
    return DUOSORT_OK;
}

/* What a sort and a top-k share. The outputs take the first `kept` sorted keys. */
static duosort_status request_first(const duosort_plan *plan, const duosort_arrays *arrays,
                                    size_t kept, duo_job *job) {
    DUO_TRY(check_sort_count(plan, arrays));
    DUO_TRY(check_padding(&plan->format, arrays->padded_count, kept));
    DUO_TRY(check_outputs(&plan->format, arrays, kept));
    job->kept = kept;
    job->output_count = duo_max(kept, arrays->padded_count);
    job->segment_count = arrays->segment_count;
    duo_add_table_arrays(job,
                         (const void *[DUO_ROLES]){arrays->keys, arrays->keys_out, arrays->values,
                                                   arrays->values_out, arrays->permutation,
                                                   arrays->inverse, arrays->segment_offsets});
    job->segment_count = arrays->segment_count > 1 ? arrays->segment_count : 0;
    return DUOSORT_OK;
}

duosort_status duo_request_sort(const duosort_plan *plan, const duosort_arrays *arrays,
                                duo_job *job) {
    DUO_TRY(start(plan, DUO_OP_SORT, arrays->count, job));
    DUO_TRY(request_first(plan, arrays, arrays->count, job));
    if (arrays->segment_count == 0) {
        return !arrays->segment_offsets || arrays->count == 0
                   ? DUOSORT_OK
                   : DUO_FAIL(DUOSORT_ERROR_INVALID,
                              "segment_offsets is given, but segment_count is 0");
    }
    DUO_TRY(duo_check_count("segment_count", arrays->segment_count, plan->format.index_size));
    return check_index_size(&plan->format, arrays->count, (uint64_t)arrays->count + 1);
}

duosort_status duo_request_top(const duosort_plan *plan, const duosort_arrays *arrays, size_t k,
                               duo_job *job) {
    DUO_TRY(start(plan, DUO_OP_TOP, arrays->count, job));
    if (arrays->inverse || arrays->segment_count != 0 || arrays->segment_offsets) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "a top-k takes no %s",
                        arrays->inverse ? "inverse" : "segments");
    }
    DUO_TRY(request_first(plan, arrays, duo_min(k, arrays->count), job));
    for (duo_role role = DUO_KEYS_OUT; role <= DUO_VALUES_OUT; role += 2) {
        if (job->sizes[role] > 0 && !job->arrays[role].memory) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but a top-k never works in place",
                            job->rules[role]->name);
        }
    }
    return DUOSORT_OK;
}

/* ---- What follows a sort ---- */

/* What bounds and a search share: tables of so many positions among sorted keys. */
static duosort_status request_positions(const char *name, size_t entries,
                                        const void *const memory[DUO_ROLES], duo_job *job) {
    const duo_format *format = job->format;
    DUO_TRY(duo_check_count("count", job->count, format->record_size));
    DUO_TRY(duo_check_count(name, entries, format->index_size));
    DUO_TRY(check_index_size(format, job->count, (uint64_t)job->count + 1));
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
    DUO_TRY(start(plan, DUO_OP_BOUNDS, arrays->count, job));
    if (plan->format.is_float) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan's keys are floats, and bounds need integers: use a search");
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
    DUO_TRY(start(plan, DUO_OP_SEARCH, arrays->count, job));
    const void *const memory[DUO_ROLES] = {arrays->keys, arrays->queries, arrays->lower,
                                           arrays->upper};
    return request_positions("query_count", arrays->query_count, memory, job);
}

duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_job *job) {
    DUO_TRY(start(plan, DUO_OP_SCAN, arrays->count, job));
    DUO_TRY(duo_check_word_size("element_size", arrays->element_size));
    DUO_TRY(duo_check_choice("kind", arrays->kind, DUOSORT_INCLUSIVE));
    job->element_size = arrays->element_size ? arrays->element_size : sizeof(uint32_t);
    job->inclusive = arrays->kind == DUOSORT_INCLUSIVE;
    DUO_TRY(duo_check_count("count", arrays->count, job->element_size));
    duo_add_table_arrays(
        job, (const void *[DUO_ROLES]){arrays->input, arrays->output, [DUO_TOTAL] = arrays->total});
    return DUOSORT_OK;
}

duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_job *job) {
    DUO_TRY(start(plan, operation, arrays->count, job));
    const duo_format *format = &plan->format;
    job->range = arrays->range ? arrays->range : job->count;
    job->element_size = arrays->element_size ? arrays->element_size : format->value_size;
    if (operation == DUO_OP_INVERT) {
        job->element_size = format->index_size;
        DUO_TRY(check_index_size(format, job->count, (uint64_t)job->count + format->index_base));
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

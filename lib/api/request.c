#include "lib/api/request.h"

const char *const duo_role_names[DUO_OPERATIONS][DUO_ROLES] = {
    [DUO_OP_SORT] = {"keys", "keys_out", "values", "values_out", "permutation", "inverse",
                     "segment_offsets"},
    [DUO_OP_TOP] = {"keys", "keys_out", "values", "values_out", "permutation"},
    [DUO_OP_BOUNDS] = {"keys", [DUO_COUNTS] = "counts", "lower", "upper"},
    [DUO_OP_SEARCH] = {"keys", [DUO_QUERIES] = "queries", [DUO_LOWER] = "lower", "upper"},
    [DUO_OP_SCAN] = {"input", "output", [DUO_TOTAL] = "total"},
    [DUO_OP_GATHER] = {"input", "output", "indices"},
    [DUO_OP_SCATTER] = {"input", "output", "indices"},
    [DUO_OP_INVERT] = {"input", "output", "indices"},
};

static duosort_status start(const duosort_plan *plan, duo_operation operation, size_t count,
                            duo_request *request) {
    if (!plan) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    request->job.operation = operation;
    request->job.format = &plan->format;
    request->job.count = count;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        request->job.arrays[role] = (duo_array){0};
        request->job.sizes[role] = 0;
    }
    return DUOSORT_OK;
}

/* An output that is NULL keeps its size, in case that its input is to stand in. */
static void offer(duo_request *request, duo_role role, const void *memory, size_t count,
                  size_t width) {
    request->job.sizes[role] = count * width;
    request->job.arrays[role].memory = count * width > 0 ? (void *)memory : NULL;
    request->widths[role] = width;
}

static duosort_status require(duo_request *request, duo_role role, const void *memory, size_t count,
                              size_t width) {
    if (!memory && count * width > 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but is to hold %zu elements",
                        duo_role_names[request->job.operation][role], count);
    }
    offer(request, role, memory, count, width);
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

static duosort_status request_first(const duosort_plan *plan, const duosort_arrays *arrays,
                                    size_t kept, duo_request *request) {
    const duo_format *format = &plan->format;
    DUO_TRY(check_sort_count(plan, arrays));
    DUO_TRY(check_padding(format, arrays->padded_count, kept));
    DUO_TRY(check_outputs(format, arrays, kept));
    const size_t outputs = duo_max(kept, arrays->padded_count);
    request->job.kept = kept;
    request->job.output_count = outputs;
    request->job.segment_count = 0;
    offer(request, DUO_KEYS_OUT, arrays->keys_out, format->keep_keys ? 0 : outputs,
          format->record_size);
    offer(request, DUO_VALUES_OUT, arrays->values_out, outputs, format->value_size);
    offer(request, DUO_PERMUTATION, arrays->permutation, outputs, format->index_size);
    offer(request, DUO_INVERSE, arrays->inverse, outputs, format->index_size);
    DUO_TRY(require(request, DUO_KEYS, arrays->keys, arrays->count, format->record_size));
    return require(request, DUO_VALUES, arrays->values, arrays->count, format->value_size);
}

duosort_status duo_request_sort(const duosort_plan *plan, const duosort_arrays *arrays,
                                duo_request *request) {
    DUO_TRY(start(plan, DUO_OP_SORT, arrays->count, request));
    DUO_TRY(request_first(plan, arrays, arrays->count, request));
    if (arrays->segment_count == 0 && (!arrays->segment_offsets || arrays->count == 0)) {
        return DUOSORT_OK;
    }
    if (arrays->segment_count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "segment_offsets is given, but segment_count is 0");
    }
    const duo_format *format = &plan->format;
    DUO_TRY(duo_check_count("segment_count", arrays->segment_count, format->index_size));
    DUO_TRY(check_index_size(format, arrays->count, (uint64_t)arrays->count + 1));
    request->job.segment_count = arrays->segment_count > 1 ? arrays->segment_count : 0;
    return require(request, DUO_OFFSETS, arrays->segment_offsets, arrays->segment_count + 1,
                   format->index_size);
}

duosort_status duo_request_top(const duosort_plan *plan, const duosort_arrays *arrays, size_t k,
                               duo_request *request) {
    DUO_TRY(start(plan, DUO_OP_TOP, arrays->count, request));
    if (arrays->inverse || arrays->segment_count != 0 || arrays->segment_offsets) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "a top-k takes no %s",
                        arrays->inverse ? "inverse" : "segments");
    }
    DUO_TRY(request_first(plan, arrays, duo_min(k, arrays->count), request));
    for (duo_role role = DUO_KEYS_OUT; role <= DUO_VALUES_OUT; role += 2) {
        if (request->job.sizes[role] > 0 && !request->job.arrays[role].memory) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but a top-k never works in place",
                            duo_role_names[DUO_OP_TOP][role]);
        }
    }
    return DUOSORT_OK;
}

/* ---- What follows a sort ---- */

/* Sorted keys, and tables of positions among them. */
static duosort_status request_positions(const void *keys, const char *name, size_t entries,
                                        void *const tables[3], duo_request *request) {
    const duo_format *format = request->job.format;
    const size_t count = request->job.count;
    DUO_TRY(duo_check_count("count", count, format->record_size));
    DUO_TRY(duo_check_count(name, entries, format->index_size));
    DUO_TRY(check_index_size(format, count, (uint64_t)count + 1));
    if (entries > 0 && !tables[0] && !tables[1] && !tables[2]) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is %zu, but every output is NULL", name,
                        entries);
    }
    request->job.entries = entries;
    request->job.absent = DUOSORT_ABSENT_BOUND;
    offer(request, DUO_LOWER, tables[0], entries, format->index_size);
    offer(request, DUO_UPPER, tables[1], entries, format->index_size);
    offer(request, DUO_COUNTS, tables[2], entries, format->index_size);
    return require(request, DUO_KEYS, keys, count, format->record_size);
}

duosort_status duo_request_bounds(const duosort_plan *plan, const duosort_bounds_arrays *arrays,
                                  duo_request *request) {
    DUO_TRY(start(plan, DUO_OP_BOUNDS, arrays->count, request));
    if (plan->format.is_float) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan's keys are floats, and bounds need integers: use a search");
    }
    DUO_TRY(duo_check_choice("absent", arrays->absent, DUOSORT_ABSENT_UNTOUCHED));
    DUO_TRY(request_positions(arrays->keys, "bin_count", arrays->bin_count,
                              (void *[]){arrays->lower, arrays->upper, arrays->counts}, request));
    request->job.absent = arrays->absent;
    request->job.fill = arrays->fill;
    return DUOSORT_OK;
}

duosort_status duo_request_search(const duosort_plan *plan, const duosort_search_arrays *arrays,
                                  duo_request *request) {
    DUO_TRY(start(plan, DUO_OP_SEARCH, arrays->count, request));
    DUO_TRY(request_positions(arrays->keys, "query_count", arrays->query_count,
                              (void *[]){arrays->lower, arrays->upper, NULL}, request));
    return require(request, DUO_QUERIES, arrays->queries, arrays->query_count,
                   plan->format.key_size);
}

duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_request *request) {
    DUO_TRY(start(plan, DUO_OP_SCAN, arrays->count, request));
    DUO_TRY(duo_check_word_size("element_size", arrays->element_size));
    DUO_TRY(duo_check_choice("kind", arrays->kind, DUOSORT_INCLUSIVE));
    const size_t size = arrays->element_size ? arrays->element_size : 4;
    DUO_TRY(duo_check_count("count", arrays->count, size));
    request->job.element_size = size;
    request->job.inclusive = arrays->kind == DUOSORT_INCLUSIVE;
    offer(request, DUO_OUTPUT, arrays->output, arrays->count, size);
    offer(request, DUO_TOTAL, arrays->total, 1, size);
    return require(request, DUO_INPUT, arrays->input, arrays->count, size);
}

duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_request *request) {
    DUO_TRY(start(plan, operation, arrays->count, request));
    const duo_format *format = &plan->format;
    const size_t count = arrays->count;
    const size_t range = arrays->range ? arrays->range : count;
    size_t size = arrays->element_size ? arrays->element_size : format->value_size;
    if (operation == DUO_OP_INVERT) {
        size = format->index_size;
        DUO_TRY(check_index_size(format, count, (uint64_t)count + format->index_base));
    }
    if (size == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "element_size and the plan's value_size are both 0");
    }
    DUO_TRY(duo_check_element_size("element_size", size));
    DUO_TRY(duo_check_count("count", count, size));
    DUO_TRY(duo_check_count("range", range, size));
    request->job.element_size = size;
    request->job.range = range;

    const bool gathers = operation == DUO_OP_GATHER;
    DUO_TRY(require(request, DUO_INDICES, arrays->indices, count, format->index_size));
    DUO_TRY(require(request, DUO_INPUT, arrays->input, gathers ? range : count,
                    operation == DUO_OP_INVERT ? 0 : size));
    return require(request, DUO_OUTPUT, arrays->output, gathers ? count : range, size);
}

/* Checks the arrays of one call, on the host or on a device, and resolves them into a job. */
#include "lib/front.h"

const char *const duo_role_names[DUO_ROLES] = {"keys",       "keys_out",    "values",
                                               "values_out", "permutation", "inverse"};

static bool given(const duo_request *request, duo_role role) {
    return request->extents[role].array.memory != NULL;
}

static duosort_status check_count(const duosort_plan *plan, const duo_request *request) {
    const duo_format *format = &plan->format;
    const size_t count = request->count;
    if (plan->max_count != 0 && count > plan->max_count) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "count is %zu, past the plan's max_count of %zu",
                        count, plan->max_count);
    }
    DUO_TRY(duo_check_count(format, "count", count));
    const bool indexed = given(request, DUO_PERMUTATION) || given(request, DUO_INVERSE);
    if (indexed && duo_carried_index_size(format, count) > format->index_size) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE,
                        "count is %zu, too many for 4-byte indices: set desc.index_size to 8",
                        count);
    }
    return DUOSORT_OK;
}

static duosort_status check_padding(const duosort_plan *plan, const duo_request *request) {
    size_t padded;
    DUO_TRY(duosort_pad(plan, request->count, NULL, &padded));
    if (request->padded_count != padded && plan->format.in_slabs) {
        return DUO_FAIL(
            DUOSORT_ERROR_INVALID,
            "padded_count is %zu; the slab layout needs it to be %zu for a count of %zu",
            request->padded_count, padded, request->count);
    }
    if (request->padded_count != padded && request->padded_count != 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "padded_count is %zu; it must be 0, or %zu for a count of %zu",
                        request->padded_count, padded, request->count);
    }
    return DUOSORT_OK;
}

static duosort_status check_presence(const duo_format *format, const duo_request *request) {
    if (request->segmented) {
        return DUO_FAIL(DUOSORT_ERROR_UNSUPPORTED,
                        "segment_count or segment_offsets is set, but duosort %s has no segmented "
                        "sort",
                        PACKAGE_VERSION);
    }
    if (format->value_size == 0 && (given(request, DUO_VALUES) || given(request, DUO_VALUES_OUT))) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "values are given, but the plan's value_size is 0");
    }
    if (format->keep_keys && given(request, DUO_KEYS_OUT)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "keys_out is given, but the plan has DUOSORT_KEEP_KEYS");
    }
    if (request->count == 0) {
        return DUOSORT_OK;
    }
    if (!given(request, DUO_KEYS)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "keys is NULL, but count is %zu", request->count);
    }
    if (format->value_size != 0 && !given(request, DUO_VALUES)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "values is NULL, but the plan's value_size is %zu",
                        format->value_size);
    }
    if (format->keep_keys && !given(request, DUO_VALUES) && !given(request, DUO_PERMUTATION) &&
        !given(request, DUO_INVERSE)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan has DUOSORT_KEEP_KEYS, and there is no other output to write");
    }
    return DUOSORT_OK;
}

static bool sorts_in_place(const duo_request *request, duo_role input, duo_role output) {
    const duo_extent *in = &request->extents[input];
    const duo_extent *out = &request->extents[output];
    return !given(request, output) || (in->space == out->space && in->start == out->start);
}

/* `bytes` is 0 for an array that is absent, or that stands for its input. */
static duosort_status check_extents(const duo_extent *extents, const size_t *bytes) {
    for (duo_role a = 0; a < DUO_ROLES; a++) {
        if (bytes[a] > extents[a].room) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s has room for %zu bytes, but needs %zu",
                            duo_role_names[a], extents[a].room, bytes[a]);
        }
        for (duo_role b = 0; b < a; b++) {
            if (bytes[a] > 0 && bytes[b] > 0 && extents[a].space == extents[b].space &&
                extents[a].start < extents[b].start + bytes[b] &&
                extents[b].start < extents[a].start + bytes[a]) {
                return DUO_FAIL(DUOSORT_ERROR_INVALID,
                                "%s overlaps %s; only an output equal to its input may",
                                duo_role_names[a], duo_role_names[b]);
            }
        }
    }
    return DUOSORT_OK;
}

duosort_status duo_resolve_job(const duosort_plan *plan, const duo_request *request, duo_job *job) {
    const duo_format *format = &plan->format;
    DUO_TRY(check_count(plan, request));
    DUO_TRY(check_padding(plan, request));
    DUO_TRY(check_presence(format, request));

    job->format = format;
    job->count = job->kept = request->count;
    job->output_count = duo_max(request->count, request->padded_count);
    size_t bytes[DUO_ROLES];
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const size_t count = duo_is_output(role) ? job->output_count : job->count;
        job->arrays[role] = request->extents[role].array;
        bytes[role] = given(request, role) ? count * duo_element_size(format, role) : 0;
    }
    for (duo_role input = format->keep_keys ? DUO_VALUES : DUO_KEYS; input <= DUO_VALUES;
         input += 2) {
        const duo_role output = input + 1;
        if (given(request, input) && sorts_in_place(request, input, output)) {
            job->arrays[output] = job->arrays[input];
            bytes[input] = job->output_count * duo_element_size(format, input);
            bytes[output] = 0;
        }
    }
    return check_extents(request->extents, bytes);
}

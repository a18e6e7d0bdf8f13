/* The checks of a job's arrays, which are the same for every operation. */
#include "lib/api/request.h"

#include <inttypes.h>

/* An array, or an input together with the output that overwrites it. */
typedef struct {
    duo_extent extent;
    size_t size;
    duo_role role;
    bool shareable; /* it may overlap others that are */
} claim;

static bool overlap(const claim *a, const claim *b) {
    return a->extent.space == b->extent.space &&
           duo_overlap(a->extent.start, a->size, b->extent.start, b->size) &&
           !(a->shareable && b->shareable);
}

static duosort_status check_claims(const duo_job *job, const claim *claims, size_t count) {
    for (const claim *a = claims; a < claims + count; a++) {
        if (a->size > a->extent.room) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s has room for %zu bytes, but needs %zu",
                            job->rules[a->role]->name, a->extent.room, a->size);
        }
        for (const claim *b = claims; b < a; b++) {
            if (overlap(a, b)) {
                return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s overlaps %s", job->rules[a->role]->name,
                                job->rules[b->role]->name);
            }
        }
    }
    return DUOSORT_OK;
}

static duosort_status check_optional(const duo_job *job, duo_role role) {
    const duo_array_rule *rule = job->rules[role];
    if (job->sizes[role] > 0 &&
        (rule->usage == DUO_REQUIRED_INPUT || rule->usage == DUO_REQUIRED_OUTPUT)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but is to hold %zu elements",
                        rule->name, job->sizes[role] / job->widths[role]);
    }
    return DUOSORT_OK;
}

static bool is_in_place(const duo_job *job, const duo_extent *extents, duo_role input) {
    const duo_role output = input + 1;
    return duo_may_be_in_place(job, input) && job->sizes[output] > 0 &&
           (!job->arrays[output].memory || (extents[input].space == extents[output].space &&
                                            extents[input].start == extents[output].start));
}

duosort_status duo_place_arrays(duo_job *job, const duo_extent extents[DUO_MAX_ARRAYS]) {
    claim claims[DUO_MAX_ARRAYS];
    size_t count = 0;
    for (duo_role role = 0; role < job->array_count; role++) {
        if (!job->arrays[role].memory) {
            DUO_TRY(check_optional(job, role));
            job->sizes[role] = 0;
            continue;
        }
        claim *made = &claims[count++];
        *made = (claim){extents[role], job->sizes[role], role,
                        !duo_operations[job->operation].reads_outputs && !duo_is_output(job, role)};
        if (is_in_place(job, extents, role)) {
            role++;
            job->arrays[role] = job->arrays[made->role];
            made->size = job->sizes[role];
            made->shareable = false;
        }
    }
    return check_claims(job, claims, count);
}

static duosort_status check_offsets(const duo_job *job, duo_role role) {
    const void *offsets = job->arrays[role].memory;
    const size_t last = job->sizes[role] / job->format->index_size - 1;
    uint64_t previous = 0;
    for (size_t i = 0; i <= last; i++) {
        const uint64_t offset = duo_index_at(offsets, i, job->format->index_size);
        if (offset < previous || (i == 0 && offset != 0) || (i == last && offset != job->count)) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID,
                            "segment_offsets[%zu] is %" PRIu64
                            ", but they must run from 0 to %zu and never fall",
                            i, offset, job->count);
        }
        previous = offset;
    }
    return DUOSORT_OK;
}

duosort_status duo_place_host_arrays(duo_job *job) {
    duo_extent extents[DUO_MAX_ARRAYS];
    for (duo_role role = 0; role < job->array_count; role++) {
        const uintptr_t address = (uintptr_t)job->arrays[role].memory;
        extents[role] = (duo_extent){NULL, address, UINTPTR_MAX - address};
    }
    DUO_TRY(duo_place_arrays(job, extents));
    for (duo_role role = 0; role < job->array_count; role++) {
        if (job->arrays[role].memory && job->rules[role]->length == DUO_PER_OFFSET &&
            !duo_is_output(job, role)) {
            DUO_TRY(check_offsets(job, role));
        }
    }
    return DUOSORT_OK;
}

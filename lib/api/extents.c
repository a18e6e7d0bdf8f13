/* The checks that depend on where a call's arrays lie. */
#include "lib/api/request.h"

#include <inttypes.h>

/* An array, or an input together with the output that overwrites it. */
typedef struct {
    duo_extent extent;
    size_t size;
    duo_role role;
    bool shareable;
} claim;

static bool overlap(const claim *a, const claim *b) {
    return a->extent.space == b->extent.space &&
           duo_overlap(a->extent.start, a->size, b->extent.start, b->size) &&
           !(a->shareable && b->shareable);
}

static duosort_status check_claims(const duo_job *job, const claim *claims, size_t count) {
    const char *const *names = duo_role_names[job->operation];
    for (const claim *a = claims; a < claims + count; a++) {
        if (a->size > a->extent.room) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s has room for %zu bytes, but needs %zu",
                            names[a->role], a->extent.room, a->size);
        }
        for (const claim *b = claims; b < a; b++) {
            if (overlap(a, b)) {
                return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s overlaps %s", names[a->role],
                                names[b->role]);
            }
        }
    }
    return DUOSORT_OK;
}

static bool is_in_place(const duo_job *job, const duo_extent *extents, duo_role input) {
    const duo_role output = input + 1;
    return duo_may_be_in_place(job->operation, input) && job->sizes[output] > 0 &&
           (!job->arrays[output].memory || (extents[input].space == extents[output].space &&
                                            extents[input].start == extents[output].start));
}

duosort_status duo_place_arrays(duo_job *job, const duo_extent extents[DUO_ROLES]) {
    claim claims[DUO_ROLES];
    size_t count = 0;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (!job->arrays[role].memory) {
            job->sizes[role] = 0;
            continue;
        }
        claim *made = &claims[count++];
        *made = (claim){extents[role], job->sizes[role], role,
                        job->operation > DUO_OP_TOP && !duo_is_output(role)};
        if (is_in_place(job, extents, role)) {
            role++;
            job->arrays[role] = job->arrays[made->role];
            made->size = job->sizes[role];
            made->shareable = false;
        }
    }
    return check_claims(job, claims, count);
}

static duosort_status check_offsets(const duo_job *job) {
    const void *offsets = job->arrays[DUO_OFFSETS].memory;
    const size_t last = job->sizes[DUO_OFFSETS] / job->format->index_size - 1;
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
    duo_extent extents[DUO_ROLES];
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const uintptr_t address = (uintptr_t)job->arrays[role].memory;
        extents[role] = (duo_extent){NULL, address, UINTPTR_MAX - address};
    }
    DUO_TRY(duo_place_arrays(job, extents));
    return job->arrays[DUO_OFFSETS].memory ? check_offsets(job) : DUOSORT_OK;
}

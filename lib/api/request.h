/* Checks the arguments of one call, on the host or on a device, and resolves them into a job. */
#ifndef DUOSORT_REQUEST_H
#define DUOSORT_REQUEST_H

#include "lib/api/api.h"

/* A job whose arrays are still as the caller gave them. */
typedef struct {
    duo_job job;
    size_t widths[DUO_ROLES]; /* of the elements of each array */
} duo_request;

extern const char *const duo_role_names[DUO_OPERATIONS][DUO_ROLES];

/* ---- request.c. For buffers, the pointers in these structs are cl_mem. ---- */

duosort_status duo_request_sort(const duosort_plan *plan, const duosort_arrays *arrays,
                                duo_request *request);
duosort_status duo_request_top(const duosort_plan *plan, const duosort_arrays *arrays, size_t k,
                               duo_request *request);
duosort_status duo_request_bounds(const duosort_plan *plan, const duosort_bounds_arrays *arrays,
                                  duo_request *request);
duosort_status duo_request_search(const duosort_plan *plan, const duosort_search_arrays *arrays,
                                  duo_request *request);
duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_request *request);
duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_request *request);

/* ---- extents.c ---- */

/* Where an array's bytes are. Sub-buffers of one buffer have the same `space`; so have all host
 * arrays. */
typedef struct {
    const void *space;
    uintptr_t start;
    size_t room; /* bytes from `start` to the end of the buffer */
} duo_extent;

static inline bool duo_overlap(uintptr_t a, size_t a_size, uintptr_t b, size_t b_size) {
    return a < b + b_size && b < a + a_size;
}

/* Finds what is written in place, and checks that the arrays fit and do not overlap. An absent
 * array's extent is not read. */
duosort_status duo_place_arrays(duo_job *job, const duo_extent extents[DUO_ROLES]);

/* The same for host arrays, whose segment offsets it checks too. */
duosort_status duo_place_host_arrays(duo_job *job);

#endif

/* Checks the arguments of one call, and makes a job of them. Calls on buffers come here too, with a
 * cl_mem in place of each pointer. */
#ifndef DUOSORT_REQUEST_H
#define DUOSORT_REQUEST_H

#include "lib/api/api.h"

/* ---- request.c: each operation's own rules ---- */

duosort_status duo_request_sort(const duosort_plan *plan, const duosort_arrays *arrays,
                                duo_job *job);
duosort_status duo_request_top(const duosort_plan *plan, const duosort_arrays *arrays, size_t k,
                               duo_job *job);
duosort_status duo_request_bounds(const duosort_plan *plan, const duosort_bounds_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_search(const duosort_plan *plan, const duosort_search_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_job *job);
duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_job *job);

/* ---- extents.c: the rules that follow from the operation table ---- */

/* Where an array's bytes are. Sub-buffers of one buffer have the same `space`, and so have all host
 * arrays. */
typedef struct {
    const void *space;
    uintptr_t start;
    size_t room; /* bytes from `start` to the end of the buffer */
} duo_extent;

static inline bool duo_overlap(uintptr_t a, size_t a_size, uintptr_t b, size_t b_size) {
    return a < b + b_size && b < a + a_size;
}

/* Finds what is written in place, and checks that the arrays are there, fit and do not overlap. An
 * absent array's extent is not read. */
duosort_status duo_place_arrays(duo_job *job, const duo_extent extents[DUO_MAX_ARRAYS]);

/* The same for host arrays, whose segment offsets it checks too. */
duosort_status duo_place_host_arrays(duo_job *job);

#endif

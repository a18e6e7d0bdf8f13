/* Checks the arguments of one call, and makes a job of them. Calls on buffers come here too, with a
 * cl_mem in place of each pointer. */
#ifndef DUOSORT_REQUEST_H
#define DUOSORT_REQUEST_H

#include "lib/api/api.h"

/* ---- Each operation's own rules. An array's offset is in elements until it is placed. ---- */

duosort_status duo_start_request(const duosort_plan *plan, duo_operation operation, size_t count,
                                 duo_job *job);

/* `end` is one more than the largest number that an index must hold. */
duosort_status duo_check_index_size(const duo_format *format, size_t count, uint64_t end);

duosort_status duo_check_segments(const duo_job *job, size_t segment_count, const void *offsets);

/* A sort, a top-k, a selection, a partition or a merge. Only a top-k reads `k`. */
duosort_status duo_request_order(const duosort_plan *plan, duo_operation operation,
                                 const duosort_arrays *arrays, size_t k, duo_job *job);

/* A sort of one segment is a plain sort, unless a group count may add another. */
void duo_drop_sole_segment(duo_job *job);

duosort_status duo_request_unique(const duosort_plan *plan, const duosort_unique_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_reduce(const duosort_plan *plan, const duosort_reduce_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_bounds(const duosort_plan *plan, const duosort_bounds_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_search(const duosort_plan *plan, const duosort_search_arrays *arrays,
                                  duo_job *job);
duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_job *job);
duosort_status duo_request_reorder(const duosort_plan *plan, duo_operation operation,
                                   const duosort_reorder_arrays *arrays, duo_job *job);

/* ---- columns.c ---- */

/* Lists of duosort_column, or of duosort_cl_column, which begins like it. */
typedef struct {
    size_t struct_size;
    const void *later_keys;
    size_t more_value_count;
    const void *more_values;
} duo_column_lists;

/* Gives the job its columns, in the plan's memory. */
duosort_status duo_request_columns(duosort_plan *plan, duo_column_lists lists, duo_job *job);

/* ---- extents.c: the rules that follow from the operation table ---- */

/* Where an array's bytes are. Sub-buffers of one buffer have the same `space`, and so have all host
 * arrays. */
typedef struct {
    const void *space;
    uintptr_t start;
    size_t room; /* bytes from `start` to the end of the buffer */
    bool is_read_only;
    bool is_write_only;
} duo_extent;

/* Finds the extent of an array of elements of this width, and turns its offset into bytes. */
typedef duosort_status duo_locator(const duosort_plan *plan, const char *name, size_t width,
                                   duo_array *array, duo_extent *extent);

static inline bool duo_overlap(uintptr_t a, size_t a_size, uintptr_t b, size_t b_size) {
    return a < b + b_size && b < a + a_size;
}

/* Finds what is written in place, and checks that the arrays are there, fit and do not overlap. */
duosort_status duo_place_arrays(duosort_plan *plan, duo_locator *locate, duo_job *job);

/* The same for host arrays, whose segment offsets and ranks it checks too. */
duosort_status duo_place_host_arrays(duosort_plan *plan, duo_job *job);

#endif

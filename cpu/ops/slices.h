/* Orders elements by keys of any format. Consecutive parts of the keys are packed into *slices* of
 * 64 bits. The elements' indices are sorted by the first slice, and those that tie by the next. */
#ifndef DUOSORT_SLICES_H
#define DUOSORT_SLICES_H

#include "cpu/sort/reorder.h"

typedef struct {
    duo_indexing order;
    /* The order has indices already, which ascend where their keys tie. Otherwise it receives those
     * of all elements, sorted within the job's segments. */
    bool is_given;
    duo_job_runner *first_sorter; /* NULL for the CPU */
    void *context;
} duo_ordering;

duosort_status duo_order_by_slices(duo_cpu_plan *plan, const duo_job *job, duo_ordering ordering);

/* If a job sorts or merges plain integers or strings that fit one slice together, this does so with
 * its later keys. It writes them anew from the sorted slices, which saves a gather of each. */
duosort_status duo_sort_as_one_slice(duo_cpu_plan *plan, const duo_job *job, bool *is_done);

/* The bytes that it takes, beside those of a sort of pairs. */
size_t duo_slices_size(const duo_cpu_plan *plan, const duo_job *job);

#endif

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
    duo_simple_sorter *first_sorter; /* NULL for the CPU */
    void *context;
} duo_ordering;

duosort_status duo_order_by_slices(duo_cpu_plan *plan, const duo_job *job, duo_ordering ordering);

/* The bytes that it takes, beside those of a sort of pairs. */
size_t duo_slices_size(const duo_cpu_plan *plan, const duo_job *job);

#endif

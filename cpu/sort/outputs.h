/* The work that follows the sort itself: what is gathered, the inverse, padding and slabs. */
#ifndef DUOSORT_OUTPUTS_H
#define DUOSORT_OUTPUTS_H

#include "cpu/sort/reorder.h"

typedef struct {
    const duo_job *job;
    duo_indexing order; /* without indices if the sort carried none */
    bool gathers_keys;
    bool gathers_values;
    char *spare; /* of duo_spare_size bytes */
} duo_outputs;

/* Fills elements with all ones, and these keys in them with the last of their order. Where keys
 * overlap, the earlier one is written last. */
void duo_pad(char *elements, size_t count, size_t size, const key_field *keys, unsigned key_count);

size_t duo_spare_size(const duo_outputs *outputs);

void duo_write_outputs(const duo_outputs *outputs);

/* The indices that a job carries: in its permutation if it has one, or else in `room`. */
duo_indexing duo_order_of(const duo_cpu_plan *plan, const duo_job *job, char *room);

/* The bytes that `room` must have. */
size_t duo_order_size(const duo_job *job);

/* Writes all of a job's outputs from those. It takes the plan's scratch, before it writes. */
duosort_status duo_gather_outputs(duo_cpu_plan *plan, const duo_job *job, duo_indexing order);

#endif

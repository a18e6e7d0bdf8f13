/* Orders batches with the library, and knows how much memory that takes. Every failure ends the
 * program with its cause. */
#ifndef DUOSORT_SORTER_H
#define DUOSORT_SORTER_H

#include "tools/sort/batch.h"

typedef struct {
    const sort_job *job;
    duosort_plan *plan;
    size_t index_size; /* of the plan */
} sorter;

sorter open_sorter(const sort_job *job, duosort_context *context);
sorter open_merger(const sort_job *job);
void close_sorter(sorter *tool);

/* Both apply --unique and --top to each row, and so may shorten the batch. sort_batch also fills in
 * the codes and the positions. */
void sort_batch(const sorter *tool, batch *part);
void merge_batch(const sorter *tool, batch *part);

/* Whether the job's memory holds one batch of just so many records, and the scratch to sort it. */
bool fits_at_once(const sorter *tool, uint64_t count);

/* The most records in each of so many batches, such that the memory also holds the scratch for one,
 * however full. It is less than 2^32. */
size_t batch_capacity(const sorter *tool, unsigned batches);

#endif

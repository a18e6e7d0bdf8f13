/* A batch is the part of the records that is in memory: whole rows, or a piece of one. */
#ifndef DUOSORT_BATCH_H
#define DUOSORT_BATCH_H

#include "tools/sort/job.h"

typedef struct {
    const sort_job *job;
    char *columns[COLUMNS];
    size_t capacity;
    size_t count;
    uint64_t first_position; /* of the first record in its row of IN */
    /* Where each sorted segment begins, and the last one ends, if the batch is to be merged. */
    uint32_t *segment_offsets;
    size_t segment_count;
} batch;

batch make_batch(const sort_job *job, size_t capacity);
void grow_batch(batch *part, size_t capacity);
void free_batch(batch *part);

static inline char *element_at(const batch *part, column which, size_t index) {
    return part->columns[which] + index * part->job->widths[which];
}

/* The column that the library compares. */
static inline column key_column_of(const sort_job *job) {
    return job->widths[CODES] ? CODES : RECORDS;
}

/* Copies every column. The two ranges may overlap. */
void move_elements(batch *to, size_t to_index, const batch *from, size_t from_index, size_t count);

/* Fills in the codes of these records, if the job has codes. */
void encode_elements(batch *part, size_t index, size_t count);

/* Something that takes sorted batches, in order. */
typedef struct {
    void (*put)(void *state, const batch *part);
    void *state;
} batch_sink;

typedef struct {
    void (*fill)(void *state, batch *part); /* leaves it empty when there is no more */
    void (*order)(void *state, batch *part);
    void *state;
    batch_sink sink;
} pipeline;

/* Fills, orders and puts batches until there are no more. While one is ordered on this thread,
 * another thread puts the one before and fills the next, so that the disk works meanwhile. */
void run_pipeline(const pipeline *steps, const sort_job *job, size_t capacity);

#endif

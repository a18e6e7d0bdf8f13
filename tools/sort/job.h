/* What every step of one sort has to know. */
#ifndef DUOSORT_SORT_JOB_H
#define DUOSORT_SORT_JOB_H

#include "tools/sort/contents.h"

/* The arrays that go with a list of records. The first two are also those of the outputs, and are
 * the only ones that go to disk. */
typedef enum { RECORDS, POSITIONS, CODES, COLUMNS } column;
enum { STORED_COLUMNS = CODES };

/* For --verbose. */
typedef struct {
    double seconds;  /* of the sorts */
    char place[400]; /* where the last one ran, and why */
    uint64_t runs;
    unsigned merge_passes; /* the most that a row needed */
} sort_report;

typedef struct {
    const sort_options *options;
    const contents *contents;
    size_t widths[COLUMNS];  /* of an element in each column; 0 for one that is not in use */
    size_t bound;            /* --memory, or its default */
    size_t memory;           /* the part of that for batches and the library's scratch */
    size_t transposed_count; /* the rest lets each transposer hold so many elements */
    const char *temp_folder;
    duosort_context *whole_context; /* for an input that is sorted at once */
    duosort_context *part_context;  /* for one that is sorted in parts */
    duosort_context *cpu_context;
    sort_report *report;
} sort_job;

static inline size_t stored_width(const sort_job *job) {
    return job->widths[RECORDS] + job->widths[POSITIONS];
}

/* How many elements to move at a time between a file and a transposer. More than the L2 cache holds
 * would gain nothing. */
static inline size_t transfer_count(const sort_job *job, column which) {
    return greater(lesser(job->memory, 1 << 20) / job->widths[which], 1);
}

#endif

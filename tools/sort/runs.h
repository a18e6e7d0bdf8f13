/* A run is a sorted piece of a row, on disk. Every failure ends the program with its cause. */
#ifndef DUOSORT_RUNS_H
#define DUOSORT_RUNS_H

#include "tools/files/spill.h"
#include "tools/sort/batch.h"

/* The runs lie one after the other, in the order of the input, so their number is not bound by that
 * of the open files. */
typedef struct {
    spill columns[STORED_COLUMNS];
    uint64_t *ends; /* of each run, in records */
    size_t count;
} run_list;

run_list no_runs(const sort_job *job);
void discard_runs(run_list *runs);

/* A sink that makes a run of each batch. */
batch_sink new_runs(run_list *runs);

/* A sink that adds to one run, until end_run. */
batch_sink open_run(run_list *runs);
void end_run(run_list *runs, const sort_job *job);

static inline uint64_t run_start(const run_list *runs, size_t run) {
    return run > 0 ? runs->ends[run - 1] : 0;
}

/* Reads the records from `first` on into a batch at `index`, and gives them their codes. */
void read_runs(const run_list *runs, uint64_t first, size_t count, batch *part, size_t index);

#endif

/* Merges runs within the job's memory. Every failure ends the program with its cause. */
#ifndef DUOSORT_MERGE_H
#define DUOSORT_MERGE_H

#include "tools/sort/runs.h"

/* Gives `sink` what one sort of all the runs would, and discards them. `later_work` is what follows
 * the merge, for progress_expect. */
void merge_runs(const sort_job *job, run_list *runs, batch_sink sink, double later_work);

#endif

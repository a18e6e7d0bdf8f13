/* The files of one sort. Every failure ends the program with its cause. */
#ifndef DUOSORT_ENDPOINTS_H
#define DUOSORT_ENDPOINTS_H

#include "tools/files/output.h"
#include "tools/sort/options.h"

typedef struct {
    endpoint input;
    endpoint outputs[MAX_OUTPUTS]; /* OUT, and then the permutation */
    size_t output_count;
} sort_endpoints;

/* Refuses those of which one would spoil another. */
sort_endpoints checked_endpoints(const sort_options *chosen);

/* Not the system's temporary folder, which may be memory. The result may lie in `room`. */
const char *choose_temp_folder(const sort_options *chosen, const sort_endpoints *ends,
                               char room[PATH_MAX]);

/* For an output that is written raw. It is silent if standard error is an output too. */
void warn_if_named_npy(const sort_endpoints *ends, size_t which, const char *advice);

#endif

/* Chooses how the records get from the source to the result: at once, in batches of whole rows, or
 * through runs. Every failure ends the program with its cause. */
#ifndef DUOSORT_PASSES_H
#define DUOSORT_PASSES_H

#include "tools/sort/result.h"
#include "tools/sort/source.h"

/* Also finishes the result. */
void sort_source(const sort_job *job, source *from, result *to);

#endif

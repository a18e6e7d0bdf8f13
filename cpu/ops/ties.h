/* The runs of elements that still tie, in a sort that goes through the parts of its keys. */
#ifndef DUOSORT_TIES_H
#define DUOSORT_TIES_H

#include "cpu/ops/column.h"

/* Offsets that cut the whole array into segments. */
typedef struct {
    char *offsets; /* NULL for a single segment */
    size_t segment_count;
    bool skips_even_segments; /* which lie between the runs */
    size_t count;
    size_t index_size;
} duo_ties;

/* The job's own segments, in which everything ties at first. */
duo_ties duo_initial_ties(const duo_job *job, size_t count);

/* Does elements that lie in one run. `continues` says that the run starts before them. */
typedef void duo_run_visitor(void *context, size_t begin, size_t end, bool continues);

/* Visits the parts of the runs that lie from `begin` to `end`. */
void duo_visit_ties(const duo_ties *ties, size_t begin, size_t end, duo_run_visitor *visit,
                    void *context);

/* The bytes of the room that the next function needs. Little of it is touched unless many tie. */
size_t duo_ties_size(size_t count, size_t index_size, unsigned threads);

/* The runs, within those of `ties`, of neighbours that also tie in `keys`. */
duo_ties duo_narrow_ties(const duo_cpu_plan *plan, const duo_ties *ties, const duo_job *keys,
                         char *room);

static inline bool duo_any_ties(const duo_ties *ties) { return ties->segment_count > 1; }

/* Sorts each run of a job that works in place. */
duosort_status duo_sort_ties(duo_cpu_plan *plan, const duo_ties *ties, duo_job job);

#endif

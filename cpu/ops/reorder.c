/* Gather, scatter and invert, on the loops that the sort uses for its own outputs. */
#include "cpu/sort/reorder.h"

#include "cpu/ops/operations.h"

static duo_indexing indexing_of(const duo_job *job, unsigned threads) {
    return (duo_indexing){job->arrays[DUO_INDICES].memory,
                          job->format->index_size,
                          job->format->index_base,
                          job->count,
                          job->range,
                          threads};
}

duosort_status duo_cpu_gather_elements(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)plan;
    const duo_indexing by = indexing_of(job, threads);
    duo_gather_by(&by, job->arrays[DUO_OUTPUT].memory, job->arrays[DUO_INPUT].memory,
                  job->element_size);
    return DUOSORT_OK;
}

duosort_status duo_cpu_scatter_elements(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)plan;
    const duo_indexing by = indexing_of(job, threads);
    duo_scatter_by(&by, job->arrays[DUO_OUTPUT].memory, job->arrays[DUO_INPUT].memory,
                   job->element_size);
    return DUOSORT_OK;
}

duosort_status duo_cpu_invert_indices(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)plan;
    const duo_indexing by = indexing_of(job, threads);
    duo_invert_by(&by, job->arrays[DUO_OUTPUT].memory, false);
    return DUOSORT_OK;
}

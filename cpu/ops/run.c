/* The CPU backend's entry point. */
#include "cpu/ops/operations.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/reorder.h"

static void reorder(const duo_job *job, unsigned threads) {
    const duo_indexing by = {job->arrays[DUO_INDICES].memory,
                             job->format->index_size,
                             job->format->index_base,
                             job->count,
                             job->range,
                             threads};
    char *output = job->arrays[DUO_OUTPUT].memory;
    if (job->operation == DUO_OP_GATHER) {
        duo_gather_by(&by, output, job->arrays[DUO_INPUT].memory, job->element_size);
    } else if (job->operation == DUO_OP_SCATTER) {
        duo_scatter_by(&by, output, job->arrays[DUO_INPUT].memory, job->element_size);
    } else {
        duo_invert_by(&by, output, false);
    }
}

duosort_status duo_cpu_run(duo_cpu_plan *plan, const duo_job *job, unsigned *threads) {
    enum { LEAST_SEARCHES = 2048 };
    *threads = job->operation == DUO_OP_BOUNDS || job->operation == DUO_OP_SEARCH
                   ? duo_threads_within(plan->threads, job->entries, LEAST_SEARCHES)
                   : duo_threads_for(job->count, plan->threads);
    switch (job->operation) {
    case DUO_OP_SORT:
        return duo_cpu_sort(plan, job, *threads);
    case DUO_OP_TOP:
        return duo_cpu_top(plan, job, *threads);
    case DUO_OP_BOUNDS:
        duo_cpu_bounds(job, *threads);
        break;
    case DUO_OP_SEARCH:
        duo_cpu_search(job, *threads);
        break;
    case DUO_OP_SCAN:
        duo_cpu_scan(job, *threads);
        break;
    default:
        reorder(job, *threads);
    }
    return DUOSORT_OK;
}

bool duo_cpu_sort_few(const duo_cpu_plan *plan, const duo_format *format,
                      const duosort_arrays *arrays) {
    uint32_t spots[DUO_MOST_FEW];
    const size_t count = arrays->count;
    const duo_few few = {count, arrays->keys, arrays->keys,
                         arrays->values ? spots : arrays->permutation};
    if (format->value_size > sizeof(uint64_t) ||
        !duo_leaves_for(plan->isa, format->key_size)->sort_few(format, &few)) {
        return false;
    }
    if (arrays->values) {
        char values[DUO_MOST_FEW * sizeof(uint64_t)];
        memcpy(values, arrays->values, count * format->value_size);
        duo_gather(arrays->values, values, format->value_size, spots, UINT32_MAX, count);
    }
    return true;
}

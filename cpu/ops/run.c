/* The CPU backend's entry points. */
#include "cpu/ops/operations.h"
#include "cpu/ops/slices.h"
#include "cpu/sort/msd.h"

static duosort_status run_operation(void *context, const duo_job *job) {
    duo_cpu_plan *plan = context;
#define FUNCTION(id, name) duo_cpu_##name,
    static duo_cpu_operation *const functions[DUO_OPERATIONS] = {DUO_FOR_EACH_OPERATION(FUNCTION)};
    return functions[job->operation](plan, job, duo_threads_for(job->count, plan->threads));
}

duosort_status duo_cpu_run(duo_cpu_plan *plan, const duo_job *job) {
    bool is_done = false;
    double seconds;
    DUO_TRY(job->format->is_simple ? DUOSORT_OK : duo_sort_as_one_slice(plan, job, &is_done));
    return is_done ? DUOSORT_OK
                   : duo_cpu_run_with_columns(plan, job, run_operation, plan, &seconds);
}

bool duo_cpu_sort_few(const duo_cpu_plan *plan, const duo_format *format,
                      const duosort_arrays *arrays) {
    uint32_t sources[DUO_MOST_FEW];
    const size_t count = arrays->count;
    const duo_few few = {count, arrays->keys, arrays->keys,
                         arrays->values ? sources : arrays->permutation};
    if (format->value_size > sizeof(uint64_t) ||
        !duo_leaves_for(plan->isa, format->key_size)->sort_few(format, &few)) {
        return false;
    }
    if (arrays->values) {
        char values[DUO_MOST_FEW * sizeof(uint64_t)];
        memcpy(values, arrays->values, count * format->value_size);
        duo_gather(arrays->values, values, format->value_size, sources, UINT32_MAX, count);
    }
    return true;
}

/* The operations of duosort.h, on host arrays. */
#include "lib/api/request.h"

static duosort_status run(duosort_plan *plan, duo_job *job) {
    DUO_ENTER_LIBRARY();
    DUO_TRY(duo_place_host_arrays(plan, job));
    return duo_dispatch(plan, job);
}

static duosort_status run_with_later_keys(duosort_plan *plan, const duosort_column *later_keys,
                                          duo_job *job) {
    DUO_TRY(duo_request_columns(plan, (duo_column_lists){sizeof *later_keys, later_keys, 0, NULL},
                                job));
    return run(plan, job);
}

static duosort_status put_in_order(duosort_plan *plan, duo_operation operation,
                                   const duosort_arrays *arrays, size_t k) {
    duosort_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_order(plan, operation, &asked, k, &job));
    duo_drop_sole_segment(&job);
    const duo_column_lists lists = {sizeof(duosort_column), asked.later_keys,
                                    asked.more_value_count, asked.more_values};
    DUO_TRY(duo_request_columns(plan, lists, &job));
    return run(plan, &job);
}

/* Whether a call is valid, and of the kind that duo_cpu_sort_few takes. It repeats the general
 * checks for that one kind, because they take as long as sorting a hundred keys. */
static bool is_plain_sort(const duosort_plan *plan, const duosort_arrays *arrays) {
    const duo_format *format = &plan->format;
    const size_t count = arrays->count;
    const uintptr_t others = (uintptr_t)arrays->keys_out | (uintptr_t)arrays->values_out |
                             (uintptr_t)arrays->inverse | (uintptr_t)arrays->segment_offsets |
                             (uintptr_t)arrays->later_keys | (uintptr_t)arrays->ranks |
                             (uintptr_t)arrays->more_values | arrays->segment_count |
                             arrays->padded_count | arrays->more_value_count | arrays->rank_count;
    if (others != 0 || !arrays->keys || !format->is_simple ||
        format->record_size != format->key_size || format->keep_keys || format->in_slabs ||
        count - 1 > plan->most.count - 1 || plan->context->backend == DUOSORT_BACKEND_OPENCL) {
        return false;
    }
    const uintptr_t keys = (uintptr_t)arrays->keys;
    const size_t key_bytes = count * format->key_size;
    if (format->value_size > 0) {
        return arrays->values && !arrays->permutation &&
               !duo_overlap(keys, key_bytes, (uintptr_t)arrays->values, count * format->value_size);
    }
    return !arrays->values &&
           (!arrays->permutation ||
            (format->index_size == 4 && format->index_base == 0 &&
             !duo_overlap(keys, key_bytes, (uintptr_t)arrays->permutation, count * 4)));
}

duosort_status duosort_sort(duosort_plan *plan, const duosort_arrays *arrays) {
    duosort_arrays adapted;
    if (!arrays || arrays->struct_size != sizeof *arrays) {
        DUO_TRY(duo_adapt_struct("arrays", arrays, &adapted, sizeof adapted));
        adapted.struct_size = sizeof adapted;
        arrays = &adapted;
    }
    if (plan && is_plain_sort(plan, arrays) &&
        duo_cpu_sort_few(&plan->cpu, &plan->format, arrays)) {
        static const duosort_run few = {0, DUOSORT_BACKEND_CPU, 1, "", "the keys are few", 1, 0};
        duo_record_run(&few);
        return DUOSORT_OK;
    }
    return put_in_order(plan, DUO_OP_SORT, arrays, 0);
}

duosort_status duosort_top(duosort_plan *plan, const duosort_arrays *arrays, size_t k) {
    return put_in_order(plan, DUO_OP_TOP, arrays, k);
}

duosort_status duosort_select(duosort_plan *plan, const duosort_arrays *arrays) {
    return put_in_order(plan, DUO_OP_SELECT, arrays, 0);
}

duosort_status duosort_partition(duosort_plan *plan, const duosort_arrays *arrays) {
    return put_in_order(plan, DUO_OP_PARTITION, arrays, 0);
}

duosort_status duosort_merge(duosort_plan *plan, const duosort_arrays *arrays) {
    return put_in_order(plan, DUO_OP_MERGE, arrays, 0);
}

duosort_status duosort_unique(duosort_plan *plan, const duosort_unique_arrays *arrays) {
    duosort_unique_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_unique(plan, &asked, &job));
    return run_with_later_keys(plan, asked.later_keys, &job);
}

duosort_status duosort_reduce(duosort_plan *plan, const duosort_reduce_arrays *arrays) {
    duosort_reduce_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_reduce(plan, &asked, &job));
    return run_with_later_keys(plan, asked.later_keys, &job);
}

duosort_status duosort_bounds(duosort_plan *plan, const duosort_bounds_arrays *arrays) {
    duosort_bounds_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_bounds(plan, &asked, &job));
    return run(plan, &job);
}

duosort_status duosort_search(duosort_plan *plan, const duosort_search_arrays *arrays) {
    duosort_search_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_search(plan, &asked, &job));
    return run(plan, &job);
}

duosort_status duosort_scan(duosort_plan *plan, const duosort_scan_arrays *arrays) {
    duosort_scan_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_scan(plan, &asked, &job));
    return run(plan, &job);
}

static duosort_status reorder(duosort_plan *plan, duo_operation operation,
                              const duosort_reorder_arrays *arrays) {
    duosort_reorder_arrays asked;
    duo_job job;
    DUO_TRY(duo_read_struct("arrays", arrays, &asked, sizeof asked));
    DUO_TRY(duo_request_reorder(plan, operation, &asked, &job));
    return run(plan, &job);
}

duosort_status duosort_gather(duosort_plan *plan, const duosort_reorder_arrays *arrays) {
    return reorder(plan, DUO_OP_GATHER, arrays);
}

duosort_status duosort_scatter(duosort_plan *plan, const duosort_reorder_arrays *arrays) {
    return reorder(plan, DUO_OP_SCATTER, arrays);
}

duosort_status duosort_invert(duosort_plan *plan, const duosort_reorder_arrays *arrays) {
    return reorder(plan, DUO_OP_INVERT, arrays);
}

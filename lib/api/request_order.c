/* The checks of the operations that take duosort_arrays: they put elements in order. */
#include "lib/api/request.h"

static const char *const nouns[] = {[DUO_OP_SORT] = "a sort",
                                    [DUO_OP_TOP] = "a top-k",
                                    [DUO_OP_SELECT] = "a selection",
                                    [DUO_OP_PARTITION] = "a partition",
                                    [DUO_OP_MERGE] = "a merge"};

static duosort_status check_sort_count(const duosort_plan *plan, const duosort_arrays *arrays) {
    const duo_format *format = &plan->format;
    const size_t count = arrays->count;
    if (plan->most.count != 0 && count > plan->most.count) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "count is %zu, past the plan's max_count of %zu",
                        count, plan->most.count);
    }
    DUO_TRY(duo_check_count("count", count, format->record_size + format->value_size));
    const bool indexed = arrays->permutation || arrays->inverse;
    return duo_check_index_size(format, count, indexed ? (uint64_t)count + format->index_base : 0);
}

static duosort_status check_padding(const duo_format *format, size_t padded_count, size_t kept) {
    const size_t padded = duo_round_up(kept, SLAB_KEYS);
    if (padded_count != padded && format->in_slabs) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "padded_count is %zu; the slab layout needs it to be %zu for %zu keys",
                        padded_count, padded, kept);
    }
    if (padded_count != padded && padded_count != 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "padded_count is %zu; it must be 0, or %zu for %zu keys", padded_count,
                        padded, kept);
    }
    return DUOSORT_OK;
}

static duosort_status check_outputs(const duo_format *format, const duosort_arrays *arrays,
                                    size_t kept) {
    if (format->value_size == 0 && (arrays->values || arrays->values_out)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "values are given, but the plan's value_size is 0");
    }
    if (format->keep_keys && arrays->keys_out) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "keys_out is given, but the plan has DUOSORT_KEEP_KEYS");
    }
    if (format->keep_keys && kept > 0 && format->value_size == 0 && !arrays->permutation &&
        !arrays->inverse && arrays->more_value_count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan has DUOSORT_KEEP_KEYS, and there is no other output to write");
    }
    return DUOSORT_OK;
}

/* Refuses what the operation's entry has no role for. */
static duosort_status check_unused(duo_operation operation, const duosort_arrays *arrays) {
    const duo_array_rule *rules = duo_operations[operation].arrays;
    const char *unused =
        arrays->inverse && !rules[DUO_INVERSE].name ? "inverse"
        : (arrays->segment_count || arrays->segment_offsets) && !rules[DUO_OFFSETS].name
            ? "segments"
        : (arrays->rank_count || arrays->ranks) && !rules[DUO_RANKS].name ? "ranks"
                                                                          : NULL;
    return unused ? DUO_FAIL(DUOSORT_ERROR_INVALID, "%s takes no %s", nouns[operation], unused)
                  : DUOSORT_OK;
}

static duosort_status check_ranks(const duo_job *job, size_t rank_count) {
    if (rank_count > 0 && job->count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "rank_count is %zu, but there are no keys",
                        rank_count);
    }
    return duo_check_index_size(job->format, job->count, rank_count > 0 ? job->count : 0);
}

static duosort_status count_kept(const duosort_arrays *arrays, size_t k, duo_job *job) {
    const size_t width = job->format->record_size + job->format->value_size;
    if (job->operation == DUO_OP_TOP && arrays->segment_count > 0) {
        const bool overflows = __builtin_mul_overflow(k, arrays->segment_count, &job->kept);
        return duo_check_count("k times segment_count", overflows ? SIZE_MAX : job->kept, width);
    }
    job->kept = job->operation == DUO_OP_TOP      ? duo_min(k, job->count)
                : job->operation == DUO_OP_SELECT ? arrays->rank_count
                                                  : job->count;
    return arrays->rank_count > 0 ? duo_check_count("rank_count", arrays->rank_count, width)
                                  : DUOSORT_OK;
}

static duosort_status check_required_outputs(const duo_job *job) {
    for (duo_role role = DUO_KEYS_OUT; role <= DUO_VALUES_OUT; role += 2) {
        if (job->rules[role]->usage == DUO_REQUIRED_OUTPUT && job->sizes[role] > 0 &&
            !job->arrays[role].memory) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but %s never works in place",
                            job->rules[role]->name, nouns[job->operation]);
        }
    }
    return DUOSORT_OK;
}

duosort_status duo_request_order(const duosort_plan *plan, duo_operation operation,
                                 const duosort_arrays *arrays, size_t k, duo_job *job) {
    DUO_TRY(duo_start_request(plan, operation, arrays->count, job));
    DUO_TRY(check_unused(operation, arrays));
    DUO_TRY(check_sort_count(plan, arrays));
    DUO_TRY(duo_check_segments(job, arrays->segment_count, arrays->segment_offsets));
    DUO_TRY(check_ranks(job, arrays->rank_count));
    DUO_TRY(count_kept(arrays, k, job));
    DUO_TRY(check_padding(&plan->format, arrays->padded_count, job->kept));
    DUO_TRY(check_outputs(&plan->format, arrays, job->kept));
    job->output_count = duo_max(job->kept, arrays->padded_count);
    job->segment_count = arrays->segment_count;
    job->entries = arrays->rank_count;
    duo_add_table_arrays(
        job, (const void *[DUO_ROLES]){arrays->keys, arrays->keys_out, arrays->values,
                                       arrays->values_out, arrays->permutation, arrays->inverse,
                                       arrays->segment_offsets, [DUO_RANKS] = arrays->ranks});
    return check_required_outputs(job);
}

void duo_drop_sole_segment(duo_job *job) {
    if (job->operation == DUO_OP_SORT && job->segment_count == 1 &&
        !job->arrays[DUO_GROUP_COUNT].memory) {
        job->segment_count = 0;
    }
}

/* The checks of groups, reductions and scans. */
#include "lib/api/request.h"

static duosort_status count_groups(size_t max_groups, duo_job *job) {
    const duo_format *format = job->format;
    job->entries = max_groups > 0 ? duo_min(max_groups, job->count) : job->count;
    DUO_TRY(duo_check_count("count", job->count, format->record_size));
    return duo_check_index_size(format, job->count, (uint64_t)job->count + 1);
}

duosort_status duo_request_unique(const duosort_plan *plan, const duosort_unique_arrays *arrays,
                                  duo_job *job) {
    DUO_TRY(duo_start_request(plan, DUO_OP_UNIQUE, arrays->count, job));
    DUO_TRY(count_groups(arrays->max_groups, job));
    duo_add_table_arrays(job, (const void *[DUO_ROLES]){
                                  arrays->keys, arrays->keys_out, [DUO_GROUPS] = arrays->groups,
                                  arrays->counts, arrays->offsets, arrays->group_count});
    return DUOSORT_OK;
}

static duosort_status check_numbers(key_type_facts type, unsigned components, duo_job *job) {
    enum { MAX_COMPONENTS = 4 };
    if (type.size != sizeof(uint32_t) && type.size != sizeof(uint64_t)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "element_type is none of U32, I32, U64, I64, F32 and F64");
    }
    if (components > MAX_COMPONENTS) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "components is %u; the limit is %d", components,
                        MAX_COMPONENTS);
    }
    job->numbers = (duo_numbers){type.kind, type.size, components ? components : 1};
    job->element_size = (size_t)type.size * job->numbers.components;
    return duo_check_count("count", job->count, job->element_size);
}

static duosort_status request_by_key(const duosort_reduce_arrays *arrays, duo_job *job) {
    if (arrays->segment_count > 0 || arrays->segment_offsets) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s",
                        arrays->keys || arrays->keys_out
                            ? "a reduction takes keys or segments, but not both"
                            : "a reduction by segment takes group_count only on buffers; pass the "
                              "number as segment_count");
    }
    DUO_TRY(count_groups(arrays->max_groups, job));
    duo_add_table_arrays(
        job, (const void *[DUO_ROLES]){arrays->keys, arrays->keys_out, arrays->input,
                                       arrays->output, [DUO_GROUP_COUNT] = arrays->group_count});
    return DUOSORT_OK;
}

static duosort_status request_by_segment(const duosort_reduce_arrays *arrays, duo_job *job) {
    if (arrays->max_groups > 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "max_groups is given, but keys is NULL");
    }
    DUO_TRY(duo_check_segments(job, arrays->segment_count, arrays->segment_offsets));
    DUO_TRY(duo_check_count("segment_count", arrays->segment_count, job->element_size));
    job->segment_count = arrays->segment_count;
    job->entries =
        arrays->segment_offsets ? arrays->segment_count : duo_max(arrays->segment_count, 1);
    duo_add_table_arrays(
        job,
        (const void *[DUO_ROLES]){
            [DUO_VALUES] = arrays->input, arrays->output, [DUO_OFFSETS] = arrays->segment_offsets});
    return DUOSORT_OK;
}

duosort_status duo_request_reduce(const duosort_plan *plan, const duosort_reduce_arrays *arrays,
                                  duo_job *job) {
    /* With no elements, `keys` may be NULL. */
    const bool by_key = arrays->keys || arrays->keys_out || arrays->group_count;
    DUO_TRY(
        duo_start_request(plan, by_key ? DUO_OP_REDUCE_BY_KEY : DUO_OP_REDUCE, arrays->count, job));
    if (arrays->element_type == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "element_type is not set, and has no default");
    }
    DUO_TRY(duo_check_choice("element_type", arrays->element_type, DUOSORT_BYTES));
    DUO_TRY(duo_check_choice("reduction", arrays->reduction, DUOSORT_MAX));
    DUO_TRY(check_numbers(facts_of_key_type(arrays->element_type), arrays->components, job));
    job->reduction = arrays->reduction;
    return by_key ? request_by_key(arrays, job) : request_by_segment(arrays, job);
}

duosort_status duo_request_scan(const duosort_plan *plan, const duosort_scan_arrays *arrays,
                                duo_job *job) {
    DUO_TRY(duo_start_request(plan, DUO_OP_SCAN, arrays->count, job));
    DUO_TRY(duo_check_word_size("element_size", arrays->element_size));
    DUO_TRY(duo_check_choice("kind", arrays->kind, DUOSORT_INCLUSIVE));
    DUO_TRY(duo_check_choice("element_type", arrays->element_type, DUOSORT_BYTES));
    const bool wide_by_size = arrays->element_type == 0 && arrays->element_size == sizeof(uint64_t);
    const key_type_facts type =
        facts_of_key_type(wide_by_size ? DUOSORT_U64 : arrays->element_type);
    DUO_TRY(check_numbers(type, arrays->components, job));
    if (arrays->element_size != 0 && arrays->element_size != type.size) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "element_size is %zu, but element_type has %u bytes",
                        arrays->element_size, type.size);
    }
    job->inclusive = arrays->kind == DUOSORT_INCLUSIVE;
    duo_add_table_arrays(
        job, (const void *[DUO_ROLES]){arrays->input, arrays->output, [DUO_TOTAL] = arrays->total});
    return DUOSORT_OK;
}

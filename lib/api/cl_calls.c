/* The entry points of duosort_cl.h. */
#include "lib/api/request.h"
#include "lib/core/backend_cl.h"

duosort_status duosort_cl_context_create(cl_context cl, cl_device_id device,
                                         const duosort_config *config, duosort_context **context) {
    DUO_ENTER_LIBRARY();
    DUO_TRY(duo_context_new(config, context));
    const duosort_status status =
        cl && device
            ? duo_device_adopt(cl, device, &(*context)->settings, &(*context)->devices[0])
            : DUO_FAIL(DUOSORT_ERROR_INVALID, "the %s is NULL", cl ? "device" : "cl_context");
    if (status != DUOSORT_OK) {
        duosort_context_destroy(*context);
        *context = NULL;
        return status;
    }
    (*context)->device_count = 1;
    (*context)->callers_device = true;
    return DUOSORT_OK;
}

duosort_status duosort_cl_scratch_size(duosort_context *context, const duosort_desc *desc,
                                       size_t *bytes) {
    DUO_ENTER_LIBRARY();
    if (!context || !bytes) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", context ? "bytes" : "context");
    }
    if (context->device_count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "the context is not bound to an OpenCL device");
    }
    duo_format format;
    duo_workload most;
    DUO_TRY(duo_resolve_desc(desc, &format, &most));
    DUO_TRY(duo_check_count("desc.max_count", most.count, format.record_size + format.value_size));
    return duo_device_scratch_size(context->devices[0], &format, most, bytes);
}

/* ---- What the operations share ---- */

static duosort_status locate(const duosort_plan *plan, const char *name, size_t width,
                             duo_array *array, duo_extent *extent) {
    duo_buffer_facts facts;
    DUO_TRY(duo_inspect_buffer(plan->context->devices[0], name, array->memory, &facts));
    if (array->offset > facts.size / width) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s_offset is %zu, past the buffer's %zu elements",
                        name, array->offset, facts.size / width);
    }
    array->offset *= width;
    *extent = (duo_extent){facts.root, facts.origin + array->offset, facts.size - array->offset,
                           facts.flags & CL_MEM_READ_ONLY, facts.flags & CL_MEM_WRITE_ONLY};
    return DUOSORT_OK;
}

/* Checks all but the queues. `offsets` has one, in elements, for each role. */
static duosort_status place_buffers(duosort_plan *plan, duo_job *job, const size_t *offsets,
                                    duo_submission *how) {
    if (!plan->context->callers_device) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan's context was not made by duosort_cl_context_create");
    }
    if (how->wait_count > 0 && !how->wait_list) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "wait_list is NULL, but wait_count is %u",
                        how->wait_count);
    }
    how->wait_list = how->wait_count > 0 ? how->wait_list : NULL;

    for (duo_role role = 0; role < DUO_ROLES; role++) {
        job->arrays[role].offset = job->arrays[role].memory ? offsets[role] : 0;
    }
    return duo_place_arrays(plan, locate, job);
}

static void record(const duosort_plan *plan, size_t pieces) {
    duo_record_run(
        &(duosort_run){.backend = DUOSORT_BACKEND_OPENCL,
                       .device = duo_keep_device(duo_device_name(plan->context->devices[0])),
                       .reason = "the data is in the caller's buffers",
                       .pieces = pieces});
}

static duosort_status enqueue(duosort_plan *plan, duo_job *job, const size_t *offsets,
                              duo_submission how) {
    DUO_ENTER_LIBRARY();
    DUO_TRY(place_buffers(plan, job, offsets, &how));
    DUO_TRY(duo_device_enqueue(plan->devices[0], job, &how));
    record(plan, 1);
    return DUOSORT_OK;
}

/* ---- The operations ---- */

static duosort_status add_group_count(cl_mem group_count, duo_job *job) {
    if (group_count && !job->arrays[DUO_OFFSETS].memory) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "group_count is given, but there are no segments");
    }
    duo_give_array(job, DUO_GROUP_COUNT, group_count);
    return DUOSORT_OK;
}

static duo_column_lists later_keys_only(const duosort_cl_column *later_keys) {
    return (duo_column_lists){sizeof *later_keys, later_keys, 0, NULL};
}

static duosort_status request_order(duosort_plan *plan, duo_operation operation,
                                    const duosort_cl_buffers *buffers, size_t k, duo_job *job,
                                    size_t offsets[DUO_ROLES]) {
    duosort_cl_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_arrays arrays = {0,
                                   b.count,
                                   b.padded_count,
                                   b.keys,
                                   b.keys_out,
                                   b.values,
                                   b.values_out,
                                   b.permutation,
                                   b.inverse,
                                   b.segment_count,
                                   b.segment_offsets,
                                   NULL,
                                   b.more_value_count,
                                   NULL,
                                   b.rank_count,
                                   b.ranks};
    memcpy(offsets,
           (size_t[DUO_ROLES]){b.keys_offset, b.keys_out_offset, b.values_offset,
                               b.values_out_offset, b.permutation_offset, b.inverse_offset,
                               b.segment_offsets_offset, b.group_count_offset, b.ranks_offset},
           DUO_ROLES * sizeof *offsets);
    DUO_TRY(duo_request_order(plan, operation, &arrays, k, job));
    DUO_TRY(add_group_count(b.group_count, job));
    duo_drop_sole_segment(job);
    const duo_column_lists lists = {sizeof(duosort_cl_column), b.later_keys, b.more_value_count,
                                    b.more_values};
    return duo_request_columns(plan, lists, job);
}

static duosort_status put_in_order(duosort_plan *plan, duo_operation operation,
                                   const duosort_cl_buffers *buffers, size_t k,
                                   duo_submission how) {
    duo_job job;
    size_t offsets[DUO_ROLES];
    DUO_TRY(request_order(plan, operation, buffers, k, &job, offsets));
    return enqueue(plan, &job, offsets, how);
}

duosort_status duosort_cl_sort(duosort_plan *plan, cl_command_queue queue,
                               const duosort_cl_buffers *buffers, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    return put_in_order(plan, DUO_OP_SORT, buffers, 0,
                        (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_top(duosort_plan *plan, cl_command_queue queue,
                              const duosort_cl_buffers *buffers, size_t k, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event) {
    return put_in_order(plan, DUO_OP_TOP, buffers, k,
                        (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_select(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    return put_in_order(plan, DUO_OP_SELECT, buffers, 0,
                        (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_partition(duosort_plan *plan, cl_command_queue queue,
                                    const duosort_cl_buffers *buffers, cl_uint wait_count,
                                    const cl_event *wait_list, cl_event *event) {
    return put_in_order(plan, DUO_OP_PARTITION, buffers, 0,
                        (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_merge(duosort_plan *plan, cl_command_queue queue,
                                const duosort_cl_buffers *buffers, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event) {
    return put_in_order(plan, DUO_OP_MERGE, buffers, 0,
                        (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_sort_split(duosort_plan *plan, cl_uint queue_count,
                                     const cl_command_queue *queues,
                                     const duosort_cl_buffers *buffers, cl_uint wait_count,
                                     const cl_event *wait_list, cl_event *events) {
    DUO_ENTER_LIBRARY();
    if (!queues) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "queues is NULL");
    }
    if (queue_count == 0 || queue_count > DUO_MAX_DEVICES) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "queue_count is %u, not from 1 to %d", queue_count,
                        DUO_MAX_DEVICES);
    }
    duo_job job;
    size_t offsets[DUO_ROLES];
    duo_submission how = {NULL, wait_count, wait_list, events};
    size_t pieces;
    DUO_TRY(request_order(plan, DUO_OP_SORT, buffers, 0, &job, offsets));
    DUO_TRY(place_buffers(plan, &job, offsets, &how));
    DUO_TRY(duo_device_enqueue_split(plan->devices[0], &job, queues, queue_count, &how, &pieces));
    record(plan, pieces);
    return DUOSORT_OK;
}

duosort_status duosort_cl_unique(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_unique_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    duosort_cl_unique_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_unique_arrays arrays = {0,    b.count,   b.max_groups, b.keys,   b.keys_out,
                                          NULL, b.offsets, b.counts,     b.groups, b.group_count};
    const size_t offsets[DUO_ROLES] = {
        b.keys_offset,   b.keys_out_offset, [DUO_GROUPS] = b.groups_offset,
        b.counts_offset, b.offsets_offset,  b.group_count_offset};
    duo_job job;
    DUO_TRY(duo_request_unique(plan, &arrays, &job));
    DUO_TRY(duo_request_columns(plan, later_keys_only(b.later_keys), &job));
    return enqueue(plan, &job, offsets, (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_reduce(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_reduce_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    duosort_cl_reduce_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const bool by_segment = b.segment_count > 0;
    const duosort_reduce_arrays arrays = {0,
                                          b.count,
                                          b.element_type,
                                          b.components,
                                          b.reduction,
                                          b.input,
                                          b.output,
                                          b.segment_count,
                                          b.segment_offsets,
                                          b.max_groups,
                                          b.keys,
                                          b.keys_out,
                                          NULL,
                                          by_segment ? NULL : b.group_count};
    const size_t offsets[DUO_ROLES] = {b.keys_offset,
                                       b.keys_out_offset,
                                       b.input_offset,
                                       b.output_offset,
                                       [DUO_OFFSETS] = b.segment_offsets_offset,
                                       b.group_count_offset};
    duo_job job;
    DUO_TRY(duo_request_reduce(plan, &arrays, &job));
    DUO_TRY(by_segment ? add_group_count(b.group_count, &job) : DUOSORT_OK);
    DUO_TRY(duo_request_columns(plan, later_keys_only(b.later_keys), &job));
    return enqueue(plan, &job, offsets, (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_bounds(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_bounds_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    duosort_cl_bounds_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_bounds_arrays arrays = {0,       b.count,  b.bin_count, b.keys, b.lower,
                                          b.upper, b.counts, b.absent,    b.fill};
    const size_t offsets[DUO_ROLES] = {[DUO_KEYS] = b.keys_offset,
                                       [DUO_LOWER] = b.lower_offset,
                                       [DUO_UPPER] = b.upper_offset,
                                       [DUO_COUNTS] = b.counts_offset};
    duo_job job;
    DUO_TRY(duo_request_bounds(plan, &arrays, &job));
    return enqueue(plan, &job, offsets, (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_search(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_search_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    duosort_cl_search_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_search_arrays arrays = {0,         b.count, b.query_count, b.keys,
                                          b.queries, b.lower, b.upper};
    const size_t offsets[DUO_ROLES] = {[DUO_KEYS] = b.keys_offset,
                                       [DUO_QUERIES] = b.queries_offset,
                                       [DUO_LOWER] = b.lower_offset,
                                       [DUO_UPPER] = b.upper_offset};
    duo_job job;
    DUO_TRY(duo_request_search(plan, &arrays, &job));
    return enqueue(plan, &job, offsets, (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_scan(duosort_plan *plan, cl_command_queue queue,
                               const duosort_cl_scan_buffers *buffers, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    duosort_cl_scan_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_scan_arrays arrays = {0,        b.count, b.element_size, b.kind,      b.input,
                                        b.output, b.total, b.element_type, b.components};
    const size_t offsets[DUO_ROLES] = {
        [DUO_INPUT] = b.input_offset, [DUO_OUTPUT] = b.output_offset, [DUO_TOTAL] = b.total_offset};
    duo_job job;
    DUO_TRY(duo_request_scan(plan, &arrays, &job));
    return enqueue(plan, &job, offsets, (duo_submission){queue, wait_count, wait_list, event});
}

static duosort_status reorder(duosort_plan *plan, duo_operation operation,
                              const duosort_cl_reorder_buffers *buffers, duo_submission how) {
    duosort_cl_reorder_buffers b;
    DUO_TRY(duo_read_struct("buffers", buffers, &b, sizeof b));
    const duosort_reorder_arrays arrays = {0,         b.count, b.range, b.element_size,
                                           b.indices, b.input, b.output};
    const size_t offsets[DUO_ROLES] = {[DUO_INDICES] = b.indices_offset,
                                       [DUO_INPUT] = b.input_offset,
                                       [DUO_OUTPUT] = b.output_offset};
    duo_job job;
    DUO_TRY(duo_request_reorder(plan, operation, &arrays, &job));
    return enqueue(plan, &job, offsets, how);
}

duosort_status duosort_cl_gather(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_reorder_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    return reorder(plan, DUO_OP_GATHER, buffers,
                   (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_scatter(duosort_plan *plan, cl_command_queue queue,
                                  const duosort_cl_reorder_buffers *buffers, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event) {
    return reorder(plan, DUO_OP_SCATTER, buffers,
                   (duo_submission){queue, wait_count, wait_list, event});
}

duosort_status duosort_cl_invert(duosort_plan *plan, cl_command_queue queue,
                                 const duosort_cl_reorder_buffers *buffers, cl_uint wait_count,
                                 const cl_event *wait_list, cl_event *event) {
    return reorder(plan, DUO_OP_INVERT, buffers,
                   (duo_submission){queue, wait_count, wait_list, event});
}

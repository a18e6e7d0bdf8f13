/* The entry points of duosort_cl.h. */
#include "lib/front.h"
#include "lib/opencl/interop.h"

duosort_status duosort_cl_context_create(cl_context cl, cl_device_id device,
                                         const duosort_config *config, duosort_context **context) {
    DUO_TRY(duo_context_new(config, context));
    duo_device *adopted;
    const duosort_status status =
        cl && device
            ? duo_device_adopt(cl, device, (*context)->target, &adopted)
            : DUO_FAIL(DUOSORT_ERROR_INVALID, "the %s is NULL", cl ? "device" : "cl_context");
    if (status != DUOSORT_OK) {
        duosort_context_destroy(*context);
        *context = NULL;
        return status;
    }
    (*context)->device = adopted;
    (*context)->callers_device = true;
    return DUOSORT_OK;
}

duosort_status duosort_cl_scratch_size(duosort_context *context, const duosort_desc *desc,
                                       size_t *bytes) {
    if (!context || !bytes) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", context ? "bytes" : "context");
    }
    if (!context->device) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "the context is not bound to an OpenCL device");
    }
    duo_format format;
    duo_demand most;
    DUO_TRY(duo_resolve_desc(desc, &format, &most));
    DUO_TRY(duo_check_count(&format, "desc.max_count", most.count));
    return duo_device_scratch_size(context->device, &format, most, bytes);
}

typedef struct {
    cl_mem buffer;
    size_t offset; /* in elements */
} buffer_slice;

static duosort_status locate(const duosort_plan *plan, duo_role role, buffer_slice slice,
                             duo_extent *extent, cl_mem_flags *flags) {
    const char *name = duo_role_names[role];
    duo_buffer_facts facts;
    DUO_TRY(duo_inspect_buffer(plan->context->device, name, slice.buffer, &facts));
    const size_t element_size = duo_max(duo_element_size(&plan->format, role), 1);
    if (slice.offset > facts.size / element_size) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s_offset is %zu, past the buffer's %zu elements",
                        name, slice.offset, facts.size / element_size);
    }
    const size_t offset = slice.offset * element_size;
    *extent = (duo_extent){.array = {slice.buffer, offset},
                           .space = facts.root,
                           .start = facts.origin + offset,
                           .room = facts.size - offset};
    *flags = facts.flags;
    return DUOSORT_OK;
}

static duosort_status check_access(const duo_job *job, const cl_mem_flags *flags) {
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const bool written =
            duo_is_output(role) || duo_same_array(job->arrays[role], job->arrays[role + 1]);
        if (written && flags[role] & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID,
                            "%s is both read and written, so it must be CL_MEM_READ_WRITE",
                            duo_role_names[role]);
        }
        if (flags[role] & CL_MEM_WRITE_ONLY) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is an input, but is CL_MEM_WRITE_ONLY",
                            duo_role_names[role]);
        }
    }
    return DUOSORT_OK;
}

static duosort_status resolve_buffers(const duosort_plan *plan, const duosort_cl_buffers *buffers,
                                      duo_job *job) {
    duosort_cl_buffers asked;
    DUO_TRY(duo_read_struct("buffers", buffers, &asked, sizeof asked));
    const buffer_slice slices[DUO_ROLES] = {
        {asked.keys, asked.keys_offset},
        {asked.keys_out, asked.keys_out_offset},
        {asked.values, asked.values_offset},
        {asked.values_out, asked.values_out_offset},
        {asked.permutation, asked.permutation_offset},
        {asked.inverse, asked.inverse_offset},
    };
    duo_request request = {.count = asked.count,
                           .padded_count = asked.padded_count,
                           .segmented = asked.segment_count != 0 || asked.segment_offsets};
    cl_mem_flags flags[DUO_ROLES] = {0};
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (slices[role].buffer) {
            DUO_TRY(locate(plan, role, slices[role], &request.extents[role], &flags[role]));
        }
    }
    DUO_TRY(duo_resolve_job(plan, &request, job));
    return check_access(job, flags);
}

duosort_status duosort_cl_sort(duosort_plan *plan, cl_command_queue queue,
                               const duosort_cl_buffers *buffers, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event) {
    if (!plan || !queue) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", plan ? "queue" : "plan");
    }
    if (!plan->context->callers_device) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the plan's context was not made by duosort_cl_context_create");
    }
    if (wait_count > 0 && !wait_list) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "wait_list is NULL, but wait_count is %u",
                        wait_count);
    }
    duo_job job;
    DUO_TRY(duo_check_queue(plan->context->device, queue));
    DUO_TRY(resolve_buffers(plan, buffers, &job));

    const duo_submission submission = {queue, wait_count, wait_count > 0 ? wait_list : NULL, event};
    DUO_TRY(duo_device_enqueue(plan->device, &job, &submission));
    duo_record_run(&(duosort_run){.backend = DUOSORT_BACKEND_OPENCL,
                                  .device = duo_device_name(plan->context->device),
                                  .reason = "the data is in the caller's buffers"});
    return DUOSORT_OK;
}

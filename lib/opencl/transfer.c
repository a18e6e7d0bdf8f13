/* Sorts host arrays on a device: uploads them, sorts the copies in place, and brings them back. */
#include "lib/opencl/plan.h"

#include <string.h>

static size_t output_bytes(const duo_job *job, duo_role role) {
    return job->output_count * duo_element_size(job->format, role);
}

static bool is_wanted(const duo_job *job, duo_role role) {
    return duo_is_output(role) && job->arrays[role].memory;
}

/* Gives `mirrored` a device buffer for each array. An input shares its output's. */
static duosort_status upload(duo_device_plan *plan, const duo_job *job, duo_job *mirrored) {
    *mirrored = *job;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (!job->arrays[role].memory) {
            continue;
        }
        duo_buffer *mirror = &plan->mirrors[duo_is_output(role) ? role : role + 1];
        DUO_TRY(duo_grow_buffer(plan, "an array", mirror, output_bytes(job, role)));
        mirrored->arrays[role].memory = mirror->memory;
        if (!duo_is_output(role)) {
            DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, plan->queue, mirror->memory, CL_TRUE, 0,
                                job->count * duo_element_size(job->format, role),
                                job->arrays[role].memory, 0, NULL, NULL));
        }
    }
    return DUOSORT_OK;
}

/* Every result is mapped before any is copied, so that a failure leaves the caller's arrays whole.
 */
static duosort_status download(duo_device_plan *plan, const duo_job *job) {
    void *mapped[DUO_ROLES] = {NULL};
    cl_int code = CL_SUCCESS;
    for (duo_role role = 0; role < DUO_ROLES && code == CL_SUCCESS; role++) {
        if (is_wanted(job, role)) {
            mapped[role] = duo_cl.EnqueueMapBuffer(plan->queue, plan->mirrors[role].memory, CL_TRUE,
                                                   CL_MAP_READ, 0, output_bytes(job, role), 0, NULL,
                                                   NULL, &code);
        }
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (mapped[role] && code == CL_SUCCESS) {
            memcpy(job->arrays[role].memory, mapped[role], output_bytes(job, role));
        }
        if (mapped[role]) {
            duo_cl.EnqueueUnmapMemObject(plan->queue, plan->mirrors[role].memory, mapped[role], 0,
                                         NULL, NULL);
        }
    }
    duo_cl.Finish(plan->queue);
    return duo_cl_check(code, "clEnqueueMapBuffer");
}

static duosort_status sort_and_wait(duo_device_plan *plan, const duo_sequence *sequence) {
    cl_event done;
    DUO_TRY(duo_submit(plan, sequence, &(duo_submission){.queue = plan->queue, .event = &done}));
    const duosort_status status = DUO_CL_CALL(WaitForEvents, 1, &done);
    duo_cl.ReleaseEvent(done);
    return status;
}

duosort_status duo_device_sort(duo_device_plan *plan, const duo_job *job, duosort_run *run) {
    DUO_TRY(duo_cl_load());
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    duo_job mirrored;
    duo_sequence sequence;
    DUO_TRY(upload(plan, job, &mirrored));
    DUO_TRY(duo_ready_job(plan, &mirrored, &sequence));

    const double start = duo_seconds();
    const duosort_status status = sort_and_wait(plan, &sequence);
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue);
        plan->control_is_clean = false;
        return status;
    }
    run->sort_seconds = duo_seconds() - start;
    return download(plan, job);
}

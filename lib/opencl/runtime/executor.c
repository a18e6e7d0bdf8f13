/* Enqueues a sequence of steps, on an in-order or out-of-order queue. */
#include "lib/opencl/runtime/plan.h"

static duosort_status launch(const duo_device_plan *plan, const duo_step *step,
                             const duo_submission *how) {
    cl_kernel kernel = duo_kernels_for(plan, step->program)->kernels[step->kernel];
    const duo_kernel_facts *facts = &duo_kernels[step->kernel];
    cl_uint next = 0;
    for (const duo_array *array = step->arrays; array < step->arrays + facts->arrays; array++) {
        cl_mem buffer =
            array->memory == &duo_scratch_placeholder ? plan->scratch.memory : array->memory;
        const cl_ulong offset = array->offset;
        DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, next++, sizeof(cl_mem), &buffer));
        if (facts->program == DUO_PROGRAM_OPS) {
            DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, next++, sizeof offset, &offset));
        }
    }
    DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, next, facts->args_size, &step->args));
    const size_t group = step->program->shape.group;
    const size_t items = step->groups * group;
    return DUO_CL_CALL(EnqueueNDRangeKernel, how->queue, kernel, 1, NULL, &items, &group,
                       how->wait_count, how->wait_list, how->event);
}

static void log_step(const duo_step *step, cl_command_queue queue, double start) {
    if (duo_verbosity() == 2) {
        duo_cl.Finish(queue);
    }
    duo_log("%-14s %7zu work-groups %10.1f us", duo_kernels[step->kernel].name, step->groups,
            (duo_seconds() - start) * 1e6);
}

void duo_release_tail(duo_last_command *tail) {
    if (tail->event) {
        duo_cl.ReleaseEvent(tail->event);
        duo_cl.ReleaseCommandQueue(tail->queue);
    }
    *tail = (duo_last_command){0};
}

static void move_tail(duo_last_command *tail, cl_command_queue queue, cl_event event) {
    /* Releasing a queue flushes it, which takes as long as a small sort's kernel. */
    if (tail->queue == queue) {
        duo_cl.ReleaseEvent(tail->event);
    } else {
        duo_cl.RetainCommandQueue(queue);
        duo_release_tail(tail);
    }
    *tail = (duo_last_command){event, queue};
}

/* Enqueues a marker, and makes it the tail. */
static duosort_status mark(cl_command_queue queue, cl_uint wait_count, const cl_event *wait_list,
                           duo_last_command *tail) {
    cl_event event;
    DUO_TRY(DUO_CL_CALL(EnqueueMarkerWithWaitList, queue, wait_count, wait_list, &event));
    move_tail(tail, queue, event);
    return DUOSORT_OK;
}

/* A tail that failed, as when the caller cancels a user event, would fail every later sort. */
static void forget_finished_tail(duo_last_command *tail) {
    cl_int state = CL_QUEUED;
    duo_cl.GetEventInfo(tail->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state <= CL_COMPLETE) {
        duo_release_tail(tail);
    }
}

/* Gives the first step its wait list: the caller's, the tail, or a marker that joins the two. */
static duosort_status order_start(duo_submission *first, bool in_order, duo_last_command *tail) {
    if (tail->event && !(in_order && tail->queue == first->queue)) {
        forget_finished_tail(tail);
    }
    if (!tail->event || (in_order && tail->queue == first->queue)) {
        return DUOSORT_OK;
    }
    /* An event may be awaited from another queue only once its own has been flushed. */
    if (tail->queue != first->queue) {
        DUO_TRY(DUO_CL_CALL(Flush, tail->queue));
    }
    if (first->wait_count > 0) {
        cl_event both[2] = {tail->event};
        DUO_TRY(DUO_CL_CALL(EnqueueMarkerWithWaitList, first->queue, first->wait_count,
                            first->wait_list, &both[1]));
        const duosort_status status = mark(first->queue, 2, both, tail);
        duo_cl.ReleaseEvent(both[1]);
        DUO_TRY(status);
    }
    first->wait_count = 1;
    first->wait_list = &tail->event;
    return DUOSORT_OK;
}

static duosort_status launch_all(duo_device_plan *plan, const duo_sequence *sequence,
                                 duo_submission next, bool in_order) {
    duo_last_command *tail = &plan->tail;
    /* Events are slow, so on an in-order queue only the last step has one, and only if the caller
     * or the next user of the scratch needs it. */
    const bool ends_with_event = next.event || sequence->scratch_size > 0;
    for (size_t i = 0; i < sequence->length; i++) {
        cl_event event = NULL;
        next.event = !in_order || (i + 1 == sequence->length && ends_with_event) ? &event : NULL;
        const double start = duo_verbosity() > 0 ? duo_seconds() : 0;
        const duosort_status status = launch(plan, &sequence->steps[i], &next);
        if (status != DUOSORT_OK) {
            cl_event marker;
            if (in_order && i > 0 &&
                duo_cl.EnqueueMarkerWithWaitList(next.queue, 0, NULL, &marker) == CL_SUCCESS) {
                move_tail(tail, next.queue, marker);
            }
            return status;
        }
        if (event) {
            move_tail(tail, next.queue, event);
        }
        next.wait_count = in_order ? 0 : 1;
        next.wait_list = in_order ? NULL : &tail->event;
        if (duo_verbosity() > 0) {
            log_step(&sequence->steps[i], next.queue, start);
        }
    }
    return DUOSORT_OK;
}

duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission) {
    duo_last_command *tail = &plan->tail;
    cl_command_queue_properties properties;
    DUO_TRY(DUO_CL_CALL(GetCommandQueueInfo, submission->queue, CL_QUEUE_PROPERTIES,
                        sizeof properties, &properties, NULL));
    const bool in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    duo_submission first = *submission;
    DUO_TRY(order_start(&first, in_order, tail));
    plan->clean_digits = 0; /* unless every step is enqueued */
    DUO_TRY(sequence->length == 0 ? mark(first.queue, first.wait_count, first.wait_list, tail)
                                  : launch_all(plan, sequence, first, in_order));
    plan->clean_digits = sequence->clean_digits;
    if (submission->event) {
        duo_cl.RetainEvent(tail->event);
        *submission->event = tail->event;
    }
    return DUOSORT_OK;
}

static duosort_status run_to_end(duo_device_plan *plan, const duo_sequence *sequence) {
    cl_event done;
    duosort_status status =
        duo_submit(plan, sequence, &(duo_submission){.queue = plan->queue, .event = &done});
    if (status == DUOSORT_OK) {
        status = DUO_CL_CALL(WaitForEvents, 1, &done);
        duo_cl.ReleaseEvent(done);
    }
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue);
        plan->clean_digits = 0;
    }
    return status;
}

duosort_status duo_submit_and_wait(duo_device_plan *plan, const duo_sequence *sequence) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    if (!plan->device->facts.takes_turns) {
        return run_to_end(plan, sequence);
    }
    pthread_mutex_lock(&turn);
    const duosort_status status = run_to_end(plan, sequence);
    pthread_mutex_unlock(&turn);
    return status;
}

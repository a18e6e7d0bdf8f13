/* Enqueues a sequence of steps, on an in-order or out-of-order queue.
 *
 * The caller may fail a user event at any time. Drivers then fail the commands that name it in
 * their wait lists, but some go on with the rest of an in-order queue, even ahead of earlier
 * commands. So wherever a failure is possible, the order is stated through events. */
#include "lib/opencl/runtime/plan.h"
#include "lib/opencl/runtime/pocl.h"

#include <sched.h>

enum { MAX_DIRECT_WAITS = DUO_MAX_DEVICES }; /* a longer wait list is joined by a marker first */

typedef struct {
    cl_event events[MAX_DIRECT_WAITS + 2]; /* and the plan's last command, and the gate */
    cl_uint count;
} wait_list;

static void add_wait(wait_list *list, cl_event event) {
    list->events[list->count] = event;
    list->count += event != NULL;
}

static const cl_event *events_of(const wait_list *list) {
    return list->count > 0 ? list->events : NULL;
}

/* ---- One command ---- */

static duosort_status set_key_arguments(const duo_key_arguments *keys, cl_kernel kernel) {
    for (cl_uint key = 0; key < KEY_ENTRIES; key++) {
        DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, key, sizeof(cl_mem), &keys->buffers[key]));
    }
    return DUO_CL_CALL(SetKernelArg, kernel, KEY_ENTRIES, sizeof keys->layout, &keys->layout);
}

static duosort_status set_arguments(const duo_device_plan *plan, const duo_step *step,
                                    cl_kernel kernel) {
    const duo_kernel_signature *signature = &duo_kernels[step->kernel];
    DUO_TRY(signature->takes_keys ? set_key_arguments(step->keys, kernel) : DUOSORT_OK);
    cl_uint next = signature->takes_keys ? KEY_ENTRIES + 1 : 0;
    for (const duo_array *array = step->arrays; array < step->arrays + signature->buffers;
         array++) {
        cl_mem buffer =
            array->memory == &duo_scratch_placeholder ? plan->scratch.memory : array->memory;
        const cl_ulong offset = array->offset;
        DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, next++, sizeof(cl_mem), &buffer));
        if (signature->takes_offsets) {
            DUO_TRY(DUO_CL_CALL(SetKernelArg, kernel, next++, sizeof offset, &offset));
        }
    }
    return DUO_CL_CALL(SetKernelArg, kernel, next, signature->args_size, &step->args);
}

static duosort_status launch(const duo_device_plan *plan, const duo_step *step,
                             cl_command_queue queue, const wait_list *waits, cl_event *event) {
    const duo_device_facts *facts = &plan->device->facts;
    cl_kernel kernel = duo_kernels_for(plan, step->program)->kernels[step->kernel];
    DUO_TRY(set_arguments(plan, step, kernel));
    const unsigned dimension =
        facts->is_pocl && !facts->is_gpu ? duo_pocl_group_dimension(step->groups) : 0;
    const size_t group[3] = {step->program->shape.group, 1, 1};
    size_t items[3] = {group[0], 1, 1};
    items[dimension] *= step->groups;
    return DUO_CL_CALL(EnqueueNDRangeKernel, queue, kernel, dimension + 1, NULL, items, group,
                       waits->count, events_of(waits), event);
}

/* ---- One call's commands ---- */

typedef struct {
    cl_command_queue queue;
    wait_list first;  /* what the first command waits for, but for the gate */
    bool may_fail;    /* through an event of the caller's */
    bool chains;      /* every command has an event, which the next one waits for */
    bool is_timed;    /* each launch is awaited, for the log */
    bool needs_event; /* for the last command */
    cl_event latest;  /* the latest event that was made */
    cl_event gate;    /* these two are NULL except on pocl */
    duo_gated_commands *gated;
} command_chain;

static void extend(command_chain *chain, cl_event event) {
    if (chain->latest) {
        duo_cl.ReleaseEvent(chain->latest);
    }
    chain->latest = event;
    if (chain->gated) {
        duo_add_gated_command(chain->gated, event);
    }
}

/* A marker takes the wait list, so that the commands after it need wait only for that. */
static duosort_status add_marker(command_chain *chain, cl_uint count, const cl_event *events) {
    cl_event marker;
    DUO_TRY(DUO_CL_CALL(EnqueueMarkerWithWaitList, chain->queue, count, events, &marker));
    extend(chain, marker);
    return DUOSORT_OK;
}

/* For the timed log. Waiting for a launch would hang if the caller is holding the queue back, so
 * this first sees whether a marker gets through. */
static bool queue_drains(command_chain *chain) {
    static const double patience = 1.0; /* seconds */
    const double start = duo_seconds();
    if (add_marker(chain, 0, NULL) != DUOSORT_OK || duo_cl.Flush(chain->queue) != CL_SUCCESS) {
        return false;
    }
    while (duo_state_of(chain->latest) > CL_COMPLETE && duo_seconds() - start < patience) {
        sched_yield();
    }
    return duo_state_of(chain->latest) == CL_COMPLETE;
}

/* CL_COMPLETE if all the events are, less if any has failed, and otherwise more. */
static cl_int state_of_waits(const duo_last_command *last, const duo_submission *submission) {
    cl_int all = last->event ? duo_state_of(last->event) : CL_COMPLETE;
    for (cl_uint i = 0; i < submission->wait_count && all >= CL_COMPLETE; i++) {
        const cl_int state = duo_state_of(submission->wait_list[i]);
        all = state == CL_COMPLETE ? all : state;
    }
    return all;
}

static duosort_status list_first_waits(const duo_last_command *last,
                                       const duo_submission *submission, command_chain *chain) {
    chain->may_fail = submission->wait_count > 0 || (last->event && last->may_fail);
    if (submission->wait_count > MAX_DIRECT_WAITS) {
        DUO_TRY(add_marker(chain, submission->wait_count, submission->wait_list));
        add_wait(&chain->first, chain->latest);
    } else {
        for (cl_uint i = 0; i < submission->wait_count; i++) {
            chain->first.events[chain->first.count++] = submission->wait_list[i];
        }
    }
    add_wait(&chain->first, last->event);
    /* An event may be awaited from another queue only once its own has been flushed. */
    return last->event && last->queue != chain->queue ? DUO_CL_CALL(Flush, last->queue)
                                                      : DUOSORT_OK;
}

static wait_list next_waits(const command_chain *chain, bool is_first) {
    wait_list waits = is_first ? chain->first : (wait_list){.count = 0};
    add_wait(&waits, is_first ? NULL : chain->latest);
    add_wait(&waits, chain->gate);
    return waits;
}

static void log_step(const duo_step *step, const command_chain *chain, double start) {
    if (chain->is_timed) {
        duo_cl.WaitForEvents(1, &chain->latest);
    }
    duo_log("%-15s %7zu work-groups %10.1f us", duo_kernels[step->kernel].name, step->groups,
            (duo_seconds() - start) * 1e6);
}

/* Events are slow, so on an in-order queue only two commands get one: the first if it may fail, for
 * the others to fail with it, and the last if anyone will wait for it. */
static duosort_status launch_all(const duo_device_plan *plan, const duo_sequence *sequence,
                                 command_chain *chain) {
    if (sequence->length == 0) {
        const wait_list waits = next_waits(chain, true);
        return add_marker(chain, waits.count, events_of(&waits));
    }
    for (size_t i = 0; i < sequence->length; i++) {
        const wait_list waits = next_waits(chain, i == 0);
        const bool has_event = chain->chains || (i == 0 && chain->may_fail) ||
                               (i + 1 == sequence->length && chain->needs_event);
        const double start = duo_verbosity() > 0 ? duo_seconds() : 0;
        cl_event event;
        DUO_TRY(launch(plan, &sequence->steps[i], chain->queue, &waits, has_event ? &event : NULL));
        if (has_event) {
            extend(chain, event);
        }
        if (duo_verbosity() > 0) {
            log_step(&sequence->steps[i], chain, start);
        }
    }
    return DUOSORT_OK;
}

/* ---- The plan's last command ---- */

void duo_review_last_command(duo_device_plan *plan) {
    const cl_int state = plan->last.event ? duo_state_of(plan->last.event) : CL_QUEUED;
    if (state < CL_COMPLETE) {
        duo_abandon_scratch(plan);
    } else if (state == CL_COMPLETE) {
        duo_cl.ReleaseEvent(plan->last.event);
        plan->last.event = NULL;
    }
}

static void set_last_command(duo_last_command *last, const command_chain *chain) {
    if (last->event) {
        duo_cl.ReleaseEvent(last->event);
    }
    if (last->queue != chain->queue) {
        duo_cl.RetainCommandQueue(chain->queue);
        if (last->queue) {
            duo_cl.ReleaseCommandQueue(last->queue);
        }
    }
    *last = (duo_last_command){chain->latest, chain->queue, chain->may_fail};
}

static duosort_status enqueue_chain(const duo_device_plan *plan, const duo_sequence *sequence,
                                    const duo_submission *submission, command_chain *chain) {
    enum { MAX_MARKERS = 3 }; /* for the timed log, a long wait list and an empty sequence */
    const bool is_pocl = plan->device->facts.is_pocl;
    cl_command_queue_properties properties;
    DUO_TRY(DUO_CL_CALL(GetCommandQueueInfo, chain->queue, CL_QUEUE_PROPERTIES, sizeof properties,
                        &properties, NULL));
    chain->chains =
        properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE || is_pocl || duo_verbosity() == 2;
    DUO_TRY(is_pocl ? duo_close_gate(plan->device->context, sequence->length + MAX_MARKERS,
                                     &chain->gated, &chain->gate)
                    : DUOSORT_OK);
    const cl_int state =
        is_pocl || duo_verbosity() == 2 ? state_of_waits(&plan->last, submission) : CL_QUEUED;
    chain->is_timed = duo_verbosity() == 2 && state == CL_COMPLETE && queue_drains(chain);
    chain->gate = chain->is_timed ? NULL : chain->gate;
    /* pocl is never shown an event that has failed. The gate fails the commands instead. */
    duosort_status status = is_pocl && state < CL_COMPLETE
                                ? DUOSORT_OK
                                : list_first_waits(&plan->last, submission, chain);
    status = status == DUOSORT_OK ? launch_all(plan, sequence, chain) : status;
    if (is_pocl) {
        duo_open_gate(chain->gated, state_of_waits(&plan->last, submission) < CL_COMPLETE);
    }
    return status;
}

duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission) {
    command_chain chain = {.queue = submission->queue,
                           .needs_event = submission->event || sequence->scratch_size > 0};
    const duosort_status status = enqueue_chain(plan, sequence, submission, &chain);
    if (chain.latest) {
        set_last_command(&plan->last, &chain);
    }
    if (status != DUOSORT_OK) {
        duo_abandon_scratch(plan); /* the steps that were enqueued may run, and end with no event */
        return status;
    }
    plan->is_clean = sequence->is_clean;
    if (submission->event) {
        duo_cl.RetainEvent(chain.latest);
        *submission->event = chain.latest;
    }
    return DUOSORT_OK;
}

duosort_status duo_submit_and_wait(duo_device_plan *plan, const duo_sequence *sequence) {
    cl_event done;
    duosort_status status =
        duo_submit(plan, sequence, &(duo_submission){.queue = plan->queue, .event = &done});
    if (status == DUOSORT_OK) {
        status = DUO_CL_CALL(WaitForEvents, 1, &done);
        duo_cl.ReleaseEvent(done);
    }
    if (status != DUOSORT_OK) {
        duo_cl.Finish(plan->queue);
        duo_abandon_scratch(plan);
    }
    return status;
}

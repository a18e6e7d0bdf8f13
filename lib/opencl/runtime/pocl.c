#include "lib/opencl/runtime/pocl.h"

#include "lib/core/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool duo_is_pocl(const char *platform_name) {
    return strstr(platform_name, "Portable Computing Language");
}

bool duo_pocl_can_start(void) {
    /* A stack of 8 MiB, a malloc arena of 64 and a printf buffer of 16, which each thread takes
     * while the next ones are still to be started. */
    enum { THREAD_ADDRESS_SPACE = 88 << 20 };
    const char *asked = duo_variable("POCL_CPU_MAX_CU_COUNT");
    asked = asked ? asked : duo_variable("POCL_MAX_PTHREAD_COUNT");
    const unsigned threads =
        (uint16_t)(asked ? strtol(asked, NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN));
    /* One more stands for the linker, which pocl runs for each kernel. */
    return duo_has_address_space((size_t)threads * THREAD_ADDRESS_SPACE) &&
           duo_room_for_threads(threads + 1, 0) > threads;
}

/* pocl up to version 5 keeps a reference count for each width of grid that a kernel has had, lowers
 * the wrong one if two launches overlap, and aborts. Its width leaves out the third dimension, so
 * launches along that all share one count. Its code for narrow grids assumes 16-bit numbers. */
unsigned duo_pocl_group_dimension(size_t groups) { return groups < UINT16_MAX ? 2 : 0; }

/* pocl also frees the event of a failed command while it still uses it, unless someone holds it. So
 * every event is held until it completes, even past its plan, and a failed one for ever. */
struct duo_gated_commands {
    duo_gated_commands *next;
    size_t count;
    cl_event events[]; /* the gate, and then the commands, each of which waits for the one before */
};

static duo_gated_commands *pending;
static pthread_mutex_t pending_lock = PTHREAD_MUTEX_INITIALIZER;

duosort_status duo_close_gate(cl_context context, size_t max_commands,
                              duo_gated_commands **commands, cl_event *gate) {
    duo_release_gated_commands();
    duo_gated_commands *made = malloc(sizeof *made + (1 + max_commands) * sizeof(cl_event));
    if (!made) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a list of events");
    }
    cl_int code;
    made->count = 1;
    made->events[0] = *gate = duo_cl.CreateUserEvent(context, &code);
    if (code != CL_SUCCESS) {
        free(made);
        return duo_cl_check(code, "clCreateUserEvent");
    }
    *commands = made;
    return DUOSORT_OK;
}

void duo_add_gated_command(duo_gated_commands *commands, cl_event event) {
    duo_cl.RetainEvent(event);
    commands->events[commands->count++] = event;
}

void duo_open_gate(duo_gated_commands *commands, bool failed) {
    failed |= commands->count > 1 && duo_state_of(commands->events[1]) < CL_COMPLETE;
    duo_cl.SetUserEventStatus(commands->events[0],
                              failed ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_COMPLETE);
    pthread_mutex_lock(&pending_lock);
    commands->next = pending;
    pending = commands;
    pthread_mutex_unlock(&pending_lock);
}

void duo_release_gated_commands(void) {
    pthread_mutex_lock(&pending_lock);
    for (duo_gated_commands **link = &pending, *commands; (commands = *link);) {
        const cl_int state = duo_state_of(commands->events[commands->count - 1]);
        if (state > CL_COMPLETE) {
            link = &commands->next;
            continue;
        }
        for (size_t i = 0; i < commands->count && state == CL_COMPLETE; i++) {
            duo_cl.ReleaseEvent(commands->events[i]);
        }
        *link = commands->next;
        free(commands);
    }
    pthread_mutex_unlock(&pending_lock);
}

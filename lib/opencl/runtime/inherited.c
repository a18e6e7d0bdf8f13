/* A forked process may have inherited a driver that its parent started without duosort. Such a
 * driver has lost its threads and never finishes a command, and no query reveals that. */
#include "lib/core/process.h"
#include "lib/opencl/runtime/device.h"

#include <stdlib.h>
#include <time.h>

enum { PATIENCE_SECONDS = 3 }; /* a working driver takes about a millisecond */

typedef struct {
    cl_context context;
    cl_device_id id;
    cl_int code;
} driver_probe;

static void *run_marker(void *argument) {
    driver_probe *probe = argument;
    cl_command_queue queue = duo_cl.CreateCommandQueue(probe->context, probe->id, 0, &probe->code);
    cl_event marker;
    if (queue && !(probe->code = duo_cl.EnqueueMarkerWithWaitList(queue, 0, NULL, &marker))) {
        probe->code = duo_cl.WaitForEvents(1, &marker);
        duo_cl.ReleaseEvent(marker);
    }
    if (queue) {
        duo_cl.ReleaseCommandQueue(queue);
    }
    return NULL;
}

duosort_status duo_check_not_inherited(cl_context context, cl_device_id id) {
    if (!duo_is_forked()) {
        return DUOSORT_OK;
    }
    pthread_t thread;
    driver_probe *probe = malloc(sizeof *probe);
    if (probe) {
        *probe = (driver_probe){context, id, CL_SUCCESS};
    }
    if (!probe || pthread_create(&thread, NULL, run_marker, probe) != 0) {
        free(probe);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no room for a thread to try the OpenCL driver");
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        pthread_detach(thread); /* it keeps the probe, in case it ever wakes */
        duo_cl_orphan();
        return duo_cl_load();
    }
    const cl_int code = probe->code;
    free(probe);
    return duo_cl_check(code, "the first command in this forked process");
}

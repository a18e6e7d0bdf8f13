/* OpenCL's functions, from an ICD loader that is opened at run time, so that one binary starts on
 * machines with and without it. */
#ifndef DUOSORT_LOADER_H
#define DUOSORT_LOADER_H

#include "duosort_cl.h"
#include "lib/core/base.h"

/* clang-format off */
#define DUO_CL_FUNCTIONS(X)                                                                        \
    X(BuildProgram) X(CreateBuffer) X(CreateCommandQueue) X(CreateContext) X(CreateKernel)         \
    X(CreateProgramWithBinary) X(CreateProgramWithSource) X(EnqueueMapBuffer)                      \
    X(EnqueueMarkerWithWaitList) X(EnqueueMigrateMemObjects) X(EnqueueNDRangeKernel)               \
    X(EnqueueReadBuffer) X(EnqueueUnmapMemObject) X(EnqueueWriteBuffer) X(Finish) X(Flush)         \
    X(GetCommandQueueInfo) X(GetContextInfo) X(GetDeviceIDs) X(GetDeviceInfo) X(GetEventInfo)      \
    X(GetKernelWorkGroupInfo) X(GetMemObjectInfo) X(GetPlatformIDs) X(GetPlatformInfo)             \
    X(GetProgramBuildInfo) X(GetProgramInfo) X(ReleaseCommandQueue) X(ReleaseContext)              \
    X(ReleaseEvent) X(ReleaseKernel) X(ReleaseMemObject) X(ReleaseProgram) X(RetainCommandQueue)   \
    X(RetainContext) X(RetainEvent) X(SetKernelArg) X(WaitForEvents) X(CreateUserEvent)            \
    X(SetUserEventStatus)
/* clang-format on */

typedef struct {
#define DUO_CL_MEMBER(name) __typeof__(cl##name) *(name);
    DUO_CL_FUNCTIONS(DUO_CL_MEMBER)
#undef DUO_CL_MEMBER
    /* From OpenCL 2.1, so it may be NULL. */
    cl_int(CL_API_CALL *GetKernelSubGroupInfo)(cl_kernel, cl_device_id, cl_uint, size_t,
                                               const void *, size_t, void *, size_t *);
} duo_cl_functions;

/* Filled by the first successful duo_cl_load. */
extern duo_cl_functions duo_cl;

/* Also fails in the forked child of a process that had loaded it: no driver survives a fork. */
duosort_status duo_cl_load(void);

/* Whether the drivers belong to a parent process, and how to say that they do. */
bool duo_cl_orphaned(void);
void duo_cl_orphan(void);

/* Turns the result of `function` into a status and a message. */
static inline duosort_status duo_cl_check(cl_int code, const char *function) {
    if (code == CL_SUCCESS) {
        return DUOSORT_OK;
    }
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY ||
        code == CL_INVALID_BUFFER_SIZE) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "%s found no memory (OpenCL error %d)", function,
                        code);
    }
    return DUO_FAIL(DUOSORT_ERROR_OPENCL, "%s failed with OpenCL error %d", function, code);
}

#define DUO_CL_CALL(name, ...) duo_cl_check(duo_cl.name(__VA_ARGS__), "cl" #name)

/* CL_COMPLETE, more while it is pending, or less if it has failed. */
static inline cl_int duo_state_of(cl_event event) {
    cl_int state = CL_QUEUED;
    duo_cl.GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state;
}

#endif

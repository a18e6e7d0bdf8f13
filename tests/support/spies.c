#include "tests/support/spies.h"

#include "lib/opencl/runtime/loader.h"
#include "tests/support/harness.h"

#include <stdio.h>

spy_report spies;

/* ---- The allocator ---- */

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
char *__real_strdup(const char *text), *__wrap_strdup(const char *text);
void __real_free(void *memory), __wrap_free(void *memory);

static bool may_allocate(void) {
    if (spies.watches_allocations && ++spies.allocations == spies.failing_allocation) {
        return false;
    }
    spies.live_blocks += spies.watches_allocations;
    return true;
}

void *__wrap_malloc(size_t size) { return may_allocate() ? __real_malloc(size) : NULL; }

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate() ? __real_calloc(count, size) : NULL;
}

char *__wrap_strdup(const char *text) { return may_allocate() ? __real_strdup(text) : NULL; }

void __wrap_free(void *memory) {
    spies.live_blocks -= spies.watches_allocations && memory;
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* ---- OpenCL. The parameters keep their places and lose their names. ---- */

static duo_cl_functions real;

static bool fails(atomic_uint *counter) {
    if (counter) {
        ++*counter;
    }
    return ++spies.calls == spies.failing_call;
}

static cl_int with_event(cl_int code, const cl_event *event) {
    spies.live_objects += code == CL_SUCCESS && event;
    return code;
}

static void *made(void *object) {
    spies.live_objects += object != NULL;
    return object;
}

static void *refuse(cl_int *code) {
    if (code) {
        *code = CL_OUT_OF_RESOURCES;
    }
    return NULL;
}

/* These only forward. */
#define SPY(name, counter, parameters, arguments, event)                                           \
    static cl_int CL_API_CALL name parameters {                                                    \
        return fails(counter) ? CL_OUT_OF_RESOURCES : with_event(real.name arguments, event);      \
    }
#define MAKER(type, name, counter, parameters, arguments)                                          \
    static type CL_API_CALL name parameters {                                                      \
        return fails(counter) ? refuse(code) : made(real.name arguments);                          \
    }
#define GETTER(name, type)                                                                         \
    SPY(name, NULL, (type a, cl_uint b, size_t c, void *d, size_t *e), (a, b, c, d, e), NULL)
#define COUNTER(name, type, change)                                                                \
    static cl_int CL_API_CALL name(type object) {                                                  \
        spies.live_objects += (change);                                                            \
        return real.name(object);                                                                  \
    }
#define WAITS cl_uint x, const cl_event *y, cl_event *z

/* clang-format off */
SPY(Finish, &spies.waits, (cl_command_queue a), (a), NULL)
SPY(Flush, NULL, (cl_command_queue a), (a), NULL)
SPY(WaitForEvents, &spies.waits, (cl_uint a, const cl_event *b), (a, b), NULL)
SPY(SetKernelArg, NULL, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d), NULL)
SPY(GetKernelWorkGroupInfo, NULL, (cl_kernel a, cl_device_id b, cl_uint c, size_t d, void *e, size_t
    *f), (a, b, c, d, e, f), NULL)
SPY(EnqueueMarkerWithWaitList, NULL, (cl_command_queue a, WAITS), (a, x, y, z), z)
SPY(EnqueueMigrateMemObjects, NULL, (cl_command_queue a, cl_uint b, const cl_mem *c,
    cl_mem_migration_flags d, WAITS), (a, b, c, d, x, y, z), z)
SPY(EnqueueReadBuffer, &spies.waits, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
    void *f, WAITS), (a, b, c, d, e, f, x, y, z), z)
SPY(EnqueueWriteBuffer, &spies.waits, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e,
    const void *f, WAITS), (a, b, c, d, e, f, x, y, z), z)
MAKER(cl_mem, CreateBuffer, &spies.buffers, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int
    *code), (a, b, c, d, code))
MAKER(cl_command_queue, CreateCommandQueue, NULL, (cl_context a, cl_device_id b,
    cl_command_queue_properties c, cl_int *code), (a, b, c, code))
MAKER(cl_context, CreateContext, NULL, (const cl_context_properties *a, cl_uint b, const
    cl_device_id *c, void(CL_CALLBACK *d)(const char *, const void *, size_t, void *), void *e,
    cl_int *code), (a, b, c, d, e, code))
MAKER(cl_kernel, CreateKernel, NULL, (cl_program a, const char *b, cl_int *code), (a, b, code))
MAKER(cl_program, CreateProgramWithSource, &spies.compilations, (cl_context a, cl_uint b, const char
    **c, const size_t *d, cl_int *code), (a, b, c, d, code))
MAKER(cl_program, CreateProgramWithBinary, NULL, (cl_context a, cl_uint b, const cl_device_id *c,
    const size_t *d, const unsigned char **e, cl_int *f, cl_int *code), (a, b, c, d, e, f, code))
MAKER(cl_event, CreateUserEvent, NULL, (cl_context a, cl_int *code), (a, code))
GETTER(GetCommandQueueInfo, cl_command_queue)
GETTER(GetContextInfo, cl_context)
GETTER(GetDeviceInfo, cl_device_id)
GETTER(GetMemObjectInfo, cl_mem)
GETTER(GetPlatformInfo, cl_platform_id)
GETTER(GetProgramInfo, cl_program)
COUNTER(RetainCommandQueue, cl_command_queue, 1)
COUNTER(RetainContext, cl_context, 1)
COUNTER(RetainEvent, cl_event, 1)
COUNTER(ReleaseCommandQueue, cl_command_queue, -1)
COUNTER(ReleaseContext, cl_context, -1)
COUNTER(ReleaseEvent, cl_event, -1)
COUNTER(ReleaseKernel, cl_kernel, -1)
COUNTER(ReleaseMemObject, cl_mem, -1)
COUNTER(ReleaseProgram, cl_program, -1)
/* clang-format on */

static cl_int CL_API_CALL GetEventInfo(cl_event a, cl_uint b, size_t c, void *d, size_t *e) {
    const bool failing = fails(NULL);
    spies.failed_event_query |= failing;
    return failing ? CL_OUT_OF_RESOURCES : real.GetEventInfo(a, b, c, d, e);
}

static cl_int CL_API_CALL BuildProgram(cl_program a, cl_uint b, const cl_device_id *c,
                                       const char *options,
                                       void(CL_CALLBACK *e)(cl_program, void *), void *f) {
    char spoilt[2048];
    snprintf(spoilt, sizeof spoilt, "%s -Dposition=no_such_name+", options);
    return fails(&spies.builds)
               ? CL_OUT_OF_RESOURCES
               : real.BuildProgram(a, b, c, spies.spoils_builds ? spoilt : options, e, f);
}

static cl_int CL_API_CALL EnqueueNDRangeKernel(cl_command_queue a, cl_kernel b, cl_uint c,
                                               const size_t *d, const size_t *e, const size_t *f,
                                               WAITS) {
    char name[64] = "";
    if (spies.dropped_kernel) {
        clGetKernelInfo(b, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    }
    if (spies.drops_launches || (spies.dropped_kernel && strcmp(name, spies.dropped_kernel) == 0)) {
        return EnqueueMarkerWithWaitList(a, x, y, z);
    }
    return fails(&spies.launches)
               ? CL_OUT_OF_RESOURCES
               : with_event(real.EnqueueNDRangeKernel(a, b, c, d, e, f, x, y, z), z);
}

static void *CL_API_CALL EnqueueMapBuffer(cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d,
                                          size_t e, size_t f, WAITS, cl_int *code) {
    return fails(&spies.waits) ? refuse(code)
                               : real.EnqueueMapBuffer(a, b, c, d, e, f, x, y, z, code);
}

void reset_spies(void) {
    if (!real.Finish) {
        ASSERT_OK(duo_cl_load());
        real = duo_cl;
        duo_cl.BuildProgram = BuildProgram;
        duo_cl.CreateBuffer = CreateBuffer;
        duo_cl.CreateCommandQueue = CreateCommandQueue;
        duo_cl.CreateContext = CreateContext;
        duo_cl.CreateKernel = CreateKernel;
        duo_cl.CreateProgramWithBinary = CreateProgramWithBinary;
        duo_cl.CreateProgramWithSource = CreateProgramWithSource;
        duo_cl.CreateUserEvent = CreateUserEvent;
        duo_cl.EnqueueMapBuffer = EnqueueMapBuffer;
        duo_cl.EnqueueMarkerWithWaitList = EnqueueMarkerWithWaitList;
        duo_cl.EnqueueMigrateMemObjects = EnqueueMigrateMemObjects;
        duo_cl.EnqueueNDRangeKernel = EnqueueNDRangeKernel;
        duo_cl.EnqueueReadBuffer = EnqueueReadBuffer;
        duo_cl.EnqueueWriteBuffer = EnqueueWriteBuffer;
        duo_cl.Finish = Finish;
        duo_cl.Flush = Flush;
        duo_cl.GetCommandQueueInfo = GetCommandQueueInfo;
        duo_cl.GetContextInfo = GetContextInfo;
        duo_cl.GetDeviceInfo = GetDeviceInfo;
        duo_cl.GetEventInfo = GetEventInfo;
        duo_cl.GetKernelWorkGroupInfo = GetKernelWorkGroupInfo;
        duo_cl.GetMemObjectInfo = GetMemObjectInfo;
        duo_cl.GetPlatformInfo = GetPlatformInfo;
        duo_cl.GetProgramInfo = GetProgramInfo;
        duo_cl.ReleaseCommandQueue = ReleaseCommandQueue;
        duo_cl.ReleaseContext = ReleaseContext;
        duo_cl.ReleaseEvent = ReleaseEvent;
        duo_cl.ReleaseKernel = ReleaseKernel;
        duo_cl.ReleaseMemObject = ReleaseMemObject;
        duo_cl.ReleaseProgram = ReleaseProgram;
        duo_cl.RetainCommandQueue = RetainCommandQueue;
        duo_cl.RetainContext = RetainContext;
        duo_cl.RetainEvent = RetainEvent;
        duo_cl.SetKernelArg = SetKernelArg;
        duo_cl.WaitForEvents = WaitForEvents;
    }
    memset(&spies, 0, sizeof spies);
}

#include "lib/opencl/runtime/programs.h"

#include "lib/core/process.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SUB_GROUP_SIZE_FOR_NDRANGE = 0x2033 }; /* from OpenCL 2.1 */

enum {
    /* Compilers abort when they run out of memory. pocl's takes 200 MiB at most for one program. */
    COMPILER_ROOM = 256 << 20,
    MIN_NATIVE_LANES = 8, /* with fewer, the sub-groups' counters fill the local memory */
    MAX_NATIVE_LANES = 64 /* a lane mask has 64 bits */
};

void duo_release_kernels(cl_kernel kernels[DUO_KERNELS]) {
    for (duo_kernel_id id = 0; id < DUO_KERNELS; id++) {
        if (kernels[id]) {
            duo_cl.ReleaseKernel(kernels[id]);
        }
    }
}

duosort_status duo_create_kernels(const duo_program *program, cl_kernel kernels[DUO_KERNELS]) {
    cl_int code = CL_SUCCESS;
    for (duo_kernel_id id = 0; id < DUO_KERNELS; id++) {
        kernels[id] =
            code == CL_SUCCESS && duo_has_kernel(program, id)
                ? duo_cl.CreateKernel(duo_built(program)->handle, duo_kernels[id].name, &code)
                : NULL;
    }
    if (code != CL_SUCCESS) {
        duo_release_kernels(kernels);
    }
    return duo_cl_check(code, "clCreateKernel");
}

/* The caller frees it. NULL if it cannot be had. */
static char *build_log(const duo_device *device, cl_program handle) {
    size_t size = 0;
    duo_cl.GetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) {
        duo_cl.GetProgramBuildInfo(handle, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    }
    return log;
}

static duosort_status compile(const duo_device *device, duo_built_program *built) {
    duo_source source;
    if (!duo_has_address_space(COMPILER_ROOM)) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY,
                        "the OpenCL compiler needs %d bytes of address space", COMPILER_ROOM);
    }
    duo_compose_source(&device->facts, &device->target, &built->program, &source);
    built->handle = duo_load_cached(device, &source);
    if (built->handle) {
        return DUOSORT_OK;
    }
    cl_int code;
    built->handle = duo_cl.CreateProgramWithSource(device->context, source.file_count, source.files,
                                                   NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateProgramWithSource"));

    const double start = duo_seconds();
    const duosort_status status =
        DUO_CL_CALL(BuildProgram, built->handle, 1, &device->id, source.options, NULL, NULL);
    char *log = build_log(device, built->handle);
    duo_log("built in %.2f s with %s\n%s", duo_seconds() - start, source.options, log ? log : "");
    if (status != DUOSORT_OK) {
        duo_set_error("%s on %s; the build log says: %s", duosort_last_error(), device->facts.name,
                      log ? log : "");
        duo_cl.ReleaseProgram(built->handle);
    } else {
        duo_store_cached(device, &source, built->handle);
    }
    free(log);
    return status;
}

/* For a driver that chooses the sub-group width. Its first choice is adopted. If the next build
 * has yet another, the lanes are emulated.
 */
static void check_lanes(const duo_device *device, const duo_shape *shape, cl_kernel kernel,
                        duo_limits *limits) {
    const size_t group = shape->group;
    size_t width = 0;
    duo_cl.GetKernelSubGroupInfo(kernel, device->id, MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group,
                                 &group, sizeof width, &width, NULL);
    if (width == shape->lanes) {
        return;
    }
    if (shape->lanes == device->target.lanes && width >= MIN_NATIVE_LANES &&
        width <= MAX_NATIVE_LANES && group % width == 0) {
        limits->lanes = (unsigned)width;
    } else {
        limits->layer = DUO_LAYER_LOCAL;
    }
}

static duosort_status check_kernel(const duo_device *device, const duo_program *program,
                                   cl_kernel kernel, duo_limits *limits) {
    size_t max_group;
    cl_ulong local_size;
    DUO_TRY(DUO_CL_CALL(GetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE,
                        sizeof max_group, &max_group, NULL));
    DUO_TRY(DUO_CL_CALL(GetKernelWorkGroupInfo, kernel, device->id, CL_KERNEL_LOCAL_MEM_SIZE,
                        sizeof local_size, &local_size, NULL));
    if (max_group < program->shape.group) {
        limits->group = duo_min(limits->group, max_group);
    } else if (local_size > device->facts.local_size) {
        limits->local_size -= limits->local_size / 8;
    } else if (program->shape.layer == DUO_LAYER_SUBGROUP && !device->facts.can_require_lanes &&
               !device->facts.has_amdgcn) {
        check_lanes(device, &program->shape, kernel, limits);
    }
    return DUOSORT_OK;
}

/* Lowers the limits to what the built kernels report. */
static duosort_status check_kernels(const duo_device *device, const duo_program *program,
                                    duo_limits *limits) {
    cl_kernel kernels[DUO_KERNELS];
    DUO_TRY(duo_create_kernels(program, kernels));
    duosort_status status = DUOSORT_OK;
    for (duo_kernel_id id = 0; id < DUO_KERNELS && status == DUOSORT_OK; id++) {
        status = kernels[id] ? check_kernel(device, program, kernels[id], limits) : DUOSORT_OK;
    }
    duo_release_kernels(kernels);
    return status;
}

/* A kernel's limits are known only once it is built, so this builds until they hold. */
static duosort_status build(const duo_device *device, duo_built_program *built) {
    duo_limits limits = duo_initial_limits(&device->facts, &device->target);
    for (;;) {
        const duo_limits assumed = limits;
        DUO_TRY(duo_fit_shape(&device->target, &limits, &built->program));
        duosort_status status = compile(device, built);
        if (status != DUOSORT_OK && device->facts.has_amdgcn && limits.layer != DUO_LAYER_LOCAL) {
            limits.layer = DUO_LAYER_LOCAL; /* no specification promises ROCm's built-ins */
            continue;
        }
        DUO_TRY(status);
        status = check_kernels(device, &built->program, &limits);
        if (status == DUOSORT_OK && memcmp(&limits, &assumed, sizeof limits) == 0) {
            return DUOSORT_OK;
        }
        duo_cl.ReleaseProgram(built->handle);
        DUO_TRY(status);
    }
}

static duosort_status add_program(duo_device *device, const duo_variant *variant) {
    duo_built_program *built = malloc(sizeof *built);
    if (!built) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a program");
    }
    *built = (duo_built_program){.program = {.next = device->programs, .variant = *variant}};
    const duosort_status status = build(device, built);
    if (status == DUOSORT_OK) {
        device->programs = &built->program;
    } else {
        free(built);
    }
    return status;
}

duosort_status duo_build_program(duo_device *device, const duo_variant *variant) {
    DUO_TRY(duo_cl_load());
    pthread_mutex_lock(&device->lock);
    const duosort_status status =
        duo_find_program(device->programs, variant) ? DUOSORT_OK : add_program(device, variant);
    pthread_mutex_unlock(&device->lock);
    return status;
}

void duo_release_programs(duo_device *device) {
    while (device->programs) {
        duo_built_program *built = duo_built(device->programs);
        device->programs = built->program.next;
        duo_cl.ReleaseProgram(built->handle);
        free(built);
    }
}

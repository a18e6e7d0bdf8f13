#include "lib/opencl/runtime/programs.h"

#include "kernels/common/ops_args.h"
#include "kernels/common/sort_args.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SUB_GROUP_SIZE_FOR_NDRANGE = 0x2033 }; /* from OpenCL 2.1 */

const duo_kernel_facts duo_kernels[DUO_KERNELS] = {
    [DUO_SORT_CHUNKS] = {"sort_chunks", DUO_PROGRAM_MERGE, 6, sizeof(sort_args)},
    [DUO_MERGE_RUNS] = {"merge_runs", DUO_PROGRAM_MERGE, 6, sizeof(sort_args)},
    [DUO_RESET] = {"reset", DUO_PROGRAM_RADIX, 6, sizeof(sort_args)},
    [DUO_HISTOGRAM] = {"histogram", DUO_PROGRAM_RADIX, 6, sizeof(sort_args)},
    [DUO_SCHEDULE] = {"schedule", DUO_PROGRAM_RADIX, 6, sizeof(sort_args)},
    [DUO_COUNT_SPANS] = {"count_spans", DUO_PROGRAM_RADIX, 6, sizeof(sort_args)},
    [DUO_SCATTER] = {"scatter", DUO_PROGRAM_RADIX, 6, sizeof(sort_args)},
    [DUO_CUT_SPANS] = {"cut_spans", DUO_PROGRAM_LOCAL_SORT, 6, sizeof(sort_args)},
    [DUO_LOCAL_SORT] = {"local_sort", DUO_PROGRAM_LOCAL_SORT, 6, sizeof(sort_args)},
    [DUO_SORT_DEFERRED] = {"sort_deferred", DUO_PROGRAM_LOCAL_SORT, 6, sizeof(sort_args)},
    [DUO_SORT_BATCHES] = {"sort_batches", DUO_PROGRAM_SEGMENTS, 7, sizeof(sort_args)},
    [DUO_MERGE_BATCHES] = {"merge_batches", DUO_PROGRAM_SEGMENTS, 7, sizeof(sort_args)},
    [DUO_EXTRACT_KEYS] = {"extract_keys", DUO_PROGRAM_OPS, 2, sizeof(column_args)},
    [DUO_COPY_ELEMENTS] = {"copy_elements", DUO_PROGRAM_OPS, 2, sizeof(reorder_args)},
    [DUO_MOVE_ELEMENTS] = {"move_elements", DUO_PROGRAM_OPS, 3, sizeof(reorder_args)},
    [DUO_INVERT] = {"invert", DUO_PROGRAM_OPS, 2, sizeof(reorder_args)},
    [DUO_PAD] = {"pad", DUO_PROGRAM_OPS, 1, sizeof(column_args)},
    [DUO_ARRANGE_SLABS] = {"arrange_slabs", DUO_PROGRAM_OPS, 1, sizeof(reorder_args)},
    [DUO_SUM_SPANS_32] = {"sum_spans_32", DUO_PROGRAM_OPS, 2, sizeof(scan_args)},
    [DUO_SUM_SPANS_64] = {"sum_spans_64", DUO_PROGRAM_OPS, 2, sizeof(scan_args)},
    [DUO_SCAN_SPANS_32] = {"scan_spans_32", DUO_PROGRAM_OPS, 4, sizeof(scan_args)},
    [DUO_SCAN_SPANS_64] = {"scan_spans_64", DUO_PROGRAM_OPS, 4, sizeof(scan_args)},
    [DUO_SEARCH] = {"search", DUO_PROGRAM_OPS, 4, sizeof(search_args)},
    [DUO_ADD_RANKS] = {"add_ranks", DUO_PROGRAM_OPS, 3, sizeof(search_args)},
    [DUO_BOUNDS] = {"bounds", DUO_PROGRAM_OPS, 4, sizeof(search_args)},
    [DUO_BEST_OF_CHUNKS] = {"best_of_chunks", DUO_PROGRAM_OPS, 2, sizeof(top_args)},
    [DUO_MARK_CHUNKS] = {"mark_chunks", DUO_PROGRAM_OPS, 2, sizeof(top_args)},
    [DUO_COLLECT_CHUNKS] = {"collect_chunks", DUO_PROGRAM_OPS, 4, sizeof(top_args)},
};

static bool has_kernel(const duo_program *program, duo_kernel_id id) {
    return duo_kernels[id].program == program->variant.kind &&
           (id != DUO_COUNT_SPANS || program->shape.lookback == 0);
}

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
        kernels[id] = code == CL_SUCCESS && has_kernel(program, id)
                          ? duo_cl.CreateKernel(program->handle, duo_kernels[id].name, &code)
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
    duo_cl.GetProgramBuildInfo(handle, device->facts.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log) {
        duo_cl.GetProgramBuildInfo(handle, device->facts.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    }
    return log;
}

static duosort_status compile(const duo_device *device, duo_program *program) {
    duo_source source;
    duo_compose_source(device, &program->variant, &program->shape, &source);
    program->handle = duo_load_cached(device, &source);
    if (program->handle) {
        return DUOSORT_OK;
    }
    cl_int code;
    program->handle = duo_cl.CreateProgramWithSource(device->context, source.file_count,
                                                     source.files, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateProgramWithSource"));

    const double start = duo_seconds();
    const duosort_status status = DUO_CL_CALL(BuildProgram, program->handle, 1, &device->facts.id,
                                              source.options, NULL, NULL);
    char *log = build_log(device, program->handle);
    duo_log("built in %.2f s with %s\n%s", duo_seconds() - start, source.options, log ? log : "");
    if (status != DUOSORT_OK) {
        duo_set_error("%s on %s; the build log says: %s", duosort_last_error(), device->facts.name,
                      log ? log : "");
        duo_cl.ReleaseProgram(program->handle);
    } else {
        duo_store_cached(device, &source, program->handle);
    }
    free(log);
    return status;
}

/* The first width that a driver chooses is adopted. If it then chooses another, lanes are emulated.
 */
static void check_lanes(const duo_device *device, const duo_shape *shape, cl_kernel kernel,
                        duo_limits *limits) {
    const size_t group = shape->group;
    size_t width = 0;
    duo_cl.GetKernelSubGroupInfo(kernel, device->facts.id, MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                 sizeof group, &group, sizeof width, &width, NULL);
    if (width == shape->lanes) {
        return;
    }
    if (shape->lanes == device->target.lanes && width >= 8 && width <= 64 && group % width == 0) {
        limits->lanes = (unsigned)width;
    } else {
        limits->layer = DUO_LAYER_LOCAL;
    }
}

static duosort_status check_kernel(const duo_device *device, const duo_program *program,
                                   cl_kernel kernel, duo_limits *limits) {
    size_t max_group;
    cl_ulong local_size;
    DUO_TRY(DUO_CL_CALL(GetKernelWorkGroupInfo, kernel, device->facts.id, CL_KERNEL_WORK_GROUP_SIZE,
                        sizeof max_group, &max_group, NULL));
    DUO_TRY(DUO_CL_CALL(GetKernelWorkGroupInfo, kernel, device->facts.id, CL_KERNEL_LOCAL_MEM_SIZE,
                        sizeof local_size, &local_size, NULL));
    if (max_group < program->shape.group) {
        limits->group = duo_min(limits->group, max_group);
    } else if (local_size > device->facts.local_size) {
        limits->local_size -= limits->local_size / 8;
    } else if (program->shape.layer == DUO_LAYER_SUBGROUP && !device->facts.can_require_lanes) {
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
static duosort_status build(const duo_device *device, duo_program *program) {
    duo_limits limits = duo_initial_limits(device);
    for (;;) {
        const duo_limits assumed = limits;
        DUO_TRY(duo_fit_shape(&device->target, &program->variant, &limits, &program->shape));
        DUO_TRY(compile(device, program));
        const duosort_status status = check_kernels(device, program, &limits);
        if (status == DUOSORT_OK && memcmp(&limits, &assumed, sizeof limits) == 0) {
            return DUOSORT_OK;
        }
        duo_cl.ReleaseProgram(program->handle);
        DUO_TRY(status);
    }
}

const duo_program *duo_find_program(const duo_device *device, const duo_variant *variant) {
    const duo_program *program = device->programs;
    while (program && memcmp(&program->variant, variant, sizeof *variant) != 0) {
        program = program->next;
    }
    return program;
}

static duosort_status find_or_build(duo_device *device, const duo_variant *variant,
                                    const duo_program **program) {
    *program = duo_find_program(device, variant);
    if (*program) {
        return DUOSORT_OK;
    }
    duo_program *made = malloc(sizeof *made);
    if (!made) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a program");
    }
    *made = (duo_program){.next = device->programs, .variant = *variant};
    const duosort_status status = build(device, made);
    if (status != DUOSORT_OK) {
        free(made);
        return status;
    }
    *program = made;
    device->programs = made;
    return DUOSORT_OK;
}

duosort_status duo_build_program(duo_device *device, const duo_variant *variant,
                                 const duo_program **program) {
    DUO_TRY(duo_cl_load());
    pthread_mutex_lock(&device->lock);
    const duosort_status status = find_or_build(device, variant, program);
    pthread_mutex_unlock(&device->lock);
    return status;
}

void duo_release_programs(duo_device *device) {
    while (device->programs) {
        duo_program *program = device->programs;
        device->programs = program->next;
        duo_cl.ReleaseProgram(program->handle);
        free(program);
    }
}

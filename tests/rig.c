#include "tests/rig.h"

#include "lib/front.h"
#include "lib/opencl/plan.h"

test_rig rig;

static void open_rig(void) {
    use_config(DUOSORT_BACKEND_OPENCL, 0, NULL);
    const duo_device *chosen = bed.context->device;
    rig.device = chosen->facts.id;
    rig.context = chosen->context;
    ASSERT_CL(clRetainContext(rig.context));
    cl_int code;
    rig.queue = clCreateCommandQueue(rig.context, rig.device, 0, &code);
    ASSERT_CL(code);
}

cl_mem make_buffer(cl_mem_flags flags, size_t size, const void *contents) {
    cl_int code;
    cl_mem buffer = clCreateBuffer(rig.context, flags, size, NULL, &code);
    ASSERT_CL(code);
    if (contents) {
        ASSERT_CL(
            clEnqueueWriteBuffer(rig.queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
    }
    return buffer;
}

void read_buffer(cl_mem buffer, size_t size, void *contents) {
    ASSERT_CL(clEnqueueReadBuffer(rig.queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
}

/* The guards go into the buffers too, so every array lies at an offset. */
static duosort_status sort_buffers(duosort_plan *plan, size_t count, size_t padded_count,
                                   guarded_array arrays[ROLES]) {
    cl_mem memory[ROLES] = {NULL};
    for (size_t role = 0; role < ROLES; role++) {
        if (role > 0 && arrays[role].bytes && arrays[role].bytes == arrays[role - 1].bytes) {
            memory[role] = memory[role - 1];
            ASSERT_CL(clRetainMemObject(memory[role]));
        } else if (arrays[role].bytes) {
            memory[role] = make_buffer(CL_MEM_READ_WRITE, arrays[role].size, arrays[role].bytes);
        }
    }
    const duosort_cl_buffers buffers = {.struct_size = sizeof buffers,
                                        .count = count,
                                        .padded_count = padded_count,
                                        .keys = memory[KEYS],
                                        .keys_out = memory[KEYS_OUT],
                                        .values = memory[VALUES],
                                        .values_out = memory[VALUES_OUT],
                                        .permutation = memory[PERMUTATION],
                                        .inverse = memory[INVERSE],
                                        .keys_offset = GUARD,
                                        .keys_out_offset = GUARD,
                                        .values_offset = GUARD,
                                        .values_out_offset = GUARD,
                                        .permutation_offset = GUARD,
                                        .inverse_offset = GUARD};
    const duosort_status status = duosort_cl_sort(plan, rig.queue, &buffers, 0, NULL, NULL);
    for (size_t role = 0; role < ROLES; role++) {
        if (memory[role]) {
            read_buffer(memory[role], arrays[role].size, arrays[role].bytes);
            ASSERT_CL(clReleaseMemObject(memory[role]));
        }
    }
    return status;
}

void use_buffers(const char *target) {
    if (!rig.context) {
        open_rig();
    }
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.target = target;
    clear_bed();
    ASSERT_OK(duosort_cl_context_create(rig.context, rig.device, &config, &bed.context));
    bed.sort = sort_buffers;
}

sort_control control_of(const duosort_plan *plan) {
    sort_control control;
    ck_assert(plan->device->control_is_clean);
    read_buffer(plan->device->scratch.memory, sizeof control, &control);
    return control;
}

duo_shape shape_of(const duosort_plan *plan) {
    const duo_kernel_set *set = plan->device->kernel_sets;
    while (set->program->variant.kind == DUO_PROGRAM_OUTPUTS) {
        set = set->next;
    }
    return set->program->shape;
}

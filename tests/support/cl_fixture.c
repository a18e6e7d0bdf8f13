#include "tests/support/cl_fixture.h"

#include "lib/api/api.h"
#include "lib/opencl/runtime/plan.h"
#include "tests/support/reference.h"

opencl_fixture cl_fixture;

void assert_cl(cl_int code, const char *call_text) {
    if (code != CL_SUCCESS) {
        ck_abort_msg("%s gave %d", call_text, code);
    }
}

static void open_cl_fixture(void) {
    use_backend(DUOSORT_BACKEND_OPENCL, 0);
    const duo_device *chosen = fixture.context->devices[0];
    cl_fixture.device = chosen->facts.id;
    cl_fixture.context = chosen->context;
    ASSERT_CL(clRetainContext(cl_fixture.context));
    cl_fixture.queue = make_queue(cl_fixture.device, false);
}

cl_command_queue make_queue(cl_device_id device, bool out_of_order) {
    cl_command_queue_properties offered;
    ASSERT_CL(clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL));
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(
        cl_fixture.context, device,
        out_of_order ? offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0, &code);
    ASSERT_CL(code);
    return queue;
}

void split_over(const cl_command_queue *queues, cl_uint count) {
    cl_fixture.split_queues = queues;
    cl_fixture.split_count = count;
    fixture.made_by = NULL;
}

cl_mem make_buffer(cl_mem_flags flags, size_t size, const void *contents) {
    cl_int code;
    cl_mem buffer = clCreateBuffer(cl_fixture.context, flags, size, NULL, &code);
    ASSERT_CL(code);
    if (contents) {
        ASSERT_CL(clEnqueueWriteBuffer(cl_fixture.queue, buffer, CL_TRUE, 0, size, contents, 0,
                                       NULL, NULL));
        /* A blocking write only frees `contents`. Another queue could still see the old bytes. */
        ASSERT_CL(clFinish(cl_fixture.queue));
    }
    return buffer;
}

void read_buffer(cl_mem buffer, size_t size, void *contents) {
    ASSERT_CL(
        clEnqueueReadBuffer(cl_fixture.queue, buffer, CL_TRUE, 0, size, contents, 0, NULL, NULL));
}

/* Only the last queue's event is awaited, as any one is promised to do. They are released
 * through the library's table, where spies count them. */
static duosort_status sort_split(duosort_plan *plan, const duosort_cl_buffers *buffers) {
    cl_event events[DUO_MAX_DEVICES];
    const duosort_status status = duosort_cl_sort_split(
        plan, cl_fixture.split_count, cl_fixture.split_queues, buffers, 0, NULL, events);
    for (cl_uint i = cl_fixture.split_count; i-- > 0;) {
        if (status != DUOSORT_OK) {
            ASSERT_CL(clFinish(cl_fixture.split_queues[i]));
            continue;
        }
        ASSERT_CL(clWaitForEvents(1, &events[cl_fixture.split_count - 1]));
        ASSERT_CL(i + 1 < cl_fixture.split_count ? duo_cl.ReleaseEvent(events[i]) : CL_SUCCESS);
    }
    ASSERT_CL(status == DUOSORT_OK ? duo_cl.ReleaseEvent(events[cl_fixture.split_count - 1])
                                   : CL_SUCCESS);
    return status;
}

/* The guards go into the buffers too, so every array lies at an offset. */
static duosort_status enqueue(duosort_plan *plan, const call *what, const cl_mem *in) {
    enum { G = GUARD };
    const size_t count = what->count;
    const size_t segments = in[OFFSETS] ? what->others : 0;
    duosort_cl_column columns[MAX_COLUMNS];
    for (size_t i = 0, role = COLUMNS; i < what->later_keys + what->more_values; i++, role += 2) {
        columns[i] =
            (duosort_cl_column){in[role], in[role + 1], what->arrays[role].element_size, G, G};
    }
    const duosort_cl_column *later_keys = what->later_keys > 0 ? columns : NULL;
    /* clang-format off */
    const duosort_cl_buffers sort = {
        sizeof sort, count, what->padded_count, in[KEYS], in[KEYS_OUT], in[VALUES], in[VALUES_OUT],
        in[PERMUTATION], in[INVERSE], segments, in[OFFSETS], G, G, G, G, G, G, G, later_keys,
        what->more_values, what->more_values > 0 ? columns + what->later_keys : NULL, in[RANKS] ? what->others : 0, in[RANKS], G,
        in[GROUP_COUNT], G};
    const duosort_cl_unique_buffers unique = {
        sizeof unique, count, what->others, in[KEYS], in[KEYS_OUT], later_keys, in[OFFSETS],
        in[GROUP_SIZES], in[GROUPS], in[GROUP_COUNT], G, G, G, G, G, G};
    const duosort_cl_reduce_buffers reduce = {
        sizeof reduce, count, what->element_type, what->components, (duosort_reduction)what->mode,
        in[VALUES], in[VALUES_OUT], segments, in[OFFSETS], in[KEYS] ? what->others : 0, in[KEYS],
        in[KEYS_OUT], later_keys, in[GROUP_COUNT], G, G, G, G, G, G};
    const duosort_cl_bounds_buffers bounds = {
        sizeof bounds, count, what->others, in[KEYS], in[LOWER], in[UPPER], in[COUNTS],
        (duosort_absent)what->mode, what->fill, G, G, G, G};
    const duosort_cl_search_buffers search = {
        sizeof search, count, what->others, in[KEYS], in[QUERIES], in[LOWER], in[UPPER], G, G, G, G};
    const duosort_cl_scan_buffers scan = {
        sizeof scan, count, what->element_size, (duosort_scan_kind)what->mode, in[INPUT],
        in[OUTPUT], in[TOTAL], G, G, G, what->element_type, what->components};
    const duosort_cl_reorder_buffers reorder = {
        sizeof reorder, count, what->others, what->element_size, in[INDICES], in[INPUT], in[OUTPUT],
        G, G, G};
    /* clang-format on */
    switch (what->operation) {
    case SORT:
        return cl_fixture.split_count > 0
                   ? sort_split(plan, &sort)
                   : duosort_cl_sort(plan, cl_fixture.queue, &sort, 0, NULL, NULL);
    case TOP:
        return duosort_cl_top(plan, cl_fixture.queue, &sort, what->k, 0, NULL, NULL);
    case SELECT:
        return duosort_cl_select(plan, cl_fixture.queue, &sort, 0, NULL, NULL);
    case PARTITION:
        return duosort_cl_partition(plan, cl_fixture.queue, &sort, 0, NULL, NULL);
    case MERGE:
        return duosort_cl_merge(plan, cl_fixture.queue, &sort, 0, NULL, NULL);
    case UNIQUE:
        return duosort_cl_unique(plan, cl_fixture.queue, &unique, 0, NULL, NULL);
    case REDUCE:
        return duosort_cl_reduce(plan, cl_fixture.queue, &reduce, 0, NULL, NULL);
    case BOUNDS:
        return duosort_cl_bounds(plan, cl_fixture.queue, &bounds, 0, NULL, NULL);
    case SEARCH:
        return duosort_cl_search(plan, cl_fixture.queue, &search, 0, NULL, NULL);
    case SCAN:
        return duosort_cl_scan(plan, cl_fixture.queue, &scan, 0, NULL, NULL);
    case GATHER:
        return duosort_cl_gather(plan, cl_fixture.queue, &reorder, 0, NULL, NULL);
    case SCATTER:
        return duosort_cl_scatter(plan, cl_fixture.queue, &reorder, 0, NULL, NULL);
    default:
        return duosort_cl_invert(plan, cl_fixture.queue, &reorder, 0, NULL, NULL);
    }
}

static duosort_status run_on_buffers(duosort_plan *plan, const call *what) {
    const guarded_array *arrays = what->arrays;
    cl_mem memory[ROLES] = {NULL};
    for (size_t role = 0; role < ROLES; role++) {
        if (role > 0 && arrays[role].bytes && arrays[role].bytes == arrays[role - 1].bytes) {
            memory[role] = memory[role - 1];
            ASSERT_CL(clRetainMemObject(memory[role]));
        } else if (arrays[role].bytes) {
            memory[role] = make_buffer(CL_MEM_READ_WRITE, arrays[role].size, arrays[role].bytes);
        }
    }
    const duosort_status status = enqueue(plan, what, memory);
    for (size_t role = 0; role < ROLES; role++) {
        if (memory[role]) {
            read_buffer(memory[role], arrays[role].size, arrays[role].bytes);
            ASSERT_CL(clReleaseMemObject(memory[role]));
        }
    }
    return status;
}

void use_buffers(const char *target) {
    if (!cl_fixture.context) {
        open_cl_fixture();
    }
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.target = target;
    clear_fixture();
    ASSERT_OK(duosort_cl_context_create(cl_fixture.context, cl_fixture.device, &config,
                                        &fixture.context));
    fixture.run = run_on_buffers;
    cl_fixture.split_count = 0;
}

void add_unused_segments(call *what, size_t unused) {
    guarded_array *arrays = what->arrays;
    const guarded_array longer = make_array(what->others + 1 + unused, sizeof(uint32_t));
    make_keys(start_of(longer), DUOSORT_U32, what->others + 1 + unused, PATTERN_BITS, 1);
    memcpy(start_of(longer), start_of(arrays[OFFSETS]), (what->others + 1) * sizeof(uint32_t));
    free(arrays[OFFSETS].bytes);
    arrays[OFFSETS] = longer;
    arrays[GROUP_COUNT] = make_array(1, sizeof(uint32_t));
    store_number(start_of(arrays[GROUP_COUNT]), 0, sizeof(uint32_t), what->others);

    const size_t each = what->operation == TOP ? what->k : what->operation == REDUCE;
    for (size_t role = KEYS_OUT; each > 0 && role <= PERMUTATION;
         role += role == KEYS_OUT ? 2 : 1) {
        const guarded_array room =
            make_array((what->others + unused) * each, arrays[role].element_size);
        if (room.bytes) {
            memcpy(room.bytes, arrays[role].bytes, arrays[role].size);
        }
        free(arrays[role].bytes);
        arrays[role] = room;
    }
    what->others += unused;
}

sort_control control_of(const duosort_plan *plan) {
    sort_control control;
    ck_assert(plan->devices[0]->is_clean);
    read_buffer(plan->devices[0]->scratch.memory, sizeof control, &control);
    return control;
}

duo_shape shape_of(const duosort_plan *plan) {
    const duo_kernel_set *set = plan->devices[0]->kernel_sets;
    while (set->program->variant.kind == DUO_PROGRAM_OPS) {
        set = set->next;
    }
    return set->program->shape;
}

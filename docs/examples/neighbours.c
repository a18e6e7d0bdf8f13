/* A neighbour search whose data never leaves the device: cell ids, a sort on just the bits that the
 * cells need, the positions reordered, the cells' bounds, and a count of each particle's
 * neighbours. Events chain the steps on an out-of-order queue. Brute force checks the result. */
#include <duosort_cl.h>

#include <stdio.h>
#include <stdlib.h>

/* Positions are integers, so that the device and the host agree on every distance. */
enum { COUNT = 6000, RADIUS = 1000, SIDE = 20, CELLS = SIDE * SIDE * SIDE, SKIPPED = 77 };

static const char *source =
    "uint cell_of(int3 c) { return (c.z * SIDE + c.y) * SIDE + c.x; }\n"
    "kernel void find_cells(global const int4 *at, global uint *cells) {\n"
    "    cells[get_global_id(0)] = cell_of(at[get_global_id(0)].xyz / RADIUS);\n"
    "}\n"
    "kernel void count_neighbours(global const int4 *at, global const uint *lower,\n"
    "                             global const uint *upper, global uint *counts) {\n"
    "    const int3 own = at[get_global_id(0)].xyz;\n"
    "    uint count = 0;\n"
    "    for (int i = 0; i < 27; i++) {\n"
    "        const int3 c = own / RADIUS + (int3)(i % 3, i / 3 % 3, i / 9) - 1;\n"
    "        if (any(c < 0) || any(c >= SIDE)) continue;\n"
    "        for (uint j = lower[cell_of(c)]; j < upper[cell_of(c)]; j++) {\n"
    "            const int3 d = at[j].xyz - own;\n"
    "            count += d.x * d.x + d.y * d.y + d.z * d.z <= RADIUS * RADIUS;\n"
    "        }\n"
    "    }\n"
    "    counts[get_global_id(0)] = count;\n"
    "}\n";

enum { POSITIONS, SORTED, CELL_IDS, ORDER, LOWER, UPPER, COUNTS, RESULT, BUFFERS };
enum { CELLS_FOUND, KEYS_SORTED, REORDERED, BOUNDED, COUNTED, PUT_BACK, EVENTS };

static cl_command_queue queue;
static cl_program program;
static cl_mem buffers[BUFFERS];
static cl_event events[EVENTS];

static void require(duosort_status status) {
    if (status != DUOSORT_OK) {
        fprintf(stderr, "%s: %s\n", duosort_strerror(status), duosort_last_error());
        exit(EXIT_FAILURE);
    }
}

/* `arguments` ends with -1. */
static void launch(const char *name, const int *arguments, cl_uint waits, const cl_event *after,
                   cl_event *done) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; arguments[i] >= 0; i++) {
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[arguments[i]]);
    }
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, waits, after,
                               done) != CL_SUCCESS) {
        fprintf(stderr, "%s could not be launched\n", name);
        exit(EXIT_FAILURE);
    }
    clReleaseKernel(kernel);
}

/* One time step. Nothing here waits. */
static void enqueue_search(duosort_plan *plan) {
    launch("find_cells", (int[]){POSITIONS, CELL_IDS, -1}, 0, NULL, &events[CELLS_FOUND]);

    duosort_cl_buffers sort = DUOSORT_CL_BUFFERS_INIT;
    sort.count = COUNT;
    sort.keys = buffers[CELL_IDS];
    sort.permutation = buffers[ORDER];
    require(duosort_cl_sort(plan, queue, &sort, 1, &events[CELLS_FOUND], &events[KEYS_SORTED]));

    duosort_cl_reorder_buffers move = DUOSORT_CL_REORDER_BUFFERS_INIT;
    move.count = COUNT;
    move.element_size = sizeof(cl_int4);
    move.indices = buffers[ORDER];
    move.input = buffers[POSITIONS];
    move.output = buffers[SORTED];
    require(duosort_cl_gather(plan, queue, &move, 1, &events[KEYS_SORTED], &events[REORDERED]));

    duosort_cl_bounds_buffers bounds = DUOSORT_CL_BOUNDS_BUFFERS_INIT;
    bounds.count = COUNT;
    bounds.bin_count = CELLS;
    bounds.keys = buffers[CELL_IDS];
    bounds.lower = buffers[LOWER];
    bounds.upper = buffers[UPPER];
    require(duosort_cl_bounds(plan, queue, &bounds, 1, &events[KEYS_SORTED], &events[BOUNDED]));

    launch("count_neighbours", (int[]){SORTED, LOWER, UPPER, COUNTS, -1}, 2, &events[REORDERED],
           &events[COUNTED]);

    move.element_size = sizeof(cl_uint);
    move.input = buffers[COUNTS];
    move.output = buffers[RESULT];
    require(duosort_cl_scatter(plan, queue, &move, 1, &events[COUNTED], &events[PUT_BACK]));
}

static duosort_plan *make_plan(cl_context cl, cl_device_id device) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.max_count = COUNT;
    desc.flags = DUOSORT_PREPARE_PERMUTATION;
    while (CELLS > 1 << desc.end_bit) {
        desc.end_bit++;
    }
    duosort_context *context;
    duosort_plan *plan;
    require(duosort_cl_context_create(cl, device, NULL, &context));
    require(duosort_plan_create(context, &desc, &plan));
    duosort_context_destroy(context);
    return plan;
}

static int count_wrong(const cl_int4 *positions, const cl_uint *counts) {
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        cl_uint count = 0;
        for (int j = 0; j < COUNT; j++) {
            int square = 0;
            for (int axis = 0; axis < 3; axis++) {
                const int distance = positions[i].s[axis] - positions[j].s[axis];
                square += distance * distance;
            }
            count += square <= RADIUS * RADIUS;
        }
        wrong += count != counts[i];
    }
    return wrong;
}

int main(void) {
    static cl_int4 positions[COUNT];
    static cl_uint counts[COUNT];
    uint32_t random = 1;
    for (int i = 0; i < 3 * COUNT; i++) {
        random = random * 1664525 + 1013904223;
        positions[i / 3].s[i % 3] = (cl_int)(random >> 8) % (SIDE * RADIUS);
    }

    cl_platform_id platform;
    cl_device_id device;
    cl_command_queue_properties offered;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        puts("Skipped: there is no OpenCL device");
        return SKIPPED;
    }
    clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL);
    cl_context cl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue =
        clCreateCommandQueue(cl, device, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    char options[64];
    snprintf(options, sizeof options, "-DSIDE=%d -DRADIUS=%d", SIDE, RADIUS);
    program = clCreateProgramWithSource(cl, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, options, NULL, NULL);
    buffers[POSITIONS] =
        clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizeof positions, positions, NULL);
    for (int i = SORTED; i < BUFFERS; i++) {
        const size_t size = i == LOWER || i == UPPER ? CELLS * sizeof(cl_uint) : sizeof counts;
        buffers[i] = clCreateBuffer(cl, 0, i == SORTED ? sizeof positions : size, NULL, NULL);
    }

    duosort_plan *plan = make_plan(cl, device);
    enqueue_search(plan);
    clEnqueueReadBuffer(queue, buffers[RESULT], CL_TRUE, 0, sizeof counts, counts, 1,
                        &events[PUT_BACK], NULL);

    duosort_plan_destroy(plan);
    for (int i = 0; i < EVENTS; i++) {
        clReleaseEvent(events[i]);
    }
    for (int i = 0; i < BUFFERS; i++) {
        clReleaseMemObject(buffers[i]);
    }
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(cl);

    const int wrong = count_wrong(positions, counts);
    printf("%d of %d neighbour counts differ from brute force\n", wrong, COUNT);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

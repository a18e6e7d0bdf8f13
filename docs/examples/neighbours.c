/* One step of a particle code, first on the CPU and then on a device that the data never leaves.
 * It sorts the particles' arrays by cell, sums each cell's masses and lists each particle's
 * neighbours. Both must give the same bits, and brute force checks the list. */
#include <duosort_cl.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Positions are integers, so that this program's own arithmetic agrees everywhere too. A cell is
 * RADIUS wide, and a particle has about 30 neighbours. */
enum { COUNT = 4000, RADIUS = 1000, SIDE = 8, CELL_BITS = 9, CELLS = SIDE * SIDE * SIDE };
enum { MAX_PAIRS = 40 * COUNT, SKIPPED = 77 };

typedef struct {
    int32_t x[COUNT], y[COUNT], z[COUNT];
    float mass[COUNT];
    uint32_t cell[COUNT];
    uint32_t lower[CELLS], upper[CELLS]; /* each cell's particles */
    uint32_t sum_count, sum_cell[CELLS]; /* the cells that have particles */
    float sum[CELLS];                    /* of their masses */
    uint32_t first[COUNT + 1];           /* where each particle's neighbours start in the list */
    uint32_t list[MAX_PAIRS];
} particles;

static void require(duosort_status status) {
    if (status != DUOSORT_OK) {
        fprintf(stderr, "%s: %s\n", duosort_strerror(status), duosort_last_error());
        exit(EXIT_FAILURE);
    }
}

/* Takes over the context. */
static duosort_plan *make_plan(duosort_context *context) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.max_count = COUNT;
    desc.end_bit = CELL_BITS;
    desc.flags = DUOSORT_PREPARE_MORE_VALUES | DUOSORT_PREPARE_REDUCE;
    duosort_plan *plan;
    require(duosort_plan_create(context, &desc, &plan));
    duosort_context_destroy(context);
    return plan;
}

/* ---- On the CPU ---- */

static bool are_neighbours(const particles *p, uint32_t i, uint32_t j) {
    const int dx = p->x[i] - p->x[j];
    const int dy = p->y[i] - p->y[j];
    const int dz = p->z[i] - p->z[j];
    return i != j && dx * dx + dy * dy + dz * dz <= RADIUS * RADIUS;
}

static uint32_t cell_at(int x, int y, int z) { return (uint32_t)((z * SIDE + y) * SIDE + x); }

/* Lists particle i's neighbours from `at` on, and returns where they end. */
static uint32_t list_neighbours(particles *p, uint32_t i, uint32_t at) {
    for (int near = 0; near < 27; near++) {
        const int x = p->x[i] / RADIUS + near % 3 - 1;
        const int y = p->y[i] / RADIUS + near / 3 % 3 - 1;
        const int z = p->z[i] / RADIUS + near / 9 - 1;
        if (x < 0 || y < 0 || z < 0 || x >= SIDE || y >= SIDE || z >= SIDE) {
            continue;
        }
        for (uint32_t j = p->lower[cell_at(x, y, z)]; j < p->upper[cell_at(x, y, z)]; j++) {
            if (are_neighbours(p, i, j) && at < MAX_PAIRS) {
                p->list[at++] = j;
            }
        }
    }
    return at;
}

static void step_on_cpu(duosort_plan *plan, particles *p) {
    for (int i = 0; i < COUNT; i++) {
        p->cell[i] = cell_at(p->x[i] / RADIUS, p->y[i] / RADIUS, p->z[i] / RADIUS);
    }

    const duosort_column columns[] = {{p->x, NULL, sizeof *p->x},
                                      {p->y, NULL, sizeof *p->y},
                                      {p->z, NULL, sizeof *p->z},
                                      {p->mass, NULL, sizeof *p->mass}};
    duosort_arrays sort = DUOSORT_ARRAYS_INIT;
    sort.count = COUNT;
    sort.keys = p->cell;
    sort.more_value_count = sizeof columns / sizeof *columns;
    sort.more_values = columns;
    require(duosort_sort(plan, &sort));

    duosort_reduce_arrays sum = DUOSORT_REDUCE_ARRAYS_INIT;
    sum.count = COUNT;
    sum.element_type = DUOSORT_F32;
    sum.input = p->mass;
    sum.output = p->sum;
    sum.max_groups = CELLS;
    sum.keys = p->cell;
    sum.keys_out = p->sum_cell;
    sum.group_count = &p->sum_count;
    require(duosort_reduce(plan, &sum));

    duosort_bounds_arrays bounds = DUOSORT_BOUNDS_ARRAYS_INIT;
    bounds.count = COUNT;
    bounds.bin_count = CELLS;
    bounds.keys = p->cell;
    bounds.lower = p->lower;
    bounds.upper = p->upper;
    require(duosort_bounds(plan, &bounds));

    for (uint32_t i = 0; i < COUNT; i++) {
        p->first[i + 1] = list_neighbours(p, i, p->first[i]);
    }
}

/* ---- On a device, where particles are listed all at once: count, scan, then write. ---- */

static const char *source =
    "#define POSITIONS global const int *x, global const int *y, global const int *z\n"
    "#define BOUNDS global const uint *lower, global const uint *upper\n"
    "uint cell_at(int3 c) { return (c.z * SIDE + c.y) * SIDE + c.x; }\n"
    "kernel void find_cells(POSITIONS, global uint *cell) {\n"
    "    const uint i = get_global_id(0);\n"
    "    cell[i] = cell_at((int3)(x[i], y[i], z[i]) / RADIUS);\n"
    "}\n"
    "uint search(POSITIONS, BOUNDS, global uint *list, uint at, uint room) {\n"
    "    const uint i = get_global_id(0);\n"
    "    const int3 own = (int3)(x[i], y[i], z[i]);\n"
    "    for (int near = 0; near < 27; near++) {\n"
    "        const int3 c = own / RADIUS + (int3)(near % 3, near / 3 % 3, near / 9) - 1;\n"
    "        if (any(c < 0) || any(c >= SIDE)) continue;\n"
    "        for (uint j = lower[cell_at(c)]; j < upper[cell_at(c)]; j++) {\n"
    "            const int3 d = (int3)(x[j], y[j], z[j]) - own;\n"
    "            if (i == j || d.x * d.x + d.y * d.y + d.z * d.z > RADIUS * RADIUS) continue;\n"
    "            if (at < room) list[at] = j;\n"
    "            at++;\n"
    "        }\n"
    "    }\n"
    "    return at;\n"
    "}\n"
    "kernel void count_neighbours(POSITIONS, BOUNDS, global uint *first) {\n"
    "    first[get_global_id(0)] = search(x, y, z, lower, upper, 0, 0, 0);\n"
    "}\n"
    "kernel void list_neighbours(POSITIONS, BOUNDS, global uint *first, global uint *list) {\n"
    "    search(x, y, z, lower, upper, list, first[get_global_id(0)], MAX_PAIRS);\n"
    "}\n";

/* A buffer for each array of `particles`, in the same order. */
enum { X, Y, Z, MASS, CELL, LOWER, UPPER, SUM_COUNT, SUM_CELL, SUM, FIRST, LIST, END };
enum { CELLS_FOUND, SORTED, BOUNDED, COUNTED, SCANNED, LISTED, SUMMED, EVENTS };

static cl_command_queue queue;
static cl_program program;
static cl_mem buffers[END];
static cl_event events[EVENTS];

static void launch(const char *name, const int *arguments, const cl_event *after, cl_event *done) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; arguments[i] != END; i++) {
        clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[arguments[i]]);
    }
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, after ? 1 : 0, after,
                               done) != CL_SUCCESS) {
        fprintf(stderr, "%s could not be launched\n", name);
        exit(EXIT_FAILURE);
    }
    clReleaseKernel(kernel);
}

/* Nothing here waits: events chain the steps, on a queue that may be out of order. */
static void enqueue_step(duosort_plan *plan) {
    launch("find_cells", (int[]){X, Y, Z, CELL, END}, NULL, &events[CELLS_FOUND]);

    const duosort_cl_column columns[] = {
        {.input = buffers[X], .element_size = sizeof(cl_int)},
        {.input = buffers[Y], .element_size = sizeof(cl_int)},
        {.input = buffers[Z], .element_size = sizeof(cl_int)},
        {.input = buffers[MASS], .element_size = sizeof(cl_float)}};
    duosort_cl_buffers sort = DUOSORT_CL_BUFFERS_INIT;
    sort.count = COUNT;
    sort.keys = buffers[CELL];
    sort.more_value_count = sizeof columns / sizeof *columns;
    sort.more_values = columns;
    require(duosort_cl_sort(plan, queue, &sort, 1, &events[CELLS_FOUND], &events[SORTED]));

    duosort_cl_reduce_buffers sum = DUOSORT_CL_REDUCE_BUFFERS_INIT;
    sum.count = COUNT;
    sum.element_type = DUOSORT_F32;
    sum.input = buffers[MASS];
    sum.output = buffers[SUM];
    sum.max_groups = CELLS;
    sum.keys = buffers[CELL];
    sum.keys_out = buffers[SUM_CELL];
    sum.group_count = buffers[SUM_COUNT];
    require(duosort_cl_reduce(plan, queue, &sum, 1, &events[SORTED], &events[SUMMED]));

    duosort_cl_bounds_buffers bounds = DUOSORT_CL_BOUNDS_BUFFERS_INIT;
    bounds.count = COUNT;
    bounds.bin_count = CELLS;
    bounds.keys = buffers[CELL];
    bounds.lower = buffers[LOWER];
    bounds.upper = buffers[UPPER];
    require(duosort_cl_bounds(plan, queue, &bounds, 1, &events[SORTED], &events[BOUNDED]));

    launch("count_neighbours", (int[]){X, Y, Z, LOWER, UPPER, FIRST, END}, &events[BOUNDED],
           &events[COUNTED]);
    duosort_cl_scan_buffers scan = DUOSORT_CL_SCAN_BUFFERS_INIT;
    scan.count = COUNT + 1;
    scan.input = buffers[FIRST];
    require(duosort_cl_scan(plan, queue, &scan, 1, &events[COUNTED], &events[SCANNED]));
    launch("list_neighbours", (int[]){X, Y, Z, LOWER, UPPER, FIRST, LIST, END}, &events[SCANNED],
           &events[LISTED]);
}

static void step_on_device(cl_context cl, duosort_plan *plan, particles *p) {
    void *const starts[END + 1] = {p->x,     p->y,     p->z,          p->mass,     p->cell,
                                   p->lower, p->upper, &p->sum_count, p->sum_cell, p->sum,
                                   p->first, p->list,  p + 1};
    size_t sizes[END];
    for (int i = 0; i < END; i++) {
        sizes[i] = (size_t)((char *)starts[i + 1] - (char *)starts[i]);
        buffers[i] = clCreateBuffer(cl, CL_MEM_COPY_HOST_PTR, sizes[i], starts[i], NULL);
    }
    enqueue_step(plan);
    for (int i = 0; i < END; i++) {
        clEnqueueReadBuffer(queue, buffers[i], CL_TRUE, 0, sizes[i], starts[i], EVENTS, events,
                            NULL);
        clReleaseMemObject(buffers[i]);
    }
    for (int i = 0; i < EVENTS; i++) {
        clReleaseEvent(events[i]);
    }
}

/* ---- Setting up, and checking ---- */

static void run_on_cpu(particles *p) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    duosort_context *context;
    require(duosort_context_create(&config, &context));
    duosort_plan *plan = make_plan(context);
    step_on_cpu(plan, p);
    duosort_plan_destroy(plan);
}

static void run_on_device(cl_device_id device, particles *p) {
    cl_command_queue_properties offered;
    clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL);
    cl_context cl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue =
        clCreateCommandQueue(cl, device, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    char options[64];
    snprintf(options, sizeof options, "-DSIDE=%d -DRADIUS=%d -DMAX_PAIRS=%d", SIDE, RADIUS,
             MAX_PAIRS);
    program = clCreateProgramWithSource(cl, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, options, NULL, NULL);

    duosort_context *context;
    require(duosort_cl_context_create(cl, device, NULL, &context));
    duosort_plan *plan = make_plan(context);
    step_on_device(cl, plan, p);
    duosort_plan_destroy(plan);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(cl);
}

static uint32_t random_below(uint32_t end) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 8) % end;
}

static void scatter_particles(particles *p) {
    for (int i = 0; i < COUNT; i++) {
        p->x[i] = (int32_t)random_below(SIDE * RADIUS);
        p->y[i] = (int32_t)random_below(SIDE * RADIUS);
        p->z[i] = (int32_t)random_below(SIDE * RADIUS);
        p->mass[i] = 1.0F / (float)(1 + random_below(1000)); /* so that sums are rounded */
    }
}

static bool is_list_right(const particles *p) {
    uint32_t at = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        for (uint32_t j = 0; j < COUNT; j++) {
            if (are_neighbours(p, i, j) && (at == MAX_PAIRS || p->list[at++] != j)) {
                return false;
            }
        }
        if (at != p->first[i + 1]) {
            return false;
        }
    }
    return true;
}

int main(void) {
    static particles on_cpu;
    static particles on_device;
    scatter_particles(&on_cpu);
    on_device = on_cpu;

    run_on_cpu(&on_cpu);
    printf("%u neighbours in %u cells; cell %u has the mass %a\n", on_cpu.first[COUNT],
           on_cpu.sum_count, on_cpu.sum_cell[0], on_cpu.sum[0]);
    if (!is_list_right(&on_cpu)) {
        puts("The list differs from brute force");
        return EXIT_FAILURE;
    }

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        puts("Skipped: there is no OpenCL device");
        return SKIPPED;
    }
    run_on_device(device, &on_device);
    const bool same = memcmp((const char *)&on_cpu, (const char *)&on_device, sizeof on_cpu) == 0;
    puts(same ? "The device gives the same bits" : "The device gives other bits");
    return same ? EXIT_SUCCESS : EXIT_FAILURE;
}

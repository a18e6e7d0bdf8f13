/* duosort bench: qsort and both backends take turns on one input. */
#include "tools/progress.h"
#include "tools/timing.h"
#include "tools/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMPARISON(type)                                                                           \
    static int compare_##type(const void *a, const void *b) {                                      \
        return (*(const type *)a > *(const type *)b) - (*(const type *)a < *(const type *)b);      \
    }
COMPARISON(uint8_t)
COMPARISON(int8_t)
COMPARISON(uint16_t)
COMPARISON(int16_t)
COMPARISON(uint32_t)
COMPARISON(int32_t)
COMPARISON(uint64_t)
COMPARISON(int64_t)
COMPARISON(float)
COMPARISON(double)

static int (*const comparisons[])(const void *, const void *) = {
    [DUOSORT_U8] = compare_uint8_t,   [DUOSORT_I8] = compare_int8_t,
    [DUOSORT_U16] = compare_uint16_t, [DUOSORT_I16] = compare_int16_t,
    [DUOSORT_U32] = compare_uint32_t, [DUOSORT_I32] = compare_int32_t,
    [DUOSORT_U64] = compare_uint64_t, [DUOSORT_I64] = compare_int64_t,
    [DUOSORT_F32] = compare_float,    [DUOSORT_F64] = compare_double};

typedef struct {
    duosort_plan *plan;
    char name[256];
    double calls[MAX_ROUNDS];
    double sorts[MAX_ROUNDS]; /* without transfers */
} contestant;

static double time_qsort(const timed_input *input) {
    const size_t key_size = key_size_of(input->desc.key_type);
    memcpy(input->right_keys, input->keys, input->count * key_size);
    const double start = now_seconds();
    qsort(input->right_keys, input->count, key_size, comparisons[input->desc.key_type]);
    return now_seconds() - start;
}

static void time_backend(const timed_input *input, contestant *backend, size_t round) {
    const duosort_arrays arrays = fresh_call(input);
    const double start = now_seconds();
    require_ok(duosort_sort(backend->plan, &arrays));
    backend->calls[round] = now_seconds() - start;

    duosort_run run = DUOSORT_RUN_INIT;
    require_ok(duosort_last_run(&run));
    backend->sorts[round] = run.seconds;
    if (run.backend == DUOSORT_BACKEND_CPU) {
        snprintf(backend->name, sizeof backend->name, "cpu, %u thread%s", run.threads,
                 run.threads == 1 ? "" : "s");
    } else {
        snprintf(backend->name, sizeof backend->name, "opencl, %s", run.device);
    }
    if (!outputs_are_right(input)) {
        fail("%s: the output differs from qsort's", backend->name);
    }
}

static void print_line(const timed_input *input, const char *name, double *samples,
                       double baseline) {
    const double seconds = median_of(samples, input->rounds);
    printf("%12.3f %10.1f %9.1f  %s\n", seconds * 1e3, (double)input->count / seconds / 1e6,
           baseline / seconds, name);
}

int run_bench(int argc, char **argv) {
    static contestant backends[2];
    static double qsorts[MAX_ROUNDS];
    timed_input input = make_timed_input(argc, argv, (size_t)1 << 22, false);
    require_ok(make_plan(&input, DUOSORT_BACKEND_CPU, NULL, &backends[0].plan));
    const duosort_status opened =
        make_plan(&input, DUOSORT_BACKEND_OPENCL, NULL, &backends[1].plan);
    if (opened != DUOSORT_ERROR_NO_DEVICE) {
        require_ok(opened);
    }
    snprintf(backends[1].name, sizeof backends[1].name, "%s", duosort_last_error());

    /* The first round builds kernels and allocates, so it is run twice. */
    progress_start();
    progress_phase("timing");
    progress_expect((double)input.rounds + 1);
    for (size_t turn = 0; turn <= input.rounds; turn++) {
        const size_t round = turn > 0 ? turn - 1 : 0;
        qsorts[round] = time_qsort(&input);
        for (size_t i = 0; i < LENGTH(backends) && backends[i].plan; i++) {
            time_backend(&input, &backends[i], round);
        }
        progress_advance(1);
    }
    progress_stop();

    const double baseline = median_of(qsorts, input.rounds);
    printf("%zu uniform %s keys in host memory, median of %zu, outputs verified\n", input.count,
           type_name(input.desc.key_type), input.rounds);
    printf("%12s %10s %9s\n", "ms", "Mkeys/s", "x qsort");
    print_line(&input, "qsort", qsorts, baseline);
    print_line(&input, backends[0].name, backends[0].calls, baseline);
    if (backends[1].plan) {
        print_line(&input, backends[1].name, backends[1].calls, baseline);
        print_line(&input, "opencl, without transfers", backends[1].sorts, baseline);
    } else {
        printf("%12s %10s %9s  opencl: %s\n", "-", "-", "-", backends[1].name);
    }
    duosort_plan_destroy(backends[0].plan);
    duosort_plan_destroy(backends[1].plan);
    free_timed_input(&input);
    return EXIT_SUCCESS;
}

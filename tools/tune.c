/* duosort tune: changes one constant of the device's row at a time, and keeps what is faster and
 * gives the CPU backend's bytes. The log goes to standard error and the best row to standard
 * output. */
#include "tools/timing.h"
#include "tools/workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROW_SIZE = 512 };

/* A smaller gain may be noise. */
static const double worthwhile = 0.98;

typedef struct {
    char row[ROW_SIZE];
    double seconds;
} candidate;

/* The row as the device takes it: complete, and with the lane layer that it really has. */
static void settle_row(const char *target, char row[ROW_SIZE]) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_OPENCL;
    config.target = target;
    duosort_context *context;
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    require_ok(duosort_context_create(&config, &context));
    require_ok(duosort_context_device(context, &info));
    snprintf(row, ROW_SIZE, "%s", info.target);
    duosort_context_destroy(context);
}

/* Median seconds on the device; infinite, with a line in the log, for a row that fails. */
static double measure(const timed_input *input, const char *row, const char *label) {
    static double samples[MAX_ROUNDS + 1];
    duosort_plan *plan;
    const char *fault =
        make_plan(input, DUOSORT_BACKEND_OPENCL, row, &plan) ? duosort_last_error() : NULL;
    for (size_t round = 0; round <= input->rounds && !fault; round++) {
        const duosort_arrays arrays = fresh_call(input);
        duosort_run run = DUOSORT_RUN_INIT;
        if (duosort_sort(plan, &arrays) != DUOSORT_OK || duosort_last_run(&run) != DUOSORT_OK) {
            fault = duosort_last_error();
        } else if (!outputs_are_right(input)) {
            fault = "WRONG OUTPUT";
        }
        samples[round] = run.seconds;
    }
    const double seconds = fault ? (double)INFINITY : median_of(samples + 1, input->rounds);
    if (fault) {
        fprintf(stderr, "%-20s rejected: %.*s\n", label, (int)strcspn(fault, "\n"), fault);
    } else {
        fprintf(stderr, "%-20s %10.3f ms, verified\n", label, seconds * 1e3);
    }
    duosort_plan_destroy(plan);
    return seconds;
}

/* `values` is separated by spaces. */
static void sweep(const timed_input *input, const char *name, const char *values, candidate *best) {
    const candidate start = *best;
    for (const char *value = values; *value; value += strspn(value, " ")) {
        const int length = (int)strcspn(value, " ");
        char setting[64];
        char row[sizeof start.row + sizeof setting];
        snprintf(setting, sizeof setting, ",%s=%.*s,", name, length, value);
        snprintf(row, sizeof row, "%s%s", start.row, setting);
        value += length;
        if (strstr(start.row, setting)) {
            continue;
        }
        setting[strlen(setting) - 1] = '\0';
        const double seconds = measure(input, row, setting + 1);
        if (seconds < best->seconds * worthwhile) {
            best->seconds = seconds;
            settle_row(row, best->row);
        }
    }
}

static void sort_on_cpu(const timed_input *input) {
    duosort_plan *plan;
    duosort_arrays arrays = fresh_call(input);
    arrays.keys_out = input->right_keys;
    arrays.values_out = arrays.values ? input->right_values : NULL;
    require_ok(make_plan(input, DUOSORT_BACKEND_CPU, NULL, &plan));
    require_ok(duosort_sort(plan, &arrays));
    duosort_plan_destroy(plan);
}

int run_tune(int argc, char **argv) {
    timed_input input = make_timed_input(argc, argv, (size_t)1 << 24, true);
    candidate best;
    settle_row(NULL, best.row);
    sort_on_cpu(&input);
    fprintf(stderr, "%zu %s keys with %zu-byte values, from %s\n", input.count,
            type_name(input.desc.key_type), input.desc.value_size, best.row);
    best.seconds = measure(&input, best.row, "unchanged");

    const size_t key_size = key_size_of(input.desc.key_type);
    const bool heavy = key_size > 4 || input.desc.value_size > 0;
    sweep(&input, "rank", "match atomic", &best);
    sweep(&input, "lookback", "0 2 4 8", &best);
    if (!strstr(best.row, "layer=ptx")) {
        sweep(&input, "lanes", "8 16 32 64", &best);
    }
    sweep(&input, "group", "64 128 256", &best);
    sweep(&input, "keys", "8 16 24 30 36", &best);
    sweep(&input, heavy ? "heavy_resident" : "resident", "1 2 3 4 6", &best);
    if (heavy && key_size >= 4) {
        sweep(&input, "finish", "0 15 19 23", &best);
    }

    free_timed_input(&input);
    if (isinf(best.seconds)) {
        fail("no candidate sorted correctly");
    }
    printf("%s\n", best.row);
    return EXIT_SUCCESS;
}

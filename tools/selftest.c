/* duosort selftest: every operation, on the CPU and on each OpenCL device, against qsort. */
#include "tools/selftest.h"

#include "tools/command.h"
#include "tools/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 1000, LARGE = 200003, BINS = 5000, FIRST = 100, SEGMENTS = 4 };

static const uint32_t offsets[SEGMENTS + 1] = {0, 7, 7, 150000, LARGE};

typedef struct {
    uint64_t key;
    uint32_t position;
} entry;

static struct {
    uint64_t wide[LARGE];
    uint32_t narrow[LARGE]; /* below BINS */
    entry right[LARGE];
    uint64_t keys_out[LARGE];
    uint32_t indices[LARGE];
    uint32_t tables[3][LARGE];
} data;

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    return a->key != b->key ? (a->key > b->key ? 1 : -1) : (a->position > b->position ? 1 : -1);
}

static void sort_by_qsort(bool wide, size_t begin, size_t end) {
    for (size_t i = begin; i < end; i++) {
        data.right[i] = (entry){wide ? data.wide[i] : data.narrow[i], (uint32_t)i};
    }
    qsort(data.right + begin, end - begin, sizeof(entry), compare_entries);
}

/* Each check returns NULL, or what went wrong. */
static const char *const wrong = "the result is wrong";

static const char *check_sort(duosort_plan *plan, bool wide, size_t count, size_t kept,
                              size_t segments) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = count;
    arrays.keys = wide ? (void *)data.wide : data.narrow;
    arrays.keys_out = wide ? (void *)data.keys_out : data.tables[0];
    arrays.permutation = memset(data.indices, 0, sizeof data.indices);
    arrays.segment_count = segments;
    arrays.segment_offsets = segments > 0 ? offsets : NULL;
    if (kept < count ? duosort_top(plan, &arrays, kept) : duosort_sort(plan, &arrays)) {
        return duosort_last_error();
    }
    sort_by_qsort(wide, 0, segments > 0 ? 0 : count);
    for (size_t i = 0; i < segments; i++) {
        sort_by_qsort(wide, offsets[i], offsets[i + 1]);
    }
    for (size_t i = 0; i < kept; i++) {
        if ((wide ? data.keys_out[i] : data.tables[0][i]) != data.right[i].key ||
            data.indices[i] != data.right[i].position) {
            return wrong;
        }
    }
    return NULL;
}

/* After a sort of all the narrow keys. Counts, their prefix sums and searches must agree. */
static const char *check_tables(duosort_plan *plan) {
    uint32_t *const sums = data.tables[1];
    uint32_t *const found = data.tables[2];
    const duosort_bounds_arrays bounds = {sizeof bounds, LARGE, BINS, data.tables[0],
                                          .counts = sums};
    const duosort_scan_arrays scan = {sizeof scan, BINS, .input = sums};
    const duosort_search_arrays search = {sizeof search,  LARGE,       LARGE,
                                          data.tables[0], data.narrow, .lower = found};
    if (duosort_bounds(plan, &bounds) || duosort_scan(plan, &scan) ||
        duosort_search(plan, &search)) {
        return duosort_last_error();
    }
    for (size_t i = 0, first = 0; i < LARGE; i++) {
        first = data.right[i].key == data.right[first].key ? first : i;
        if (sums[data.right[i].key] != first || found[data.right[i].position] != first) {
            return wrong;
        }
    }
    return NULL;
}

static const char *check_moves(duosort_plan *plan) {
    uint32_t *const inverse = data.tables[1];
    const duosort_reorder_arrays invert = {sizeof invert, LARGE, .indices = data.indices,
                                           .output = inverse};
    const duosort_reorder_arrays scatter = {sizeof scatter, LARGE,        0, 8, inverse,
                                            data.wide,      data.keys_out};
    const duosort_reorder_arrays gather = {sizeof gather,  LARGE,         0, 4, inverse,
                                           data.tables[0], data.tables[2]};
    if (duosort_invert(plan, &invert) || duosort_scatter(plan, &scatter) ||
        duosort_gather(plan, &gather)) {
        return duosort_last_error();
    }
    for (size_t i = 0; i < LARGE; i++) {
        if (data.keys_out[i] != data.wide[data.right[i].position] ||
            data.tables[2][i] != data.narrow[i]) {
            return wrong;
        }
    }
    return NULL;
}

bool report_check(const char *check, const char *fault) {
    printf("  %-24s %s%s\n", check, fault ? "FAILED: " : "ok", fault ? fault : "");
    fflush(stdout);
    return !fault;
}

static bool check_backend(duosort_backend backend, const char *device) {
    const duosort_config config = {sizeof config, backend, .device = device};
    const duosort_desc narrow_keys = {sizeof narrow_keys, .key_type = DUOSORT_U32};
    const duosort_desc wide_keys = {sizeof wide_keys, .key_type = DUOSORT_U64};
    duosort_context *context;
    duosort_plan *narrow = NULL;
    duosort_plan *wide = NULL;
    const bool started = duosort_context_create(&config, &context) == DUOSORT_OK &&
                         duosort_plan_create(context, &narrow_keys, &narrow) == DUOSORT_OK &&
                         duosort_plan_create(context, &wide_keys, &wide) == DUOSORT_OK;
    bool passed = report_check("start", started ? NULL : duosort_last_error());
    if (started) {
        passed &= report_check("small sort", check_sort(narrow, false, SMALL, SMALL, 0));
        passed &= report_check("64-bit sort", check_sort(wide, true, LARGE, LARGE, 0));
        passed &= report_check("segmented sort", check_sort(narrow, false, LARGE, LARGE, SEGMENTS));
        passed &= report_check("top-k", check_sort(narrow, false, LARGE, FIRST, 0));
        passed &= report_check("32-bit sort", check_sort(narrow, false, LARGE, LARGE, 0));
        passed &= report_check("bounds, scan, search", check_tables(narrow));
        passed &= report_check("invert, scatter, gather", check_moves(narrow));
    }
    passed &= !started || check_table_operations(context);
    duosort_plan_destroy(narrow);
    duosort_plan_destroy(wide);
    duosort_context_destroy(context);
    return passed;
}

int run_selftest(int argc, char **argv) {
    if (next_option(argc, argv, (const struct option[]){{0}}) != -1 || optind < argc) {
        fail_usage("selftest takes no arguments");
    }
    make_keys(data.wide, DUOSORT_U64, LARGE, PATTERN_BITS, 1);
    for (size_t i = 0; i < LARGE; i++) {
        data.narrow[i] = (uint32_t)(data.wide[i] % BINS);
    }
    printf("duosort %s\ncpu\n", duosort_version());
    bool passed = check_backend(DUOSORT_BACKEND_CPU, NULL);

    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    size_t index = 0;
    for (; duosort_device_describe(index, &info) == DUOSORT_OK; index++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", index);
        printf("opencl %zu: %s (%s)\n", index, info.name, info.platform);
        passed &= check_backend(DUOSORT_BACKEND_OPENCL, number);
    }
    if (index == 0) {
        printf("opencl: skipped: %s\n", duosort_last_error());
    }
    puts(passed ? "passed" : "FAILED");
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

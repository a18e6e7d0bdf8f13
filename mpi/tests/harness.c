/* usage: suite RANKS [TEST...] */
#include "mpi/tests/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t own_rank;
size_t rank_count;
duosort_context *cpu_context;
char circumstances[128];

void fail_test(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: rank %zu of %zu expected %s\n  in: %s\n  last error: %s\n", file, line,
            own_rank, rank_count, condition, circumstances, duosort_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void expect_agreed(duosort_status status, duosort_status expected, size_t culprit,
                   const char *cause) {
    snprintf(circumstances, sizeof circumstances, "a failure with \"%s\"", cause);
    EXPECT(status == expected);
    char text[1024];
    snprintf(text, sizeof text, "rank %zu: ", culprit);
    EXPECT(strncmp(duosort_last_error(), text, strlen(text)) == 0);
    EXPECT(strstr(duosort_last_error(), cause));
    snprintf(text, sizeof text, "%s", duosort_last_error());
    MPI_Bcast(text, sizeof text, MPI_CHAR, 0, MPI_COMM_WORLD);
    EXPECT(strcmp(text, duosort_last_error()) == 0);
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    EXPECT(memory);
    return memory;
}

/* SplitMix64 (Steele, Lea and Flood). */
uint64_t next_random(uint64_t *state) {
    *state += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t x = (*state ^ *state >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static const struct {
    const char *name;
    void (*run)(void);
    bool only_by_name;
} tests[] = {
    {"key-types", test_key_types, false},
    {"random-sorts", test_random_sorts, false},
    {"longest-keys", test_longest_keys, false},
    {"bins", test_bins, false},
    {"threads", test_threads, false},
    {"communicators", test_communicators, false},
    {"node-shares", test_node_shares, false},
    {"bad-plans", test_bad_plans, false},
    {"bad-sorts", test_bad_sorts, false},
    {"bad-moves", test_bad_moves, false},
    {"failed-allocations", test_failed_allocations, false},
    {"failed-local-sorts", test_failed_local_sorts, false},
    {"scratch", test_scratch, false},
    {"traffic", test_traffic, false},
    {"backends", test_backends, true},
    {"long-messages", test_long_messages, true},
};

static void run_test(size_t number) {
    snprintf(circumstances, sizeof circumstances, "%s", tests[number].name);
    const double start = MPI_Wtime();
    tests[number].run();
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank == 0) {
        printf("%s passed on %zu ranks in %.1f s\n", tests[number].name, rank_count,
               MPI_Wtime() - start);
        fflush(stdout);
    }
}

static void run_tests(char **names, size_t name_count) {
    size_t found = 0;
    for (size_t i = 0; i < LENGTH(tests); i++) {
        bool is_named = false;
        for (size_t j = 0; j < name_count; j++) {
            is_named |= strcmp(names[j], tests[i].name) == 0;
        }
        found += is_named;
        if (is_named || (name_count == 0 && !tests[i].only_by_name)) {
            run_test(i);
        }
    }
    EXPECT(found == name_count);
}

static bool is_refused_without_mpi(void) {
    const duosort_desc desc = DUOSORT_DESC_INIT;
    duosort_mpi_plan *plan;
    return duosort_mpi_plan_create(NULL, &desc, MPI_COMM_WORLD, &plan) == DUOSORT_ERROR_INVALID &&
           strstr(duosort_last_error(), "not initialized");
}

int main(int argc, char **argv) {
    const bool was_refused = is_refused_without_mpi();
    int provided;
    int rank;
    int size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    own_rank = (size_t)rank;
    rank_count = (size_t)size;
    EXPECT(was_refused);
    snprintf(circumstances, sizeof circumstances,
             "the start; is MPIEXEC of the same MPI as MPICC?");
    EXPECT(argc > 1 && strtol(argv[1], NULL, 10) == size);

    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    config.threads = 1;
    EXPECT_OK(duosort_context_create(&config, &cpu_context));
    yield_while_waiting(true);
    run_tests(argv + 2, (size_t)argc - 2);
    yield_while_waiting(false);

    const duosort_desc desc = DUOSORT_DESC_INIT;
    duosort_mpi_plan *outlives_mpi;
    EXPECT_OK(duosort_mpi_plan_create(cpu_context, &desc, MPI_COMM_WORLD, &outlives_mpi));
    duosort_context_destroy(cpu_context);
    MPI_Finalize();
    duosort_mpi_plan_destroy(outlives_mpi);
    return is_refused_without_mpi() ? EXIT_SUCCESS : EXIT_FAILURE;
}

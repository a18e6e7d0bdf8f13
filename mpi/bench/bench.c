/* usage: mpiexec -n RANKS bench-mpi [--count N] [--rounds N] [--no-peers] [KEYS...]
 *
 * Times a sort across ranks beside its floor: one local sort, and one MPI_Alltoallv that spreads
 * the same bytes evenly. Each rank has one thread. The contestants take turns within a round, a
 * time is the slowest rank's, and a figure is the median over the rounds. */
#include "duosort_mpi.h"
#include "mpi/bench/peers.h"
#include "tools/workload.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROUNDS = 99 };

typedef struct {
    const char *name;
    duosort_key_type type;
    key_pattern pattern;
    bool has_values;   /* of 8 bytes */
    bool nearly_there; /* each rank's keys lie above the last rank's, but for a thousandth */
} workload;

static const workload workloads[] = {
    {"uniform-u64", DUOSORT_U64, PATTERN_UNIFORM, false, false},
    {"uniform-i32", DUOSORT_I32, PATTERN_UNIFORM, false, false},
    {"morton-u64", DUOSORT_U64, PATTERN_MORTON, true, false},
    {"edges-u64", DUOSORT_U64, PATTERN_EDGES, false, false},
    {"long-tail-f64", DUOSORT_F64, PATTERN_LONG_TAIL, false, false},
    {"amounts-f64", DUOSORT_F64, PATTERN_AMOUNTS, false, false},
    {"activations-f32", DUOSORT_F32, PATTERN_ACTIVATIONS, false, false},
    {"argsort-f32", DUOSORT_F32, PATTERN_NORMAL, true, false},
    {"times-u64", DUOSORT_U64, PATTERN_TIMES, false, true},
    {"cells-u32", DUOSORT_U32, PATTERN_CELLS, true, false},
    {"time-step-u32", DUOSORT_U32, PATTERN_TIME_STEP, true, true},
    {"short-u16", DUOSORT_U16, PATTERN_UNIFORM, false, false},
};

typedef struct {
    int rank;
    int ranks;
    size_t count;
    size_t rounds;
    duosort_context *context;
    peer peers[MAX_PEERS];
    size_t peer_count;
} settings;

/* A value is its element's position among all ranks' inputs. */
typedef struct {
    char *keys;
    uint64_t *values;
} elements;

typedef struct {
    const settings *given;
    const workload *load;
    size_t key_size;
    elements input;
    elements work;
    elements output;
    duosort_plan *local_plan;
    duosort_mpi_plan *plan;
} contest;

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "bench-mpi: %s\n", complaint);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        abort();
    }
}

static void check(duosort_status status) { require(status == DUOSORT_OK, duosort_last_error()); }

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    require(memory, "out of memory");
    return memory;
}

/* ---- Inputs, and the check of outputs ---- */

static uint64_t bits_at(const contest *run, const char *keys, size_t i) {
    if (run->key_size == sizeof(uint16_t)) {
        return ((const uint16_t *)keys)[i];
    }
    return run->key_size == sizeof(uint32_t) ? ((const uint32_t *)keys)[i]
                                             : ((const uint64_t *)keys)[i];
}

/* For unsigned keys of 4 or 8 bytes. */
static void lift_above_lower_ranks(const contest *run) {
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < run->given->count; i++) {
        const uint64_t key = bits_at(run, run->input.keys, i);
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    const uint64_t lift = (high - low - (high - low) / 1000) * (uint64_t)run->given->rank;
    for (size_t i = 0; i < run->given->count; i++) {
        if (run->key_size == sizeof(uint32_t)) {
            ((uint32_t *)run->input.keys)[i] += (uint32_t)lift;
        } else {
            ((uint64_t *)run->input.keys)[i] += lift;
        }
    }
}

static void make_input(const contest *run) {
    const size_t count = run->given->count;
    const uint64_t rank = (uint64_t)run->given->rank;
    make_keys(run->input.keys, run->load->type, count, run->load->pattern, PATTERN_VARIANTS * rank);
    if (run->load->nearly_there) {
        lift_above_lower_ranks(run);
    }
    for (size_t i = 0; run->input.values && i < count; i++) {
        run->input.values[i] = rank * count + i;
    }
}

typedef struct {
    uint64_t key; /* as a number that ascends with the order; the workloads have no NaN */
    uint64_t value;
} element;

static element element_at(const contest *run, const elements *from, size_t i) {
    const uint64_t bits = bits_at(run, from->keys, i);
    const uint64_t sign = UINT64_C(1) << (8 * run->key_size - 1);
    uint64_t key = run->load->type == DUOSORT_I32 ? bits ^ sign : bits;
    if (run->load->type == DUOSORT_F32 || run->load->type == DUOSORT_F64) {
        key = bits & sign ? sign - (bits ^ sign) : sign + bits;
    }
    return (element){key, from->values ? from->values[i] : 0};
}

static uint64_t hash_of(element one) {
    const uint64_t mixed = (one.key ^ one.key >> 31) * UINT64_C(0x9e3779b97f4a7c15) + one.value;
    return (mixed ^ mixed >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

/* Keys and then values ascend across all ranks, and the elements' hashes have the input's sum. */
static void verify(const contest *run, const elements *sorted) {
    const settings *given = run->given;
    const element last = element_at(run, sorted, given->count - 1);
    element previous = {0, 0};
    MPI_Sendrecv(&last, 2, MPI_UINT64_T,
                 given->rank + 1 < given->ranks ? given->rank + 1 : MPI_PROC_NULL, 0, &previous, 2,
                 MPI_UINT64_T, given->rank > 0 ? given->rank - 1 : MPI_PROC_NULL, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    uint64_t difference = 0;
    bool ascends = true;
    for (size_t i = 0; i < given->count; i++) {
        const element next = element_at(run, sorted, i);
        ascends &= (previous.key < next.key) |
                   ((previous.key == next.key) & (previous.value <= next.value));
        difference += hash_of(next) - hash_of(element_at(run, &run->input, i));
        previous = next;
    }
    MPI_Allreduce(MPI_IN_PLACE, &difference, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    require(ascends && difference == 0, "an output is wrong");
}

/* ---- The contestants. Each starts from a fresh copy of the input, and returns its seconds. ----
 */

static double start_clock(const contest *run) {
    memcpy(run->work.keys, run->input.keys, run->given->count * run->key_size);
    if (run->input.values) {
        memcpy(run->work.values, run->input.values, run->given->count * sizeof(uint64_t));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static double stop_clock(double start) {
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static double time_local_sort(const contest *run, bool in_place) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = run->given->count;
    arrays.keys = run->work.keys;
    arrays.values = run->work.values;
    arrays.keys_out = in_place ? NULL : run->output.keys;
    arrays.values_out = in_place ? NULL : run->output.values;
    const double start = start_clock(run);
    check(duosort_sort(run->local_plan, &arrays));
    return stop_clock(start);
}

static void spread_evenly(const settings *given, const void *from, void *to, size_t element_size) {
    const size_t ranks = (size_t)given->ranks;
    int *counts = allocate(2 * ranks, sizeof *counts);
    int *places = counts + ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        counts[rank] = (int)(given->count / ranks * element_size);
        places[rank] = counts[rank] * (int)rank;
    }
    MPI_Alltoallv(from, counts, places, MPI_BYTE, to, counts, places, MPI_BYTE, MPI_COMM_WORLD);
    free(counts);
}

static double time_exchange(const contest *run) {
    const double start = start_clock(run);
    spread_evenly(run->given, run->work.keys, run->output.keys, run->key_size);
    if (run->work.values) {
        spread_evenly(run->given, run->work.values, run->output.values, sizeof(uint64_t));
    }
    return stop_clock(start);
}

static double time_sort(const contest *run, bool in_place) {
    duosort_mpi_arrays arrays = DUOSORT_MPI_ARRAYS_INIT;
    arrays.count = run->given->count;
    arrays.keys = run->work.keys;
    arrays.values = run->work.values;
    arrays.keys_out = in_place ? NULL : run->output.keys;
    arrays.values_out = in_place ? NULL : run->output.values;
    const double start = start_clock(run);
    check(duosort_mpi_sort(run->plan, &arrays, NULL));
    const double seconds = stop_clock(start);
    verify(run, in_place ? &run->work : &run->output);
    return seconds;
}

static double time_peer(const contest *run, const peer *other) {
    const double start = start_clock(run);
    other->sort((int32_t *)run->work.keys, run->given->count);
    const double seconds = stop_clock(start);
    verify(run, &run->work);
    return seconds;
}

/* ---- Rounds ---- */

enum {
    LOCAL,
    EXCHANGE,
    SORT,
    OVER_FLOOR,
    OVER_FLOOR_IN_PLACE,
    OVER_US,
    FIGURES = OVER_US + MAX_PEERS
};

/* Peers work in place, and are set against the sort in place. */
static void run_round(const contest *run, size_t peer_count, size_t round,
                      double figures[FIGURES][MAX_ROUNDS]) {
    const double local = figures[LOCAL][round] = time_local_sort(run, false);
    const double exchange = figures[EXCHANGE][round] = time_exchange(run);
    figures[SORT][round] = time_sort(run, false);
    figures[OVER_FLOOR][round] = figures[SORT][round] / (local + exchange);
    const double in_place = time_sort(run, true);
    figures[OVER_FLOOR_IN_PLACE][round] = in_place / (time_local_sort(run, true) + exchange);
    for (size_t i = 0; i < peer_count; i++) {
        figures[OVER_US + i][round] = time_peer(run, &run->given->peers[i]) / in_place;
    }
}

static void run_rounds(const contest *run) {
    const settings *given = run->given;
    const size_t peer_count = run->load->type == DUOSORT_I32 ? given->peer_count : 0;
    double figures[FIGURES][MAX_ROUNDS];
    run_round(run, 0, 0, figures); /* allocates and touches all memory */
    for (size_t round = 0; round < given->rounds; round++) {
        run_round(run, peer_count, round, figures);
    }
    if (given->rank > 0) {
        return;
    }
    printf("%-16s %6s %5d", run->load->name, run->load->has_values ? "8" : "0", given->ranks);
    for (size_t i = 0; i < OVER_US; i++) {
        const double median = median_of(figures[i], given->rounds);
        printf(" %11.*f", i <= SORT ? 1 : 2, i <= SORT ? 1000 * median : median);
    }
    for (size_t i = 0; i < peer_count; i++) {
        printf("  %s takes %.1f times as long.", given->peers[i].name,
               median_of(figures[OVER_US + i], given->rounds));
    }
    printf("\n");
    fflush(stdout);
}

static void run_contest(const settings *given, const workload *load) {
    contest run = {.given = given, .load = load, .key_size = key_size_of(load->type)};
    elements *const copies[] = {&run.input, &run.work, &run.output};
    for (size_t i = 0; i < 3; i++) {
        copies[i]->keys = allocate(given->count, run.key_size);
        copies[i]->values = load->has_values ? allocate(given->count, sizeof(uint64_t)) : NULL;
    }
    make_input(&run);
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = load->type;
    desc.value_size = load->has_values ? sizeof(uint64_t) : 0;
    check(duosort_plan_create(given->context, &desc, &run.local_plan));
    check(duosort_mpi_plan_create(given->context, &desc, MPI_COMM_WORLD, &run.plan));
    run_rounds(&run);
    duosort_mpi_plan_destroy(run.plan);
    duosort_plan_destroy(run.local_plan);
    for (size_t i = 0; i < 3; i++) {
        free(copies[i]->keys);
        free(copies[i]->values);
    }
}

/* ---- The command line ---- */

static size_t read_number(const char *text, size_t most, const char *complaint) {
    char *end;
    const double number = strtod(text, &end);
    require(*end == '\0' && number >= 1 && number <= (double)most, complaint);
    return (size_t)number;
}

static void read_options(int argc, char **argv, settings *given) {
    static const struct option options[] = {{"count", required_argument, NULL, 'c'},
                                            {"rounds", required_argument, NULL, 'r'},
                                            {"no-peers", no_argument, NULL, 'n'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'c') {
            given->count = read_number(optarg, INT_MAX / 8, "--count takes 1 to 2^28 - 1");
        } else if (option == 'r') {
            given->rounds = read_number(optarg, MAX_ROUNDS, "--rounds takes 1 to 99");
        } else {
            require(option == 'n', "usage: [--count N] [--rounds N] [--no-peers] [KEYS...]");
            given->peer_count = 0;
        }
    }
}

int main(int argc, char **argv) {
    settings given = {.count = 10000000, .rounds = 3};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &given.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &given.ranks);
    given.peer_count = start_peers(given.peers);
    read_options(argc, argv, &given);
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    config.threads = 1;
    check(duosort_context_create(&config, &given.context));

    if (given.rank == 0) {
        printf("%-16s %6s %5s %11s %11s %11s %11s %11s\n", "keys", "values", "ranks", "local ms",
               "exchange ms", "sort ms", "over floor", "in place");
    }
    int found = 0;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        bool is_named = false;
        for (int j = optind; j < argc; j++) {
            is_named |= strcmp(argv[j], workloads[i].name) == 0;
        }
        found += is_named;
        if (is_named || optind == argc) {
            run_contest(&given, &workloads[i]);
        }
    }
    require(found == argc - optind, "some keys are unknown; a run without names lists all");
    duosort_context_destroy(given.context);
    stop_peers();
    MPI_Finalize();
    return EXIT_SUCCESS;
}

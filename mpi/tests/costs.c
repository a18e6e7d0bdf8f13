/* The manual's bounds on memory, rounds, messages and bytes. */
#include "mpi/plan.h"
#include "mpi/tests/spies.h"
#include "mpi/tests/trial.h"

#include <stdio.h>

/* ---- Scratch ---- */

static void expect_scratch_bounded(const recipe *how, size_t row_size, bool with_route) {
    trial run;
    start_trial(how, &run);
    duosort_mpi_route *route = NULL;
    size_t promised;
    start_watching();
    duosort_mpi_plan *plan = plan_for(how, cpu_context);
    EXPECT_OK(duosort_mpi_scratch_size(plan, &run.arrays, with_route, &promised));
    EXPECT_OK(duosort_mpi_sort(plan, &run.arrays, with_route ? &route : NULL));
    stop_watching();
    expect_sorted(&run);
    EXPECT(own_bytes_held() <= promised);
    const size_t tables = 4096 + (1024 + ((size_t)32 << plan->digit_bits)) * rank_count;
    EXPECT(promised <= 2 * run.room * (row_size + (with_route ? 8 : 0)) + tables);

    start_watching();
    EXPECT_OK(duosort_mpi_sort(plan, &run.arrays, NULL));
    if (with_route) {
        EXPECT_OK(duosort_mpi_forward(route, 4, run.data[0].input, run.data[0].input));
    }
    stop_watching();
    EXPECT(seen.own_allocations == 0);
    duosort_mpi_route_destroy(route);
    duosort_mpi_plan_destroy(plan);
    EXPECT(own_bytes_held() == 0);
    end_trial(&run);
}

void test_scratch(void) {
    recipe how = plain_recipe();
    how.total = 30000;
    how.desc.value_size = 100;
    expect_scratch_bounded(&how, 104, false);

    how.keys = KEYS_EQUAL;
    how.input = SPREAD_ON_ONE;
    how.share = DUOSORT_MPI_EVEN;
    how.has_origins = true;
    expect_scratch_bounded(&how, 112, true);

    how = plain_recipe();
    how.total = 150000;
    how.input = SPREAD_ON_ONE;
    how.desc.key_type = DUOSORT_U8;
    how.desc.value_size = 0;
    expect_scratch_bounded(&how, 1, false);
}

/* ---- Traffic ---- */

typedef struct {
    size_t leaving; /* elements of this rank that end on another */
    size_t peers;   /* the ranks that get those */
} departures;

/* For equal counts and shares. */
static departures find_departures(const trial *run) {
    departures found = {0, 0};
    for (size_t peer = 0; peer < rank_count; peer++) {
        size_t leaving = 0;
        for (size_t i = peer * run->count; peer != own_rank && i < (peer + 1) * run->count; i++) {
            leaving += run->order[i] / run->count == own_rank;
        }
        found.leaving += leaving;
        found.peers += leaving > 0;
    }
    return found;
}

/* The formulas of docs/mpi.md, for keys of one word. */
static void expect_formulas_hold(size_t key_bits) {
    const size_t p = rank_count;
    const size_t d = p <= 16 ? 8 : p <= 64 ? 6 : 4;
    const size_t digits = (key_bits + d - 1) / d;
    const size_t most_rounds = 13 + 2 * digits;
    const size_t most_bytes = 56 + 132 * p + 24 * (p - 1) * (digits << d);
    EXPECT(seen.rounds <= most_rounds);
    EXPECT(seen.control_bytes <= most_bytes);
    if (own_rank == p / 2) {
        printf("  %s: %zu of at most %zu rounds, %zu of at most %zu bytes in them, %zu messages, "
               "%zu bytes of elements\n",
               circumstances, seen.rounds, most_rounds, seen.control_bytes, most_bytes,
               seen.messages, seen.element_bytes);
    }
}

static void expect_exchange(const departures *expected, bool is_dense, size_t row_size,
                            size_t messages_for_peer) {
    EXPECT(seen.element_bytes == expected->leaving * row_size);
    EXPECT(seen.dense_exchanges == is_dense);
    EXPECT(seen.messages == (is_dense ? 0 : messages_for_peer * expected->peers));
}

/* With `max_block`, no count that MPI gets may pass it. */
static void watch_sort(const char *name, key_kind_of_trial keys, bool is_dense, size_t max_block) {
    snprintf(circumstances, sizeof circumstances, "%s", name);
    recipe how = plain_recipe();
    how.desc.key_type = DUOSORT_U64;
    how.desc.value_size = max_block ? 0 : 4;
    how.total = 1000 * rank_count;
    how.keys = keys;
    duosort_mpi_plan *plan = plan_for(&how, cpu_context);
    plan->exchange.max_block = max_block ? max_block : plan->exchange.max_block;
    trial run;
    start_trial(&how, &run);
    const departures expected = find_departures(&run);

    duosort_mpi_route *route;
    start_watching();
    EXPECT_OK(duosort_mpi_sort(plan, &run.arrays, &route));
    stop_watching();
    expect_sorted(&run);
    expect_formulas_hold(64);
    expect_exchange(&expected, is_dense, 8 + how.desc.value_size, 2);
    EXPECT(keys != KEYS_TIME_STEP || seen.farthest_peer <= 1);
    EXPECT(seen.largest_count <= plan->exchange.max_block);

    start_watching();
    EXPECT_OK(duosort_mpi_forward(route, 8, run.data[0].input, run.data[0].input));
    stop_watching();
    expect_exchange(&expected, is_dense, 8, 1);
    EXPECT(seen.rounds == 1U + is_dense && seen.sorts == 0);
    EXPECT(seen.largest_count <= plan->exchange.max_block);

    duosort_mpi_route_destroy(route);
    duosort_mpi_plan_destroy(plan);
    end_trial(&run);
}

void test_traffic(void) {
    watch_sort("random keys", KEYS_RANDOM, rank_count > 1, 0);
    watch_sort("skewed keys", KEYS_SKEWED, rank_count > 1, 0);
    watch_sort("a time step", KEYS_TIME_STEP, rank_count == 2, 0);
    watch_sort("equal keys", KEYS_EQUAL, false, 0);
    watch_sort("random keys in blocks", KEYS_RANDOM, rank_count > 1, 100);
    watch_sort("falling keys in blocks", KEYS_FALLING, rank_count == 2, 100);
}

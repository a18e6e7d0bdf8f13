/* A failure on one rank, the culprit, is every rank's. */
#include "mpi/tests/spies.h"
#include "mpi/tests/trial.h"

#include <stdlib.h>
#include <string.h>

static size_t culprit(void) { return rank_count / 2; }

static bool is_culprit(void) { return own_rank == culprit(); }

static void expect_local_failure(duosort_status status, const char *message) {
    EXPECT(status == DUOSORT_ERROR_INVALID && strcmp(duosort_last_error(), message) == 0);
}

/* ---- Plans ---- */

static void expect_no_plan(const duosort_desc *good, const duosort_desc *bad, duosort_status status,
                           const char *cause) {
    duosort_mpi_plan *plan = (duosort_mpi_plan *)&plan;
    expect_agreed(
        duosort_mpi_plan_create(cpu_context, is_culprit() ? bad : good, MPI_COMM_WORLD, &plan),
        status, culprit(), cause);
    EXPECT(!plan);
}

#define WITH(good, change) (bad = (good), bad.change, &bad)

static void expect_differences_found(void) {
    const duosort_later_key later = {DUOSORT_BYTES, DUOSORT_ASCENDING, 3, 8};
    const duosort_later_key longer = {DUOSORT_BYTES, DUOSORT_ASCENDING, 4, 8};
    const duosort_status invalid = DUOSORT_ERROR_INVALID;
    duosort_desc good = DUOSORT_DESC_INIT;
    good.record_size = 16;
    good.later_key_count = 1;
    good.later_keys = &later;
    duosort_desc bad;
    expect_no_plan(&good, WITH(good, key_type = DUOSORT_I32), invalid,
                   "desc.key_type is 6, which differs from 5 on rank 0");
    expect_no_plan(&good, WITH(good, order = DUOSORT_DESCENDING), invalid, "desc.order");
    expect_no_plan(&good, WITH(good, float_order = DUOSORT_FLOAT_TOTAL), invalid, "float_order");
    expect_no_plan(&good, WITH(good, value_size = 8), invalid, "desc.value_size");
    expect_no_plan(&good, WITH(good, record_size = 20), invalid, "desc.record_size");
    expect_no_plan(&good, WITH(good, key_offset = 4), invalid, "desc.key_offset");
    expect_no_plan(&good, WITH(good, begin_bit = 1), invalid, "desc.begin_bit");
    expect_no_plan(&good, WITH(good, end_bit = 31), invalid, "desc.end_bit");
    expect_no_plan(&good, WITH(good, flags = DUOSORT_ONE_BASED), invalid, "desc.flags");
    expect_no_plan(&good, WITH(good, later_key_count = 0), invalid, "desc.later_keys is given");
    bad.later_keys = NULL;
    expect_no_plan(&good, &bad, invalid, "desc.later_key_count is 0, which differs");
    expect_no_plan(&good, WITH(good, later_keys = &longer), invalid, "later_keys[0].key_size");
}

static void expect_intercommunicator_refused(const duosort_desc *desc) {
    MPI_Comm half;
    MPI_Comm both;
    MPI_Comm_split(MPI_COMM_WORLD, (int)own_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - (int)own_rank % 2, 0, &both);
    duosort_mpi_plan *plan;
    expect_local_failure(duosort_mpi_plan_create(cpu_context, desc, both, &plan),
                         "comm is not an intracommunicator");
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

void test_bad_plans(void) {
    const duosort_desc good = DUOSORT_DESC_INIT;
    duosort_desc bad;
    expect_no_plan(&good, NULL, DUOSORT_ERROR_INVALID, "desc is NULL");
    expect_no_plan(&good, WITH(good, struct_size = 0), DUOSORT_ERROR_INVALID, "_INIT");
    expect_no_plan(&good, WITH(good, key_type = 99), DUOSORT_ERROR_INVALID, "key_type is 99");
    expect_no_plan(&good, WITH(good, index_size = 3), DUOSORT_ERROR_INVALID, "index_size is 3");
    expect_no_plan(&good, WITH(good, layout = DUOSORT_LAYOUT_SLAB), DUOSORT_ERROR_UNSUPPORTED,
                   "SLAB");
    duosort_mpi_plan *plan;
    expect_agreed(
        duosort_mpi_plan_create(cpu_context, &good, MPI_COMM_WORLD, is_culprit() ? NULL : &plan),
        DUOSORT_ERROR_INVALID, culprit(), "plan is NULL");
    expect_local_failure(duosort_mpi_plan_create(cpu_context, &good, MPI_COMM_NULL, &plan),
                         "comm is MPI_COMM_NULL");
    if (rank_count > 1) {
        expect_differences_found();
        expect_intercommunicator_refused(&good);
    }

    /* One description, spelled in two ways. The second is of the first release's length. */
    bad = (duosort_desc){.struct_size = offsetof(duosort_desc, key_size),
                         .max_count = 1000,
                         .index_size = 8,
                         .end_bit = 32,
                         .flags = DUOSORT_PREPARE_INVERSE,
                         .later_key_count = 99};
    EXPECT_OK(
        duosort_mpi_plan_create(cpu_context, is_culprit() ? &bad : &good, MPI_COMM_WORLD, &plan));
    duosort_mpi_plan_destroy(plan);
    duosort_mpi_plan_destroy(NULL);
}

/* ---- Sorts ---- */

typedef struct {
    duosort_mpi_plan *plan;
    trial run;
} fixture;

static void start_fixture(const recipe *how, fixture *made) {
    made->plan = plan_for(how, cpu_context);
    start_trial(how, &made->run);
}

/* The plan must still sort. */
static void end_fixture(fixture *used) {
    EXPECT_OK(duosort_mpi_sort(used->plan, &used->run.arrays, NULL));
    expect_sorted(&used->run);
    end_trial(&used->run);
    duosort_mpi_plan_destroy(used->plan);
}

static void expect_no_sort(fixture *with, const duosort_mpi_arrays *bad, duosort_status status,
                           const char *cause) {
    duosort_mpi_route *route = (duosort_mpi_route *)&route;
    expect_agreed(duosort_mpi_sort(with->plan, is_culprit() ? bad : &with->run.arrays, &route),
                  status, culprit(), cause);
    EXPECT(!route);
    expect_inputs_intact(&with->run);
}

static void expect_bad_fields_found(fixture *with) {
    const duosort_status invalid = DUOSORT_ERROR_INVALID;
    const duosort_status too_large = DUOSORT_ERROR_TOO_LARGE;
    const duosort_mpi_arrays good = with->run.arrays;
    duosort_mpi_arrays bad;
    expect_no_sort(with, NULL, invalid, "arrays is NULL");
    expect_no_sort(with, WITH(good, struct_size = 1), invalid, "_INIT");
    expect_no_sort(with, WITH(good, share = 3), invalid, "share is 3");
    expect_no_sort(with, WITH(good, count = SIZE_MAX), too_large, "the address space allows");
    *good.sorted_count = 0;
    expect_no_sort(with, WITH(good, output_count = 99), invalid,
                   "its share is 100 elements, but output_count gives room for 99");
    EXPECT(*good.sorted_count == 100);
    expect_no_sort(with, WITH(good, keys = NULL), invalid, "keys is NULL");
    expect_no_sort(with, WITH(good, values = NULL), invalid, "values is NULL");
    expect_no_sort(with, WITH(good, keys_out = (char *)good.keys + 4), invalid,
                   "keys_out overlaps keys");
    expect_no_sort(with, WITH(good, values_out = good.keys), invalid, "values_out overlaps keys");
    expect_no_sort(with, WITH(good, origins = good.values), invalid, "origins overlaps");
    expect_no_sort(with, WITH(good, later_keys = NULL), invalid, "later_keys is NULL");
    expect_no_sort(with, WITH(good, more_values = NULL), invalid, "more_values is NULL");
    expect_no_sort(with, WITH(good, more_value_count = SIZE_MAX), too_large, "more_value_count");

    duosort_column column = {NULL, NULL, 0};
    expect_no_sort(with, WITH(good, later_keys = &column), invalid, "later_keys[0].input is NULL");
    expect_no_sort(with, WITH(good, more_values = &column), invalid, "[0].element_size is 0");
    column.element_size = SIZE_MAX;
    expect_no_sort(with, WITH(good, later_keys = &column), invalid, "but the key has 2 bytes");
    expect_no_sort(with, WITH(good, more_values = &column), too_large, "[0].element_size is");

    struct {
        duosort_mpi_arrays known;
        size_t unknown;
    } later = {good, 1};
    later.known.struct_size = sizeof later;
    expect_no_sort(with, &later.known, DUOSORT_ERROR_UNSUPPORTED, "does not know");
}

static void expect_disagreements_found(fixture *with) {
    const duosort_status invalid = DUOSORT_ERROR_INVALID;
    const duosort_mpi_arrays good = with->run.arrays;
    duosort_mpi_arrays bad;
    duosort_column column = good.more_values[0];
    column.element_size--;
    bad = good;
    bad.more_value_count = 0;
    expect_no_sort(with, &bad, invalid, "more_values is given, but more_value_count is 0");
    bad.more_values = NULL;
    expect_no_sort(with, &bad, invalid, "more_value_count is 0, which differs");
    expect_no_sort(with, WITH(good, more_values = &column), invalid, "element_size in more_values");
    duosort_mpi_route *route;
    expect_agreed(duosort_mpi_sort(with->plan, &good, is_culprit() ? &route : NULL), invalid,
                  culprit(), "whether a route is asked for");
}

static void expect_breaches_of_plan_found(void) {
    recipe how = plain_recipe();
    how.desc.flags = DUOSORT_KEEP_KEYS;
    how.desc.value_size = 0;
    how.desc.max_count = 100;
    how.has_origins = true;
    fixture with;
    start_fixture(&how, &with);
    const duosort_mpi_arrays good = with.run.arrays;
    const duosort_status invalid = DUOSORT_ERROR_INVALID;
    duosort_mpi_arrays bad;
    expect_no_sort(&with, WITH(good, count = 101), DUOSORT_ERROR_TOO_LARGE, "max_count of 100");
    expect_no_sort(&with, WITH(good, keys_out = good.keys), invalid, "keys_out is given");
    expect_no_sort(&with, WITH(good, values = good.keys), invalid, "value_size is 0");
    expect_agreed(duosort_mpi_sort(with.plan, WITH(good, origins = NULL), NULL), invalid, 0,
                  "no other output");
    bad = good;
    bad.share = DUOSORT_MPI_GIVEN;
    bad.output_count -= is_culprit();
    expect_agreed(duosort_mpi_sort(with.plan, &bad, NULL), invalid, 0, "add up to");
    end_fixture(&with);
}

void test_bad_sorts(void) {
    const duosort_later_key later = {DUOSORT_U16, DUOSORT_ASCENDING, 0, 0};
    recipe how = plain_recipe();
    how.desc.later_key_count = 1;
    how.desc.later_keys = &later;
    how.more_value_count = 1;
    how.more_value_sizes[0] = 6;
    fixture with;
    start_fixture(&how, &with);
    expect_bad_fields_found(&with);
    if (rank_count > 1) {
        expect_disagreements_found(&with);
    }
    expect_local_failure(duosort_mpi_sort(NULL, &with.run.arrays, NULL), "plan is NULL");
    end_fixture(&with);
    expect_breaches_of_plan_found();
}

/* ---- Routes ---- */

static void expect_different_moves_found(const fixture *with, duosort_mpi_route *const routes[2]) {
    const duosort_status invalid = DUOSORT_ERROR_INVALID;
    uint32_t data[100] = {0};
    expect_agreed(duosort_mpi_forward(routes[0], is_culprit() ? 2 : 4, data, data), invalid,
                  culprit(), "element_size is 2, which differs from 4 on rank 0");
    expect_agreed(duosort_mpi_forward(routes[is_culprit()], 4, data, data), invalid, culprit(),
                  "the route differs");
    expect_agreed(
        (is_culprit() ? duosort_mpi_backward : duosort_mpi_forward)(routes[0], 4, data, data),
        invalid, culprit(), "the function called");
    expect_agreed(is_culprit() ? duosort_mpi_sort(with->plan, &with->run.arrays, NULL)
                               : duosort_mpi_forward(routes[0], 4, data, data),
                  invalid, culprit(), "the function called");
}

void test_bad_moves(void) {
    recipe how = plain_recipe();
    how.in_place = 0;
    fixture with;
    start_fixture(&how, &with);
    duosort_mpi_route *routes[2];
    EXPECT_OK(duosort_mpi_sort(with.plan, &with.run.arrays, &routes[0]));
    EXPECT_OK(duosort_mpi_sort(with.plan, &with.run.arrays, &routes[1]));
    uint32_t data[100] = {0};
    uint32_t *missing = is_culprit() ? NULL : data;
    for (int way = 0; way < 2; way++) {
        __typeof__(duosort_mpi_forward) *move = way ? duosort_mpi_backward : duosort_mpi_forward;
        const duosort_status invalid = DUOSORT_ERROR_INVALID;
        expect_agreed(move(routes[0], 4, missing, data), invalid, culprit(), "input is NULL");
        expect_agreed(move(routes[0], 4, data, missing), invalid, culprit(), "output is NULL");
        expect_agreed(move(routes[0], is_culprit() ? 0 : 4, data, data), invalid, culprit(),
                      "element_size is 0");
        expect_agreed(move(routes[0], is_culprit() ? SIZE_MAX / 8 : 4, data, data),
                      DUOSORT_ERROR_TOO_LARGE, culprit(), "element_size");
        expect_local_failure(move(NULL, 4, data, data), "route is NULL");
    }
    if (rank_count > 1) {
        expect_different_moves_found(&with, routes);
    }
    expect_route_works(&with.run, routes[0], 4);
    duosort_mpi_route_destroy(routes[0]);
    duosort_mpi_route_destroy(routes[1]);
    duosort_mpi_route_destroy(NULL);
    end_fixture(&with);
}

/* ---- Faults ---- */

/* Only while it is watched can the culprit fail, and then only once. */
static bool has_failed(duosort_status status, const trial *run) {
    const observations so_far = seen;
    stop_watching();
    if (status != DUOSORT_OK) {
        expect_agreed(status, DUOSORT_ERROR_NO_MEMORY, culprit(), "memory");
    }
    if (status != DUOSORT_OK && run) {
        expect_inputs_intact(run);
    }
    start_watching();
    seen = so_far;
    return status != DUOSORT_OK;
}

/* A plan, a sort in place, and a move that needs more scratch. A step that fails must work at the
 * second try. Returns whether the culprit came as far as that allocation. */
static bool fail_allocation(const recipe *how, size_t number, size_t *failures) {
    enum { ELEMENT_SIZE = 64 };
    trial run;
    start_trial(how, &run);
    char *data = allocate(run.room, ELEMENT_SIZE);
    duosort_mpi_plan *plan = NULL;
    duosort_mpi_route *route = NULL;
    const size_t most_failures = *failures + 1;

    start_watching();
    seen.failing_allocation = is_culprit() ? number : 0;
    while (has_failed(duosort_mpi_plan_create(NULL, &how->desc, how->comm, &plan), &run)) {
        EXPECT(++*failures <= most_failures);
    }
    while (has_failed(duosort_mpi_sort(plan, &run.arrays, &route), &run)) {
        EXPECT(++*failures <= most_failures);
    }
    while (has_failed(duosort_mpi_backward(route, ELEMENT_SIZE, data, data), NULL)) {
        EXPECT(++*failures <= most_failures);
    }
    stop_watching();
    int was_reached = seen.allocations >= number;
    MPI_Bcast(&was_reached, 1, MPI_INT, (int)culprit(), MPI_COMM_WORLD);

    expect_sorted(&run);
    expect_route_works(&run, route, 8);
    duosort_mpi_route_destroy(route);
    duosort_mpi_plan_destroy(plan);
    EXPECT(own_bytes_held() == 0);
    free(data);
    end_trial(&run);
    return was_reached;
}

void test_failed_allocations(void) {
    enum { OWN_ALLOCATIONS = 6 }; /* plan, tables, column tables, elements, route, elements */
    recipe how = plain_recipe();
    how.total = 1000 * rank_count;
    how.keys = KEYS_SKEWED;
    how.has_origins = true;
    setenv("DUOSORT_BACKEND", "cpu", 1);
    size_t failures = 0;
    for (size_t number = 1; fail_allocation(&how, number, &failures); number++) {
    }
    unsetenv("DUOSORT_BACKEND");
    EXPECT(failures > OWN_ALLOCATIONS);
}

/* One of several ranks sorts its sample and its candidates, and then what it has received. */
void test_failed_local_sorts(void) {
    recipe how = plain_recipe();
    how.keys = KEYS_FEW;
    fixture with;
    start_fixture(&how, &with);
    size_t number = 0;
    for (duosort_status status = DUOSORT_ERROR_OPENCL; status != DUOSORT_OK;) {
        expect_inputs_intact(&with.run);
        start_watching();
        number++;
        seen.failing_sort = is_culprit() ? number : 0;
        status = duosort_mpi_sort(with.plan, &with.run.arrays, NULL);
        stop_watching();
        if (status != DUOSORT_OK) {
            expect_agreed(status, DUOSORT_ERROR_OPENCL, culprit(), "the device is lost");
        }
    }
    EXPECT(number > (rank_count > 1 ? 3 : 1));
    expect_sorted(&with.run);
    end_trial(&with.run);
    duosort_mpi_plan_destroy(with.plan);
}

/* AUTO's decisions, on a simulated machine whose speeds the model does not know. */
#include "lib/api/api.h"
#include "tests/support/harness.h"
#include "tools/workload.h"

#include <stdlib.h>

typedef struct {
    double cpu; /* seconds for a sort */
    double gpu;
    double start_up;
} machine;

typedef struct {
    duo_costs context;
    duo_plan_costs plan;
    duo_gpu_state state;
    size_t key_size;
    unsigned key_class;
    size_t gpu_sorts;
    const char *last_reason;
} program;

static program running;

static void start_program(void) {
    memset(&running, 0, sizeof running);
    running.key_size = 4;
}

static void prepare_gpu(void) {
    running.state = DUO_GPU_READY;
    running.plan.room = 1 << 20;
}

/* Returns the seconds that they took. */
static double run_sorts(machine on, size_t count, size_t sorts, bool keeps_plan) {
    const duo_format format = {
        .key_size = running.key_size, .record_size = running.key_size, .index_size = 4};
    const duo_job job = duo_model_job(&format, (duo_workload){.count = count});
    const duo_cost_query at = {&running.context, &running.plan, &job, 2, running.key_class};
    double total = 0;
    for (size_t i = 0; i < sorts; i++) {
        running.plan = keeps_plan ? running.plan : (duo_plan_costs){0};
        const duo_choice choice = duo_decide(at, running.state);
        running.last_reason = choice.reason;
        const bool on_gpu = choice.backend == DUOSORT_BACKEND_OPENCL;
        total += on_gpu ? on.gpu + (running.state == DUO_GPU_READY ? 0 : on.start_up) : on.cpu;
        running.state = on_gpu ? DUO_GPU_READY : running.state;
        running.gpu_sorts += on_gpu;
        duo_learn(at, choice.backend, on_gpu ? on.gpu : on.cpu);
    }
    return total;
}

static const machine fast_gpu = {.cpu = 0.5, .gpu = 0.15, .start_up = 3};

START_TEST(one_sort_never_starts_a_gpu) {
    running.key_size = 1; /* so that the largest would repay even the buffers */
    run_sorts(fast_gpu, (size_t)1 << (12 + _i), 1, true);
    ck_assert_int_eq(running.state, DUO_GPU_CLOSED);
}
END_TEST

START_TEST(small_sorts_never_start_a_gpu) {
    run_sorts((machine){.cpu = 30e-6, .gpu = 100e-6}, 10000, 1000000, true);
    ck_assert_int_eq(running.state, DUO_GPU_CLOSED);
    assert_contains(running.last_reason, "faster than a trip");
}
END_TEST

START_TEST(many_large_sorts_move_to_the_gpu) {
    const size_t sorts = (size_t)1 << _i;
    const double seconds = run_sorts(fast_gpu, (size_t)1 << 28, sorts, true);
    const double all_cpu = (double)sorts * fast_gpu.cpu;
    const double all_gpu = (double)sorts * fast_gpu.gpu + fast_gpu.start_up;
    ck_assert_double_le(seconds, 2 * (all_cpu < all_gpu ? all_cpu : all_gpu));
    ck_assert_uint_le(sorts - running.gpu_sorts, 20);
}
END_TEST

START_TEST(a_slow_gpu_is_found_out) {
    const machine slow_gpu = {.cpu = 0.5, .gpu = 2};
    run_sorts(slow_gpu, (size_t)1 << 28, 100, true);
    ck_assert_uint_eq(running.gpu_sorts, 1);
    ck_assert_double_le(run_sorts(slow_gpu, (size_t)1 << 28, 1000, true),
                        1.02 * 1000 * slow_gpu.cpu);
}
END_TEST

START_TEST(a_close_race_is_timed_and_a_change_is_noticed) {
    prepare_gpu();
    ck_assert_double_le(run_sorts((machine){.cpu = 1.0e-3, .gpu = 0.8e-3}, 1 << 20, 1000, true),
                        0.81);
    ck_assert_double_le(run_sorts((machine){.cpu = 1.0e-3, .gpu = 3e-3}, 1 << 20, 1000, true),
                        1.05);
}
END_TEST

/* A kernel's first launch is slow, and any sort may lose its core for a while. */
START_TEST(one_slow_timing_does_not_bar_a_backend) {
    prepare_gpu();
    const machine usual = {.cpu = 130e-6, .gpu = 80e-6};
    const size_t count = (size_t)1 << (15 - _i); /* the neighbours borrow its timings */
    for (size_t sorts = 0; running.gpu_sorts == 0 && sorts < 10; sorts++) {
        run_sorts((machine){.cpu = usual.cpu, .gpu = 2e-3}, count, 1, true);
    }
    ck_assert_uint_eq(running.gpu_sorts, 1);
    ck_assert_double_le(run_sorts(usual, 1 << 15, 30, true), 1.15 * 30 * usual.gpu);
}
END_TEST

/* As when threads have to wake up, and the caches are cold. */
START_TEST(a_close_race_outlasts_a_slow_start) {
    prepare_gpu();
    const machine warm = {.cpu = 0.75e-3, .gpu = 0.95e-3};
    for (size_t sorts = 0; sorts - running.gpu_sorts < 4 && sorts < 20; sorts++) {
        run_sorts((machine){.cpu = 1.1e-3, .gpu = warm.gpu}, 1 << 20, 1, true);
    }
    ck_assert_double_le(run_sorts(warm, 1 << 20, 30, true), 1.15 * 30 * warm.cpu);
}
END_TEST

/* As when the program does other work between its sorts, and the device falls idle. */
START_TEST(a_slow_first_sort_of_each_series_does_not_lose_the_gpu) {
    prepare_gpu();
    const machine warm = {.cpu = 95e-6, .gpu = 80e-6};
    run_sorts(warm, 1 << 14, 40, true);
    const size_t before = running.gpu_sorts;
    for (int series = 0; series < 20; series++) {
        run_sorts((machine){.cpu = warm.cpu, .gpu = 300e-6}, 1 << 14, 1, true);
        run_sorts(warm, 1 << 14, 49, true);
    }
    ck_assert_uint_ge(running.gpu_sorts - before, 950);
}
END_TEST

/* The GPU takes `late_gpu` whenever the CPU had the sort before. It had the last one itself. */
static double run_with_late_starts(machine warm, double late_gpu, size_t sorts) {
    double seconds = 0;
    bool is_warm = true;
    for (size_t i = 0; i < sorts; i++) {
        const size_t before = running.gpu_sorts;
        seconds += run_sorts((machine){.cpu = warm.cpu, .gpu = is_warm ? warm.gpu : late_gpu},
                             1 << 14, 1, true);
        is_warm = running.gpu_sorts > before;
    }
    return seconds;
}

START_TEST(a_few_late_starts_do_not_lose_a_close_race) {
    prepare_gpu();
    const machine warm = {.cpu = 77e-6, .gpu = 60e-6};
    run_sorts(warm, 1 << 14, 40, true);
    run_sorts((machine){.cpu = warm.cpu, .gpu = 200e-6}, 1 << 14, 3, true);
    ck_assert_double_le(run_with_late_starts(warm, 200e-6, 100), 1.1 * 100 * warm.gpu);
}
END_TEST

START_TEST(late_starts_count_towards_the_time_for_trials) {
    prepare_gpu();
    const machine warm = {.cpu = 100e-6, .gpu = 120e-6};
    ck_assert_double_le(run_with_late_starts(warm, 5e-3, 200000), 1.03 * 200000 * warm.cpu);
}
END_TEST

START_TEST(a_backend_that_was_far_behind_can_come_back) {
    prepare_gpu();
    const machine busy = {.cpu = 1e-3, .gpu = 20e-3};
    const machine idle = {.cpu = 1e-3, .gpu = 0.5e-3};
    ck_assert_double_le(run_sorts(busy, 1 << 20, 10000, true), 1.03 * 10000 * busy.cpu);
    ck_assert_double_le(run_sorts(idle, 1 << 20, 10000, true), 1.15 * 10000 * idle.gpu);
}
END_TEST

/* As when the program's own kernels fill the GPU. */
START_TEST(trials_stay_cheap_when_they_turn_slow) {
    prepare_gpu();
    run_sorts((machine){.cpu = 25e-6, .gpu = 50e-6}, 1 << 13, 1000, true);
    const machine busy = {.cpu = 25e-6, .gpu = 0.1};
    ck_assert_double_le(run_sorts(busy, 1 << 13, 200000, true), 1.03 * 200000 * busy.cpu);
}
END_TEST

START_TEST(a_second_sort_that_repays_the_start_gets_it) {
    run_sorts((machine){.cpu = 4, .gpu = 0.7, .start_up = 3}, (size_t)1 << 28, 2, true);
    ck_assert_uint_eq(running.gpu_sorts, 1);
}
END_TEST

/* As the one-line calls do. */
START_TEST(buffers_for_one_sort_must_pay_at_once) {
    run_sorts(fast_gpu, (size_t)1 << 28, 1, false);
    running.state = DUO_GPU_READY;
    run_sorts(fast_gpu, (size_t)1 << 28, 100, false);
    ck_assert_uint_eq(running.gpu_sorts, 0);
}
END_TEST

/* ---- The keys ---- */

static const machine random_keys = {.cpu = 3e-3, .gpu = 0.6e-3};
static const machine easy_keys = {.cpu = 0.2e-3, .gpu = 0.6e-3};

START_TEST(one_plan_alternates_between_classes_of_keys) {
    prepare_gpu();
    double seconds = 0;
    for (int round = 0; round < 200; round++) {
        running.key_class = 0;
        seconds += run_sorts(random_keys, 1 << 20, 1, true);
        running.key_class = DUO_KEYS_TIED;
        seconds += run_sorts(easy_keys, 1 << 20, 1, true);
    }
    ck_assert_double_le(seconds, 1.1 * 200 * (random_keys.gpu + easy_keys.cpu));
}
END_TEST

START_TEST(two_plans_differ_in_ways_that_the_sample_misses) {
    prepare_gpu();
    duo_plan_costs plans[2] = {running.plan, running.plan};
    double seconds[2] = {0};
    for (int turn = 0; turn < 1000; turn++) {
        running.plan = plans[turn % 2];
        seconds[turn % 2] += run_sorts(turn % 2 ? easy_keys : random_keys, 1 << 20, 1, true);
        plans[turn % 2] = running.plan;
    }
    ck_assert_double_le(seconds[0], 1.1 * 500 * random_keys.gpu);
    ck_assert_double_le(seconds[1], 1.1 * 500 * easy_keys.cpu);
}
END_TEST

START_TEST(only_a_series_of_quick_sorts_goes_undecided) {
    enum { FEW = 1 << 14 };
    duo_plan_costs plan = {0};
    for (unsigned sorts = 0; sorts < 20; sorts++) {
        ck_assert_uint_eq(duo_stays_quick(&plan, FEW), sorts >= 8);
        duo_note_time(&plan, FEW, 10e-6);
    }
    ck_assert(!duo_stays_quick(&plan, FEW + 1));
    duo_note_time(&plan, FEW, 100e-6);
    duo_note_time(&plan, FEW, 10e-6);
    ck_assert(!duo_stays_quick(&plan, FEW));
}
END_TEST

START_TEST(quick_searches_do_not_count_as_quick_sorts) {
    static const uint32_t keys[1 << 16];
    const duosort_desc desc = DUOSORT_DESC_INIT;
    const duosort_config config = {.struct_size = sizeof config, .backend = DUOSORT_BACKEND_CPU};
    duosort_context *context;
    duosort_plan *plan;
    ASSERT_OK(duosort_context_create(&config, &context));
    ASSERT_OK(duosort_plan_create(context, &desc, &plan));
    uint32_t lower;
    duosort_search_arrays arrays = DUOSORT_SEARCH_ARRAYS_INIT;
    arrays.count = LENGTH(keys);
    arrays.query_count = 1;
    arrays.keys = arrays.queries = keys;
    arrays.lower = &lower;
    for (unsigned i = 0; i < 20; i++) {
        ASSERT_OK(duosort_search(plan, &arrays));
    }
    ck_assert(!duo_stays_quick(&plan->costs, LENGTH(keys)));
    duosort_plan_destroy(plan);
    duosort_context_destroy(context);
}
END_TEST

static const struct {
    duosort_key_type type;
    key_pattern pattern;
    unsigned key_class;
} classes[] = {
    {DUOSORT_U32, PATTERN_UNIFORM, 0},
    {DUOSORT_F64, PATTERN_LONG_TAIL, 0},
    {DUOSORT_U64, PATTERN_SORTED, DUO_KEYS_ORDERED},
    {DUOSORT_U32, PATTERN_REVERSED, DUO_KEYS_ORDERED},
    {DUOSORT_I64, PATTERN_TIMES, DUO_KEYS_NEARLY_ORDERED},
    {DUOSORT_F32, PATTERN_ACTIVATIONS, DUO_KEYS_TIED},
    {DUOSORT_U32, PATTERN_CELLS, DUO_KEYS_NARROW},
    {DUOSORT_U8, PATTERN_EQUAL, DUO_KEYS_ORDERED + DUO_KEYS_TIED + DUO_KEYS_NARROW},
};

START_TEST(a_sample_tells_the_class_of_the_keys) {
    const duosort_desc desc = {sizeof desc, .key_type = classes[_i].type};
    duo_format format;
    duo_workload workload;
    ASSERT_OK(duo_resolve_desc(&desc, &format, &workload));
    duo_job job = duo_model_job(&format, (duo_workload){.count = 100000});
    job.arrays[DUO_KEYS].memory = allocate(job.sizes[DUO_KEYS]);
    make_keys(job.arrays[DUO_KEYS].memory, desc.key_type, job.count, classes[_i].pattern, 0);
    ck_assert_uint_eq(duo_classify_keys(&job), classes[_i].key_class);
    free(job.arrays[DUO_KEYS].memory);
}
END_TEST

static void add_tests(void) {
    add_test(one_plan_alternates_between_classes_of_keys, 1);
    add_test(two_plans_differ_in_ways_that_the_sample_misses, 1);
    add_test(only_a_series_of_quick_sorts_goes_undecided, 1);
    add_test(quick_searches_do_not_count_as_quick_sorts, 1);
    add_test(a_sample_tells_the_class_of_the_keys, LENGTH(classes));
    add_test(one_sort_never_starts_a_gpu, 24);
    add_test(small_sorts_never_start_a_gpu, 1);
    add_test(many_large_sorts_move_to_the_gpu, 11);
    add_test(a_slow_gpu_is_found_out, 1);
    add_test(a_close_race_is_timed_and_a_change_is_noticed, 1);
    add_test(one_slow_timing_does_not_bar_a_backend, 2);
    add_test(a_close_race_outlasts_a_slow_start, 1);
    add_test(a_slow_first_sort_of_each_series_does_not_lose_the_gpu, 1);
    add_test(a_few_late_starts_do_not_lose_a_close_race, 1);
    add_test(late_starts_count_towards_the_time_for_trials, 1);
    add_test(a_backend_that_was_far_behind_can_come_back, 1);
    add_test(trials_stay_cheap_when_they_turn_slow, 1);
    add_test(a_second_sort_that_repays_the_start_gets_it, 1);
    add_test(buffers_for_one_sort_must_pay_at_once, 1);
}

int main(void) {
    return run_suite((test_suite){"costs", IN_THIS_PROCESS, start_program, NULL, add_tests});
}

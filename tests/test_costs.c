/* AUTO's decisions, on a simulated machine whose speeds the model does not know. */
#include "lib/costs.h"
#include "tests/harness.h"

typedef struct {
    double cpu; /* seconds for a sort */
    double gpu;
    double start_up;
} machine;

typedef struct {
    duo_costs context;
    duo_plan_costs plan;
    duo_gpu_state state;
    size_t gpu_sorts;
    const char *last_reason;
} program;

static program running;

static void start_program(void) { memset(&running, 0, sizeof running); }

/* Returns the seconds that they took. */
static double run_sorts(machine on, size_t count, size_t sorts, bool keeps_plan) {
    static const duo_format format = {.key_size = 4, .record_size = 4, .index_size = 4};
    const duo_job job = duo_model_job(&format, (duo_demand){.count = count});
    const duo_situation at = {&running.context, &running.plan, &job, 2};
    double total = 0;
    for (size_t i = 0; i < sorts; i++) {
        running.plan = keeps_plan ? running.plan : (duo_plan_costs){0};
        const duo_verdict verdict = duo_decide(at, running.state);
        running.last_reason = verdict.reason;
        const bool on_gpu = verdict.backend == DUOSORT_BACKEND_OPENCL;
        total += on_gpu ? on.gpu + (running.state == DUO_GPU_READY ? 0 : on.start_up) : on.cpu;
        running.state = on_gpu ? DUO_GPU_READY : running.state;
        running.gpu_sorts += on_gpu;
        duo_learn(at, verdict.backend, on_gpu ? on.gpu : on.cpu);
    }
    return total;
}

static const machine fast_gpu = {.cpu = 0.5, .gpu = 0.15, .start_up = 3};

START_TEST(one_sort_never_starts_a_gpu) {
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
    run_sorts((machine){.cpu = 0.5, .gpu = 2}, (size_t)1 << 28, 1000, true);
    ck_assert_uint_eq(running.gpu_sorts, 1);
}
END_TEST

START_TEST(a_close_race_is_timed_and_a_change_is_noticed) {
    running.state = DUO_GPU_READY;
    running.plan.room = 1 << 20;
    ck_assert_double_le(run_sorts((machine){.cpu = 1.0e-3, .gpu = 0.8e-3}, 1 << 20, 1000, true),
                        0.81);
    ck_assert_double_le(run_sorts((machine){.cpu = 1.0e-3, .gpu = 3e-3}, 1 << 20, 1000, true),
                        1.05);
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

static void add_tests(void) {
    add_test(one_sort_never_starts_a_gpu, 20);
    add_test(small_sorts_never_start_a_gpu, 1);
    add_test(many_large_sorts_move_to_the_gpu, 11);
    add_test(a_slow_gpu_is_found_out, 1);
    add_test(a_close_race_is_timed_and_a_change_is_noticed, 1);
    add_test(buffers_for_one_sort_must_pay_at_once, 1);
}

int main(void) {
    return run_suite((test_suite){"costs", IN_THIS_PROCESS, start_program, NULL, add_tests});
}

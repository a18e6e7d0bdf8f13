/* Threads that share contexts, from a cold start. CI also runs this under ThreadSanitizer, which
 * cannot see into OpenMP: so each sort has one thread. */
#include "tests/support/trial.h"

#include <pthread.h>

typedef struct {
    pthread_t thread;
    duosort_context *context; /* NULL: one of its own */
    const duosort_config *config;
    trial which;
    bool passed;
} racer;

static void *race(void *argument) {
    racer *self = argument;
    duosort_context *context = self->context;
    duosort_plan *plan = NULL;
    self->passed = (context || duosort_context_create(self->config, &context) == DUOSORT_OK) &&
                   duosort_plan_create(context, &self->which.desc, &plan) == DUOSORT_OK &&
                   (self->config->backend != DUOSORT_BACKEND_AUTO ||
                    duosort_plan_prepare(plan) == DUOSORT_OK) &&
                   !trial_fault(plan, self->which);
    duosort_plan_destroy(plan);
    duosort_context_destroy(self->context ? NULL : context);
    return NULL;
}

/* Three threads on each of two contexts, and two on their own. */
START_TEST(eight_threads_on_shared_and_separate_contexts) {
    const duosort_config config = {
        sizeof config, _i == 0 ? DUOSORT_BACKEND_OPENCL : DUOSORT_BACKEND_AUTO, .threads = 1};
    use_config(config);
    duosort_context *contexts[3] = {fixture.context};
    ASSERT_OK(duosort_context_create(&config, &contexts[1]));
    racer racers[8];
    for (size_t i = 0; i < LENGTH(racers); i++) {
        const size_t count = i % 2 ? 1000 : 70001;
        racers[i] =
            (racer){.context = contexts[i / 3],
                    .config = &config,
                    .which = {.desc = {sizeof(duosort_desc), .max_count = count}, .count = count}};
        ck_assert_int_eq(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(racers); i++) {
        pthread_join(racers[i].thread, NULL);
    }
    duosort_context_destroy(contexts[1]);
    for (size_t i = 0; i < LENGTH(racers); i++) {
        ck_assert(racers[i].passed);
    }
}
END_TEST

/* Each sort is longer than any before it, so its launches are the widest so far. */
static void *sort_ever_more(void *argument) {
    racer *self = argument;
    duosort_plan *plan = NULL;
    self->passed = duosort_plan_create(self->context, &self->which.desc, &plan) == DUOSORT_OK;
    for (; self->passed && self->which.count < 16000; self->which.count += 130) {
        self->passed = !trial_fault(plan, self->which);
    }
    duosort_plan_destroy(plan);
    return NULL;
}

START_TEST(launches_of_growing_width_overlap) {
    use_backend(DUOSORT_BACKEND_OPENCL, 1);
    racer racers[4];
    for (size_t i = 0; i < LENGTH(racers); i++) {
        racers[i] = (racer){.context = fixture.context,
                            .which = {.desc = DUOSORT_DESC_INIT, .count = 32 * i}};
        ck_assert_int_eq(pthread_create(&racers[i].thread, NULL, sort_ever_more, &racers[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(racers); i++) {
        ck_assert(pthread_join(racers[i].thread, NULL) == 0 && racers[i].passed);
    }
}
END_TEST

static void add_tests(void) {
    add_test(launches_of_growing_width_overlap, 1);
    add_test(eight_threads_on_shared_and_separate_contexts, 2);
}

int main(void) {
    return run_suite((test_suite){"threads", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}

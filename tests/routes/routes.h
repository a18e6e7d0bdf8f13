/* What the tests of test_routes share. Their rows have small tiles, so that the counts can be small
 * enough for a simulator too. */
#ifndef DUOSORT_TEST_ROUTES_H
#define DUOSORT_TEST_ROUTES_H

#include "tests/support/cl_fixture.h"
#include "tests/support/reference.h"

#include <stdlib.h>

/* Tiles of 64 * 6 words, and batches of 64 * 5 keys. */
#define TINY ",group=64,keys=6,finish=5,small=0"
enum { TINY_TILE = 384, TINY_BATCH = 320, COUNT = 10 * TINY_TILE + 77 };

static const char *const rows[] = {"nvidia" TINY, "portable" TINY ",wide=1"};

/* Runs the trial, of COUNT keys unless it says otherwise, and returns what the device decided. */
static inline sort_control observe(trial which) {
    which.count = which.count ? which.count : COUNT;
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    const sort_control control = control_of(plan);
    duosort_plan_destroy(plan);
    return control;
}

static inline unsigned passes_that(const sort_control *control, unsigned action) {
    unsigned count = 0;
    for (size_t i = 0; i < MAX_DIGITS; i++) {
        count += control->passes[i].action == action;
    }
    return count;
}

/* Random keys with only these bits. The caller frees them. */
static inline void *masked_keys(duosort_key_type type, size_t count, uint64_t mask) {
    const size_t size = key_size_of(type);
    void *keys = allocate(count * size);
    make_keys(keys, type, count, PATTERN_BITS, mask);
    for (size_t i = 0; i < count; i++) {
        store_number(keys, i, size, load_number(keys, i, size) & mask);
    }
    return keys;
}

void add_float_map_tests(void);
void add_presorted_tests(void);
void add_short_segment_tests(void);

#endif

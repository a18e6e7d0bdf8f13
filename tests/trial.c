#include "tests/trial.h"

#include "tests/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GUARD_BYTE = 0xa5, EXIT_SKIPPED = 77 };

test_bed bed;

void assert_contains(const char *text, const char *words) {
    ck_assert_msg(strstr(text, words), "\"%.500s\" lacks \"%s\"", text, words);
}

void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) {
        abort();
    }
    return memory;
}

static void *start_of(guarded_array array) {
    return array.bytes ? array.bytes + GUARD * array.element_size : NULL;
}

duosort_status sort_host_arrays(duosort_plan *plan, size_t count, size_t padded_count,
                                guarded_array arrays[ROLES]) {
    const duosort_arrays call = {.struct_size = sizeof call,
                                 .count = count,
                                 .padded_count = padded_count,
                                 .keys = start_of(arrays[KEYS]),
                                 .keys_out = start_of(arrays[KEYS_OUT]),
                                 .values = start_of(arrays[VALUES]),
                                 .values_out = start_of(arrays[VALUES_OUT]),
                                 .permutation = start_of(arrays[PERMUTATION]),
                                 .inverse = start_of(arrays[INVERSE])};
    return duosort_sort(plan, &call);
}

void clear_bed(void) {
    duosort_context_destroy(bed.context);
    bed = (test_bed){0};
}

void use_config(duosort_backend backend, unsigned threads, const char *target) {
    const duosort_config config = {sizeof config, backend, threads, NULL, target};
    clear_bed();
    ASSERT_OK(duosort_context_create(&config, &bed.context));
    bed.sort = sort_host_arrays;
}

static trial completed(trial which) {
    which.desc.struct_size = sizeof which.desc;
    which.desc.key_type = which.desc.key_type ? which.desc.key_type : DUOSORT_U32;
    which.padded |= which.desc.layout == DUOSORT_LAYOUT_SLAB;
    return which;
}

static size_t output_count(const trial *which) {
    return which->padded ? (which->count + 255) / 256 * 256 : which->count;
}

/* The arrays as they are before the sort. */
static void make_arrays(const trial *which, guarded_array arrays[ROLES]) {
    const size_t key_size = key_size_of(which->desc.key_type);
    const size_t value_size = which->desc.value_size;
    const size_t index_size = which->desc.index_size ? which->desc.index_size : 4;
    const size_t element_sizes[ROLES] = {key_size,
                                         which->keys_apart ? key_size : 0,
                                         value_size,
                                         which->values_apart ? value_size : 0,
                                         which->permutation ? index_size : 0,
                                         which->inverse ? index_size : 0};
    for (size_t role = 0; role < ROLES; role++) {
        const size_t size = (output_count(which) + 2 * (size_t)GUARD) * element_sizes[role];
        arrays[role] = (guarded_array){size ? memset(allocate(size), GUARD_BYTE, size) : NULL, size,
                                       element_sizes[role]};
    }
    if (which->keys) {
        memcpy(start_of(arrays[KEYS]), which->keys, which->count * key_size);
    } else {
        make_keys(start_of(arrays[KEYS]), which->desc.key_type, which->count, which->pattern,
                  which->count);
    }
    if (value_size > 0) {
        make_keys(start_of(arrays[VALUES]), DUOSORT_U8, which->count * value_size, PATTERN_BITS, 1);
    }
}

static void expect_element(guarded_array to, size_t place, guarded_array from, size_t source) {
    if (to.bytes) {
        memcpy((char *)start_of(to) + place * to.element_size,
               (char *)start_of(from) + source * to.element_size, to.element_size);
    }
}

static void expect_number(guarded_array to, size_t place, uint64_t number) {
    if (to.bytes) {
        store_number(start_of(to), place, to.element_size, number);
    }
}

/* Turns a second set of arrays into what the sort of `before` should leave. */
static void expect(const trial *which, const size_t *order, const guarded_array before[ROLES],
                   const guarded_array after[ROLES]) {
    const guarded_array keys =
        after[which->keys_apart || which->desc.flags & DUOSORT_KEEP_KEYS ? KEYS_OUT : KEYS];
    const guarded_array values = after[which->values_apart ? VALUES_OUT : VALUES];
    const size_t base = which->desc.flags & DUOSORT_ONE_BASED ? 1 : 0;
    for (size_t rank = 0; rank < output_count(which); rank++) {
        const size_t k = rank % 256;
        const size_t place =
            which->desc.layout == DUOSORT_LAYOUT_SLAB ? rank - k + (k % 8) * 32 + k / 8 : rank;
        if (rank < which->count) {
            expect_element(keys, place, before[KEYS], order[rank]);
            expect_element(values, place, before[VALUES], order[rank]);
            expect_number(after[PERMUTATION], place, order[rank] + base);
            expect_number(after[INVERSE], order[rank], place + base);
            continue;
        }
        expect_number(keys, place, reference_padding_key(&which->desc));
        expect_number(after[PERMUTATION], place, UINT64_MAX);
        expect_number(after[INVERSE], rank, UINT64_MAX);
        if (values.bytes) {
            memset((char *)start_of(values) + place * values.element_size, 0xff,
                   values.element_size);
        }
    }
}

static _Thread_local char fault[1024];

static void compare(const guarded_array got[ROLES], const guarded_array wanted[ROLES]) {
    static const char *const names[ROLES] = {"keys",       "keys_out",    "values",
                                             "values_out", "permutation", "inverse"};
    for (size_t role = 0; role < ROLES && !*fault; role++) {
        for (size_t i = 0; i < got[role].size && !*fault; i++) {
            if (got[role].bytes[i] != wanted[role].bytes[i]) {
                snprintf(fault, sizeof fault, "%s[%ld] is wrong", names[role],
                         (long)(i / got[role].element_size) - GUARD);
            }
        }
    }
}

bool trial_passes(duosort_plan *plan, trial which) {
    which = completed(which);
    guarded_array got[ROLES];
    guarded_array wanted[ROLES];
    make_arrays(&which, got);
    make_arrays(&which, wanted);
    size_t *order = reference_permutation(&which.desc, start_of(got[KEYS]), which.count);
    expect(&which, order, got, wanted);

    *fault = '\0';
    for (size_t i = 0; which.expected && i < which.count; i++) {
        if (order[i] != which.expected[i]) {
            snprintf(fault, sizeof fault, "the reference differs from the known result at %zu", i);
        }
    }
    if (bed.sort(plan, which.count, which.padded ? output_count(&which) : 0, got) != DUOSORT_OK) {
        snprintf(fault, sizeof fault, "%s", duosort_last_error());
    }
    compare(got, wanted);

    free(order);
    for (size_t role = 0; role < ROLES; role++) {
        free(got[role].bytes);
        free(wanted[role].bytes);
    }
    return !*fault;
}

void run_trial_on(duosort_plan *plan, trial which) {
    const duosort_desc *desc = &which.desc;
    ck_assert_msg(trial_passes(plan, which),
                  "%s: %zu %s keys of type %d, order %d/%d, bits [%u, %u), %zu-byte values, apart "
                  "%d/%d, indices %d/%d, flags %d",
                  fault, which.count, which.keys ? "given" : pattern_names[which.pattern],
                  desc->key_type, desc->order, desc->float_order, desc->begin_bit, desc->end_bit,
                  desc->value_size, which.keys_apart, which.values_apart, which.permutation,
                  which.inverse, (int)desc->flags);
}

duosort_plan *plan_trial(duosort_context *context, trial which) {
    which = completed(which);
    duosort_plan *plan;
    ASSERT_OK(duosort_plan_create(context, &which.desc, &plan));
    return plan;
}

void run_trial(trial which) {
    duosort_plan *plan = plan_trial(bed.context, which);
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}

bool passes_in_child(duosort_plan *plan, trial which) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        const bool passed = trial_passes(plan, which);
        duosort_plan_destroy(plan);
        clear_bed();
        _exit(passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFEXITED(status), "the child died of signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == EXIT_SUCCESS;
}

duosort_run last_run(void) {
    duosort_run run = DUOSORT_RUN_INIT;
    ASSERT_OK(duosort_last_run(&run));
    return run;
}

void *awkward_keys(duosort_key_type type, size_t count) {
    const size_t size = key_size_of(type);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const uint64_t infinity = size == 8 ? UINT64_C(0x7ff0000000000000) : 0x7f800000;
    const uint64_t magnitudes[] = {
        0, 1, sign - 1, infinity, infinity - 1, infinity + 1, infinity | infinity >> 1};
    void *keys = allocate(count * size);
    make_keys(keys, type, count, PATTERN_BITS, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = load_number(keys, i, size);
        if (key % 3 == 0) {
            store_number(keys, i, size, (key & sign) | magnitudes[key / 3 % LENGTH(magnitudes)]);
        }
    }
    return keys;
}

TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, 0);
    suite_add_tcase(suite, tests);
    return tests;
}

int run_suite(Suite *suite, enum fork_status forking) {
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, forking);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_failed(runner) == 0 && srunner_ntests_run(runner) > 0;
    srunner_free(runner);
    clear_bed();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_opencl_suite(Suite *suite) {
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    if (duosort_describe_device(0, &info) == DUOSORT_OK) {
        return run_suite(suite, CK_NOFORK);
    }
    printf("%s\n", duosort_last_error());
    srunner_free(srunner_create(suite));
    return getenv("DUOSORT_TEST_REQUIRE") ? EXIT_FAILURE : EXIT_SKIPPED;
}

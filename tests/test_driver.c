/* How the library uses the OpenCL driver: what it calls when, and what it keeps. */
#include "lib/api/api.h"
#include "lib/opencl/runtime/plan.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/spies.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LARGE = 70001 };

START_TEST(a_prepared_plan_only_launches) {
    static const size_t hundred = 100;
    use_buffers(NULL);
    trial which = {.desc = {.max_count = LARGE,
                            .value_size = 4,
                            .flags = DUOSORT_PREPARE_PERMUTATION | DUOSORT_PREPARE_INVERSE |
                                     DUOSORT_PREPARE_SEGMENTS | DUOSORT_PREPARE_TOP}};
    duosort_plan *plan = make_plan(which.desc);
    reset_spies();
    for (int i = 0; i < 16; i++) {
        which.count = i & 4 ? LARGE : 300;
        which.permutation = i & 1;
        which.inverse = which.padded = i & 2;
        which.segments = i & 8 ? &hundred : NULL;
        which.segment_lengths = 1;
        run_trial_on(plan, which);
    }
    for (size_t k = 1; k < 2 * (size_t)LARGE; k *= 4) {
        run_trial_on(plan, (trial){.desc = which.desc, .count = LARGE, .operation = TOP, .k = k});
    }
    for (operation kind = BOUNDS; kind <= INVERT; kind++) {
        run_example_on(plan, kind);
    }
    ck_assert_uint_eq(spies.builds + spies.buffers + spies.waits, 0);
    duosort_plan_destroy(plan);
}
END_TEST

/* The largest count takes neither short tiles nor the local sort. */
START_TEST(a_prepared_plan_has_the_programs_of_lower_counts) {
    use_buffers("nvidia,group=32,keys=6,finish=5,small=64");
    trial which = {.desc = {.max_count = LARGE, .end_bit = 24}};
    duosort_plan *plan = make_plan(which.desc);
    reset_spies();
    for (which.count = LARGE; which.count > 0; which.count /= 3) {
        run_trial_on(plan, which);
    }
    ck_assert_uint_eq(spies.builds + spies.buffers + spies.waits, 0);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_plan_that_is_prepared_for_segments_has_the_programs_for_short_ones) {
    static const size_t five = 5;
    use_buffers("nvidia,group=64,keys=6,finish=5,small=128");
    trial which = {
        .desc = {.max_count = 5000, .flags = DUOSORT_PREPARE_SEGMENTS | DUOSORT_PREPARE_TOP},
        .count = 5000,
        .segments = &five,
        .segment_lengths = 1};
    duosort_plan *plan = make_plan(which.desc);
    reset_spies();
    run_trial_on(plan, which);
    which.operation = TOP;
    which.k = 2;
    run_trial_on(plan, which);
    ck_assert_uint_eq(spies.builds + spies.buffers + spies.waits, 0);
    ck_assert(control_of(plan).had_short_segments);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_plan_that_is_prepared_for_tables_only_launches) {
    static const size_t columns[] = {100, 1, 8};
    static const size_t ranks[] = {0, 5, 5, 100, 299};
    duosort_desc desc = _i == 0 ? (duosort_desc){0} : table_format((size_t)_i - 1);
    desc.max_count = LARGE;
    desc.flags = DUOSORT_PREPARE_MORE_VALUES | DUOSORT_PREPARE_SEGMENTS | DUOSORT_PREPARE_TOP |
                 DUOSORT_PREPARE_SELECT | DUOSORT_PREPARE_MERGE | DUOSORT_PREPARE_REDUCE;
    use_buffers(NULL);
    duosort_plan *plan = make_plan(desc);
    reset_spies();
    for (size_t i = 0; i / 4 <= MERGE; i++) {
        trial which = {.desc = desc,
                       .count = i & 1 ? LARGE : 300,
                       .operation = (operation)(i / 4),
                       .k = i & 2 ? 2 : LARGE / 4,
                       .more_values = columns,
                       .more_value_count = i % LENGTH(columns)};
        const bool has_ranks = which.operation == SELECT || which.operation == PARTITION;
        which.ranks = has_ranks ? ranks : NULL;
        which.rank_count = !has_ranks ? 0 : i & 2 ? LENGTH(ranks) : 1;
        which.segments = !has_ranks && i & 2 ? (const size_t[]){LARGE / 3} : NULL;
        which.segment_lengths = 1;
        run_trial_on(plan, which);
    }
    const call keys = unique_call(&desc, LARGE, LARGE, 0, 1);
    call calls[] = {reduce_call(DUOSORT_I64, 4, DUOSORT_SUM, LARGE, &keys),
                    typed_scan_call(DUOSORT_I32, 4, LARGE, false, DUOSORT_INCLUSIVE)};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        ASSERT_OK(fixture.run(plan, &calls[i]));
        free_call(&calls[i]);
    }
    ck_assert_uint_eq(spies.builds + spies.buffers + spies.waits, 0);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(small_sorts_take_one_launch_and_one_program) {
    use_buffers(NULL);
    run_trial((trial){.count = 5});
    spies.launches = 0;
    run_trial((trial){.count = 1024, .keys_apart = true});
    ck_assert_uint_eq(spies.launches, 1);
    run_trial(
        (trial){.count = 1000, .desc = {.key_type = DUOSORT_I32, .order = DUOSORT_DESCENDING}});
    ck_assert_uint_eq(spies.launches, 3);
    ck_assert_uint_eq(spies.builds, 1);
}
END_TEST

/* A smaller tile still sorts, only slower. Each of these elements fits four bytes at a time. */
START_TEST(a_pass_holds_as_many_keys_as_its_row_says) {
    static const duosort_desc descs[] = {
        {.key_type = DUOSORT_U32}, {.value_size = 4}, {.key_type = DUOSORT_U16}};
    use_buffers("keys=8,small=0");
    const trial which = {.desc = descs[_i], .count = LARGE};
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    const duo_kernel_set *set = plan->devices[0]->kernel_sets;
    while (set->program->variant.kind != DUO_PROGRAM_RADIX) {
        set = set->next;
    }
    ck_assert_uint_eq(set->program->shape.tile_rows, 8);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(many_short_segments_take_a_few_launches) {
    const trial which = {.count = 1000000,
                         .desc = {.value_size = 4},
                         .segments = (const size_t[]){100},
                         .segment_lengths = 1};
    use_buffers(NULL);
    run_trial(which);
    spies.launches = 0;
    run_trial(which);
    ck_assert_uint_le(spies.launches, 20);
}
END_TEST

static const duosort_desc scratch_users[] = {
    {.key_type = DUOSORT_U32},
    {.value_size = 4},
    {.flags = DUOSORT_PREPARE_PERMUTATION | DUOSORT_PREPARE_SEGMENTS},
    {.flags = DUOSORT_PREPARE_INVERSE},
    {.value_size = 4, .flags = DUOSORT_PREPARE_PERMUTATION | DUOSORT_PREPARE_INVERSE},
    {.key_type = DUOSORT_U8},
    {.key_type = DUOSORT_U64},
    {.record_size = 8},
    {.value_size = 3},
    {.value_size = 12},
};

START_TEST(scratch_is_a_copy_and_a_tenth) {
    use_buffers(_i % 2 ? "nvidia" : NULL);
    duosort_desc desc = scratch_users[_i / 2];
    desc.struct_size = sizeof desc;
    desc.key_type = desc.key_type ? desc.key_type : DUOSORT_U32;
    const size_t element = duo_max(key_size_of(desc.key_type), desc.record_size) + desc.value_size +
                           (desc.flags & DUOSORT_PREPARE_PERMUTATION ? 4 : 0) +
                           (desc.flags & DUOSORT_PREPARE_INVERSE ? 4 : 0);
    size_t bytes;
    /* With less data, the tenth need not hold the tables of a fixed size as well. */
    for (desc.max_count = (1 << 26) + 1; desc.max_count * element > 1 << 20; desc.max_count /= 5) {
        ASSERT_OK(duosort_cl_scratch_size(fixture.context, &desc, &bytes));
        ck_assert_uint_le(bytes, desc.max_count * element * 11 / 10);
    }
    ck_assert_uint_eq(spies.buffers, 0);
}
END_TEST

START_TEST(the_scratch_is_as_large_as_was_said) {
    const duosort_desc desc = {.struct_size = sizeof desc, .max_count = LARGE, .value_size = 4};
    size_t bytes;
    use_buffers(NULL);
    ASSERT_OK(duosort_cl_scratch_size(fixture.context, &desc, &bytes));
    duosort_plan *plan = make_plan(desc);
    ck_assert_uint_eq(plan->devices[0]->scratch.size, bytes);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_hopeless_count_is_refused_before_any_build) {
    use_buffers(NULL);
    const duosort_desc desc = {.struct_size = sizeof desc,
                               .max_count = (size_t)fixture.context->devices[0]->facts.memory_size};
    duosort_plan *plan;
    ASSERT_FAILS(duosort_plan_create(fixture.context, &desc, &plan), DUOSORT_ERROR_NO_MEMORY,
                 "the data needs");
    ck_assert_uint_eq(spies.builds, 0);
}
END_TEST

START_TEST(a_failed_build_shows_its_log) {
    use_backend(DUOSORT_BACKEND_OPENCL, 0);
    duosort_plan *plan = make_plan((duosort_desc){0});
    spies.spoils_builds = true;
    assert_contains(trial_fault(plan, (trial){.count = 10}), "expected ';'");
    duosort_plan_destroy(plan);
}
END_TEST

/* As pocl 7.1 does without a linker: every launch succeeds, and writes nothing. */
START_TEST(kernels_that_do_nothing_fail_the_self_check) {
    const trial trials[] = {{.count = 1000},
                            {.count = LARGE},
                            {.count = 1000,
                             .desc = {.value_size = 4},
                             .segments = (const size_t[]){9},
                             .segment_lengths = 1},
                            {.count = 1000, .padded = true}};
    use_backend(DUOSORT_BACKEND_OPENCL, 0);
    for (size_t i = 0; i < LENGTH(trials); i++) {
        duosort_plan *plan = make_plan(trials[i].desc);
        spies.drops_launches = true;
        assert_contains(trial_fault(plan, trials[i]), "self-check");
        spies.drops_launches = false;
        run_trial_on(plan, trials[i]);
        duosort_plan_destroy(plan);
    }
}
END_TEST

/* The passes would sort the known keys too, so these must be keys that the route takes. */
START_TEST(the_self_check_takes_the_presorted_route) {
    static const duosort_key_type types[] = {DUOSORT_U64, DUOSORT_F64, DUOSORT_U32};
    const trial which = {.desc.key_type = types[_i], .count = 1000};
    use_buffers("nvidia,small=0");
    duosort_plan *plan = make_plan(which.desc);
    spies.dropped_kernel = "sort_blocks";
    assert_contains(trial_fault(plan, which), "self-check");
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(each_generic_program_has_a_self_check) {
    const duosort_desc desc = {.key_type = _i == 0 ? DUOSORT_U128 : DUOSORT_U32};
    call what = _i == 1 ? unique_call(&desc, 100, 5, 0, 1)
                        : reduce_call(DUOSORT_I32, 1, DUOSORT_SUM, 100, NULL);
    if (_i == 0 || _i == 3) {
        call wanted;
        free_call(&what);
        prepare_trial((trial){.desc = desc,
                              .count = 100,
                              .operation = _i == 0 ? SORT : SELECT,
                              .ranks = _i == 3 ? (const size_t[]){7} : NULL,
                              .rank_count = _i == 3},
                      &what, &wanted);
        free_call(&wanted);
    }
    use_buffers(NULL);
    run_trial((trial){.count = 100, .padded = true}); /* which checks the ops program */
    duosort_plan *plan = make_plan(desc);
    spies.drops_launches = true;
    ASSERT_FAILS(fixture.run(plan, &what), DUOSORT_ERROR_OPENCL, "self-check");
    spies.drops_launches = false;
    ASSERT_OK(fixture.run(plan, &what));
    duosort_plan_destroy(plan);
    free_call(&what);
}
END_TEST

/* Sorts on a new context, and returns whether it had to compile. */
static bool compiles(const char *folder, const char *target) {
    use_config((duosort_config){
        .backend = DUOSORT_BACKEND_OPENCL, .target = target, .cache_folder = folder});
    spies.compilations = 0;
    run_trial((trial){.count = 1000});
    return spies.compilations > 0;
}

START_TEST(compiled_programs_are_kept_in_a_folder) {
    char root[] = "cache-XXXXXX";
    char folder[32];
    char pattern[40];
    glob_t entries;
    ck_assert_ptr_nonnull(mkdtemp(root));
    snprintf(folder, sizeof folder, "%s/new", root);
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    ck_assert(compiles(folder, NULL) && !compiles(folder, NULL));
    ck_assert(glob(pattern, 0, NULL, &entries) == 0 && entries.gl_pathc == 1);

    const char *entry = entries.gl_pathv[0];
    FILE *file = fopen(entry, "r+b");
    ck_assert(file && fseek(file, 100, SEEK_SET) == 0 && fputs("damage", file) >= 0 &&
              fclose(file) == 0);
    ck_assert(compiles(folder, NULL) && !compiles(folder, NULL));
    ck_assert_int_eq(truncate(entry, 30), 0);
    ck_assert(compiles(folder, NULL) && !compiles(folder, NULL));
    ck_assert(compiles(folder, "single=64"));
    ck_assert(compiles(entry, NULL)); /* which is no folder */

    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .cache_folder = folder});
    strcpy(fixture.context->devices[0]->facts.driver, "newer");
    spies.compilations = 0;
    run_trial((trial){.count = 1000});
    ck_assert_uint_eq(spies.compilations, 1);

    globfree(&entries);
    ck_assert(glob(pattern, 0, NULL, &entries) == 0 && entries.gl_pathc == 3);
    for (size_t i = 0; i < entries.gl_pathc; i++) {
        ck_assert_int_eq(remove(entries.gl_pathv[i]), 0);
    }
    globfree(&entries);
    ck_assert(rmdir(folder) == 0 && rmdir(root) == 0);
}
END_TEST

START_TEST(devices_are_chosen_by_index_or_name) {
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    ASSERT_OK(duosort_device_describe(0, &info));
    char *name = strdup(info.name);
    const char *const selectors[] = {"0", name + 1};
    duosort_config config = {.struct_size = sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    duosort_context *context;
    for (size_t i = 0; i < LENGTH(selectors); i++) {
        config.device = selectors[i];
        ASSERT_OK(duosort_context_create(&config, &context));
        ASSERT_OK(duosort_context_device(context, &info));
        ck_assert_str_eq(info.name, name);
        duosort_context_destroy(context);
    }
    config.device = "abacus";
    ASSERT_FAILS(duosort_context_create(&config, &context), DUOSORT_ERROR_NO_DEVICE,
                 "matches \"abacus\"");
    ASSERT_FAILS(duosort_device_describe(1000, &info), DUOSORT_ERROR_NO_DEVICE, "no device 1000");
    free(name);
}
END_TEST

START_TEST(a_forked_child_fails_rather_than_hangs) {
    const trial which = {.count = 1000};
    use_backend(DUOSORT_BACKEND_OPENCL, 0);
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    ck_assert(!passes_in_child(plan, which));
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

static void add_tests(void) {
    add_test(a_prepared_plan_only_launches, 1);
    add_rounds(a_prepared_plan_has_the_programs_of_lower_counts, 1, 0);
    add_rounds(a_plan_that_is_prepared_for_segments_has_the_programs_for_short_ones, 1, 0);
    add_rounds(a_plan_that_is_prepared_for_tables_only_launches, 2, 0);
    add_test(small_sorts_take_one_launch_and_one_program, 1);
    add_rounds(a_pass_holds_as_many_keys_as_its_row_says, 3, 1);
    add_test(many_short_segments_take_a_few_launches, 1);
    add_rounds(scratch_is_a_copy_and_a_tenth, 2 * LENGTH(scratch_users), 1);
    add_test(the_scratch_is_as_large_as_was_said, 1);
    add_test(a_hopeless_count_is_refused_before_any_build, 1);
    add_test(a_failed_build_shows_its_log, 1);
    add_test(kernels_that_do_nothing_fail_the_self_check, 1);
    add_rounds(the_self_check_takes_the_presorted_route, 3, 1);
    add_test(each_generic_program_has_a_self_check, 4);
    add_test(compiled_programs_are_kept_in_a_folder, 1);
    add_test(devices_are_chosen_by_index_or_name, 1);
    add_test(a_forked_child_fails_rather_than_hangs, 1);
}

int main(void) {
    return run_suite(
        (test_suite){"driver", ON_EVERY_DEVICE, reset_spies, clear_fixture, add_tests});
}

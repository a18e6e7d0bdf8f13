/* The planner, on model devices. Nothing here loads OpenCL. */
#include "lib/api/api.h"
#include "lib/opencl/planner/steps.h"
#include "tests/support/devices.h"
#include "tests/support/harness.h"

#include <dlfcn.h>
#include <stdio.h>

enum { H100, GFX906, GFX1030, TIGER_LAKE, ARC, UNKNOWN };

static struct {
    const duo_device_facts *facts;
    duo_target target;
    duo_program programs[64];
    size_t program_count;
    duo_format format;
    duo_sequence sequence;
} model;

static void use_device(size_t index, const char *target) {
    model.facts = &model_devices[index];
    model.program_count = 0;
    ASSERT_OK(duo_resolve_target(model.facts, target, &model.target));
}

/* Supplies the programs that the planner asks for, as the runtime does, but builds none. */
static void plan_job(const duo_job *job, bool is_clean) {
    const duo_limits limits = duo_initial_limits(model.facts, &model.target);
    for (;;) {
        duo_program *next = &model.programs[model.program_count];
        duo_planner planner = {.target = &model.target,
                               .programs = model.program_count > 0 ? next - 1 : NULL,
                               .units = model.facts->units};
        duo_init_sequence(&model.sequence);
        duo_start_sequence(&planner, is_clean, &model.sequence);
        duo_plan_job(&planner, job);
        if (!planner.lacks_program) {
            return;
        }
        ck_assert_uint_lt(++model.program_count, LENGTH(model.programs));
        *next = (duo_program){.next = planner.programs, .variant = planner.lacking};
        ASSERT_OK(duo_fit_shape(&model.target, &limits, next));
    }
}

static duo_job model_job(duosort_desc desc, duo_workload workload) {
    duo_workload unused;
    desc.struct_size = sizeof desc;
    ASSERT_OK(duo_resolve_desc(&desc, &model.format, &unused));
    return duo_model_job(&model.format, workload);
}

static void plan_sort(duosort_desc desc, duo_workload workload, bool is_clean) {
    const duo_job job = model_job(desc, workload);
    plan_job(&job, is_clean);
}

static const char *step_names(void) {
    static char names[DUO_STEPS_TEXT_SIZE];
    names[0] = '\0';
    for (size_t i = 0, used = 0; i < model.sequence.length; i++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i > 0 ? " " : "",
                                 duo_kernels[model.sequence.steps[i].kernel].name);
    }
    return names;
}

static const struct {
    size_t device;
    duosort_desc desc;
    duo_workload workload;
    const char *steps;
} routes[] = {
    {H100, {0}, {.count = 0}, ""},
    {H100, {0}, {.count = 4096}, "sort_chunks merge_runs"},
    {H100, {0}, {.count = 1 << 20}, "histogram schedule scatter scatter scatter scatter"},
    {H100,
     {.end_bit = 9},
     {.count = 1 << 20, .inverse = true},
     "histogram schedule scatter scatter invert"},
    {H100,
     {0},
     {.count = 1 << 24},
     "histogram schedule scatter scatter scatter scatter cut_spans local_sort sort_deferred"},
    {H100,
     {.key_type = DUOSORT_U64, .end_bit = 32},
     {.count = 1 << 24},
     "histogram find_branches find_branches find_branches schedule scatter scatter scatter scatter "
     "cut_spans "
     "local_sort sort_deferred"},
    {H100, /* one pass could not leave buckets that fit a batch */
     {.end_bit = 21},
     {.count = 1 << 24, .permutation = true},
     "find_splitters list_outliers sort_blocks histogram schedule scatter scatter scatter scatter"},
    {H100,
     {.key_type = DUOSORT_F32, .value_size = 8},
     {.count = 1 << 24},
     "find_splitters list_outliers sort_blocks sample_for_map fit_map histogram histogram "
     "schedule scatter scatter scatter scatter cut_spans local_sort sort_deferred"},
    {H100, {0}, {.count = 20000, .segments = true}, "sort_batches merge_batches merge_batches"},
    {H100,
     {.later_key_count = 1, .later_keys = &(const duosort_later_key){.key_type = DUOSORT_I32}},
     {.count = 4096},
     "pack_prefixes sort_chunks unpack_prefixes"},
    {H100,
     {.key_type = DUOSORT_U128},
     {.count = 16},
     "pack_prefixes sort_chunks find_ties break_ties break_ties move_elements move_elements"},
    {UNKNOWN,
     {.key_type = DUOSORT_U16},
     {.count = 1 << 20},
     "histogram schedule count_spans scatter count_spans scatter"},
};

START_TEST(each_route_has_its_steps) {
    use_device(routes[_i].device, NULL);
    plan_sort(routes[_i].desc, routes[_i].workload, true);
    ck_assert_str_eq(step_names(), routes[_i].steps);
}
END_TEST

START_TEST(only_many_short_segments_are_measured) {
    static const size_t cases[][2] = {
        {1 << 21, 1 << 17}, {1 << 21, 1 << 16}, {1 << 20, 1 << 17}, {1 << 21, 1 << 20}};
    static const char first_steps[] = "reset measure_segments sort_short_segments sort_batches";
    use_device(H100, NULL);
    duo_job job =
        model_job((duosort_desc){0}, (duo_workload){.count = cases[_i][0], .segments = true});
    job.segment_count = cases[_i][1];
    plan_job(&job, false);
    const char *wanted = _i == 0 ? first_steps : "sort_batches";
    ck_assert_mem_eq(step_names(), wanted, strlen(wanted));
}
END_TEST

START_TEST(a_new_control_block_is_reset_first) {
    use_device(H100, NULL);
    plan_sort((duosort_desc){.key_type = DUOSORT_U16}, (duo_workload){.count = 1 << 20}, false);
    ck_assert_str_eq(step_names(), "reset histogram schedule scatter scatter");
    ck_assert(model.sequence.is_clean);
}
END_TEST

static void assert_launches_fit(void) {
    ck_assert_uint_le(model.sequence.length, model.sequence.room);
    for (const duo_step *step = model.sequence.steps;
         step < model.sequence.steps + model.sequence.length; step++) {
        ck_assert(step->groups > 0 && duo_has_kernel(step->program, step->kernel));
        ck_assert_uint_le(duo_local_memory(step->program, step->kernel) + SCALAR_FIELDS,
                          model.facts->local_size);
    }
}

START_TEST(launches_and_scratch_fit_at_any_count) {
    use_device((size_t)_i, NULL);
    static const duosort_key_type types[] = {DUOSORT_U8, DUOSORT_U16, DUOSORT_F32, DUOSORT_F64};
    for (unsigned kind = 0; kind < 32; kind++) {
        const duosort_desc desc = {
            .key_type = types[kind % 4], .value_size = kind & 4 ? 8 : 0, .index_size = 8};
        for (size_t count = 1; count < (size_t)1 << 36; count = count * 3 + 1) {
            plan_sort(desc,
                      (duo_workload){.count = count,
                                     .segments = kind / 8 == 1,
                                     .top = kind / 8 == 2,
                                     .permutation = kind / 8 == 3},
                      false);
            assert_launches_fit();
            const size_t data =
                count * (model.format.key_size + desc.value_size + (kind / 8 == 3 ? 8 : 0));
            const size_t most = data + data / 10 + (data > 1 << 20 ? 0 : 70000);
            ck_assert(kind / 8 == 2 || model.sequence.scratch_size <= most);
        }
    }
}
END_TEST

START_TEST(a_longer_string_takes_no_more_launches) {
    use_device(H100, NULL);
    duosort_desc desc = {.key_type = DUOSORT_BYTES, .key_size = 9};
    plan_sort(desc, (duo_workload){.count = 1 << 20}, true);
    const size_t launches = model.sequence.length;
    desc.key_size = DUOSORT_MAX_KEY_SIZE;
    plan_sort(desc, (duo_workload){.count = 1 << 20}, true);
    ck_assert_uint_eq(model.sequence.length, launches);
}
END_TEST

START_TEST(a_top_k_takes_a_few_times_k_and_a_tenth) {
    static const duosort_desc descs[] = {{.key_type = DUOSORT_U8},
                                         {.key_type = DUOSORT_F32},
                                         {.key_type = DUOSORT_U128},
                                         {.key_type = DUOSORT_BYTES, .key_size = 300}};
    enum { BYTES_FOR_EACH_KEPT = 32, TABLES = 120000 };
    use_device(H100, NULL);
    for (size_t count = 10000; count < (size_t)1 << 32; count *= 7) {
        duo_job job = model_job(descs[_i], (duo_workload){.count = count, .top = true});
        for (size_t k = 1; k <= count; k *= 3) {
            job.kept = job.output_count = k;
            plan_job(&job, true);
            ck_assert_uint_le(model.sequence.scratch_size,
                              (k > count / 4 ? count : k) * BYTES_FOR_EACH_KEPT +
                                  count * model.format.key_size / 10 + TABLES);
        }
    }
}
END_TEST

START_TEST(two_segments_are_merged_in_one_pass) {
    use_device(H100, NULL);
    duo_job job = model_job((duosort_desc){.value_size = 4},
                            (duo_workload){.count = 1 << 26, .segments = true, .top = true});
    job.operation = DUO_OP_MERGE; /* out of place, as a top-k is */
    plan_job(&job, true);
    ck_assert_str_eq(step_names(), "cut_merges merge_cuts");
    ck_assert_uint_le(model.sequence.scratch_size, 1 << 20);
}
END_TEST

/* In place, a late tile could not be read again. */
START_TEST(only_a_large_scan_into_another_array_is_chained) {
    static char arrays[2];
    use_device(H100, NULL);
    model_job((duosort_desc){0}, (duo_workload){0});
    duo_job job;
    duo_start_job(&job, DUO_OP_SCAN, &model.format, _i == 0 ? 1 << 20 : 1 << 26);
    job.element_size = sizeof(uint32_t);
    job.numbers = (duo_numbers){KEY_UNSIGNED, sizeof(uint32_t), 1};
    duo_add_table_arrays(&job, (const void *[DUO_ROLES]){arrays, arrays + (_i != 1)});
    plan_job(&job, false);
    ck_assert_str_eq(step_names(),
                     _i == 2 ? "clear_words chain_tiles_32" : "sum_spans_32 scan_spans_32");
}
END_TEST

START_TEST(the_nvidia_row_keeps_its_tuned_tiles) {
    use_device(H100, NULL);
    plan_sort((duosort_desc){.key_type = DUOSORT_U64}, (duo_workload){.count = 1 << 20}, false);
    const duo_shape passes = model.sequence.steps[0].program->shape;
    const duo_shape local = model.sequence.steps[model.sequence.length - 1].program->shape;
    ck_assert(passes.group == 256 && passes.tile_rows == 18 && passes.copies == 32);
    ck_assert_uint_eq(local.batch_rows, 23);
    for (size_t more = 0; more <= 1; more++) {
        plan_sort((duosort_desc){0}, (duo_workload){.count = (1 << 20) + more}, false);
        ck_assert_uint_eq(model.sequence.steps[0].program->shape.tile_rows, more ? 36 : 18);
    }
}
END_TEST

static const struct {
    size_t device;
    const char *target;
    unsigned layer;
    unsigned lanes;
} widths[] = {
    {TIGER_LAKE, "amd,lanes=64", DUO_LAYER_SUBGROUP, 32},
    {ARC, "lanes=4", DUO_LAYER_SUBGROUP, 8},
    {GFX1030, NULL, DUO_LAYER_SUBGROUP, 32},
    {GFX906, "intel", DUO_LAYER_SUBGROUP, 64},
    {GFX906, "nvidia", DUO_LAYER_LOCAL, 32},
    {H100, "intel,lanes=16", DUO_LAYER_LOCAL, 16},
};

START_TEST(a_row_is_cut_to_the_devices_lanes) {
    use_device(widths[_i].device, widths[_i].target);
    ck_assert_uint_eq(model.target.layer, widths[_i].layer);
    ck_assert_uint_eq(model.target.lanes, widths[_i].lanes);
}
END_TEST

START_TEST(opencl_was_never_loaded) {
    ck_assert_ptr_null(dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD));
}
END_TEST

static void add_tests(void) {
    add_test(each_route_has_its_steps, LENGTH(routes));
    add_test(only_many_short_segments_are_measured, 4);
    add_test(a_new_control_block_is_reset_first, 1);
    add_test(launches_and_scratch_fit_at_any_count, LENGTH(model_devices));
    add_test(a_longer_string_takes_no_more_launches, 1);
    add_test(a_top_k_takes_a_few_times_k_and_a_tenth, 4);
    add_test(two_segments_are_merged_in_one_pass, 1);
    add_test(only_a_large_scan_into_another_array_is_chained, 3);
    add_test(the_nvidia_row_keeps_its_tuned_tiles, 1);
    add_test(a_row_is_cut_to_the_devices_lanes, LENGTH(widths));
    add_test(opencl_was_never_loaded, 1);
}

int main(void) {
    return run_suite((test_suite){"planner", IN_THIS_PROCESS, NULL, NULL, add_tests});
}

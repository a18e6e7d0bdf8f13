/* The CPU backend: the contract, and the paths of its own. */
#include "cpu/leaves/leaves.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/partition.h"
#include "cpu/sort/sort.h"
#include "lib/core/process.h"
#include "lib/core/threads.h"
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void use_three_threads(void) { use_backend(DUOSORT_BACKEND_CPU, 3); }

START_TEST(every_thread_count) {
    static const unsigned threads[] = {1, 2, 7, 33};
    use_backend(DUOSORT_BACKEND_CPU, threads[_i]);
    run_trial((trial){.count = 1100003, .desc = {.key_type = DUOSORT_F32}, .permutation = true});
    ck_assert_uint_eq(last_run().threads, duo_usable_threads(threads[_i]));
    run_trial((trial){.count = 500000, .desc = {.value_size = 2}, .pattern = PATTERN_ZIPF});
}
END_TEST

/* Calls in place on a few keys have a leaf of their own. */
START_TEST(few_keys_in_place) {
    static const duosort_key_type types[] = {DUOSORT_U32, DUOSORT_I32, DUOSORT_F32,
                                             DUOSORT_U64, DUOSORT_I64, DUOSORT_F64};
    static const size_t value_sizes[] = {0, 0, 3, 4, 8, 9};
    for (size_t variant = 0; variant < LENGTH(value_sizes); variant++) {
        trial which = {
            .desc = {.key_type = types[_i / 2],
                     .order = (duosort_order)(_i % 2),
                     .float_order = (duosort_float_order)(_i % 6 > 3 && variant % 3 == 1),
                     .value_size = value_sizes[variant]},
            .permutation = variant == 1};
        void *awkward = awkward_keys(which.desc.key_type, DUO_MOST_FEW + 1);
        duosort_plan *plan = make_plan(which.desc);
        for (which.count = 1; which.count <= DUO_MOST_FEW + 1; which.count++) {
            which.pattern = (key_pattern)((which.count + variant) % PATTERNS);
            which.keys = which.count % 5 == 0 ? awkward : NULL;
            run_trial_on(plan, which);
        }
        duosort_plan_destroy(plan);
        free(awkward);
    }
}
END_TEST

/* That leaf runs in the caller's floating-point environment, where a flag may be a trap. */
START_TEST(few_keys_raise_no_floating_point_flag) {
    double keys[DUO_MOST_FEW] = {1e100, 2e-300, 1e-300};
    for (int i = 3; i < DUO_MOST_FEW; i++) {
        keys[i] = i % 2 ? i : -i;
    }
    duosort_plan *plan = make_plan((duosort_desc){.key_type = DUOSORT_F64});
    for (size_t count = 1; count <= DUO_MOST_FEW; count++) {
        double copy[DUO_MOST_FEW];
        uint32_t permutation[DUO_MOST_FEW];
        duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
        arrays.count = count % 64 + 1;
        arrays.keys = memcpy(copy, keys, sizeof keys);
        arrays.permutation = count / 64 % 2 ? permutation : NULL;
        feclearexcept(FE_ALL_EXCEPT);
        const duosort_status status = duosort_sort(plan, &arrays);
        ck_assert_int_eq(fetestexcept(FE_ALL_EXCEPT), 0);
        ASSERT_OK(status);
    }
    duosort_plan_destroy(plan);
}
END_TEST

/* A few keys at every magnitude, and the rest tiny, so that each partition leaves one oversized
 * bucket.
 */
START_TEST(deepest_recursion) {
    const size_t count = _i ? 200000 : 20000;
    uint64_t *keys = allocate(count * sizeof *keys);
    make_keys(keys, DUOSORT_U64, count, PATTERN_BITS, 1);
    for (size_t i = 0; i < count; i++) {
        keys[i] = i % 100 == 0 ? UINT64_C(1) << i / 100 % 64 : keys[i] % 3;
    }
    run_trial((trial){
        .count = count, .desc = {.key_type = DUOSORT_U64}, .keys = keys, .permutation = true});
    free(keys);
}
END_TEST

START_TEST(radix_keys_that_differ_only_below_their_packed_keys) {
    enum { COUNT = 30000 };
    uint64_t *keys = allocate(COUNT * sizeof *keys);
    make_keys(keys, DUOSORT_U64, COUNT, PATTERN_BITS, 1);
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] &= UINT64_C(0xfff0000000000003);
    }
    run_trial((trial){
        .count = COUNT, .desc = {.key_type = DUOSORT_U64}, .keys = keys, .permutation = true});
    free(keys);
}
END_TEST

/* Dense keys are rebuilt from their bins. Runs of equal ones overflow neighbouring bins. */
START_TEST(bare_keys_with_a_few_full_bins) {
    enum { COUNT = 30000 };
    uint32_t *keys = allocate(COUNT * sizeof *keys);
    make_keys(keys, DUOSORT_U32, COUNT, PATTERN_20_BIT, 1);
    for (size_t i = 0; i < 120; i++) {
        keys[i * 200] = 5000 + keys[i * 200] % 600;
    }
    for (int variant = 0; variant < 6; variant++) {
        const duosort_key_type types[] = {DUOSORT_U32, DUOSORT_I32, DUOSORT_F32};
        const duosort_desc desc = {.key_type = types[variant / 2],
                                   .order = (duosort_order)(variant % 2)};
        run_trial((trial){.count = COUNT, .desc = desc, .keys = keys, .keys_apart = variant % 2});
    }
    free(keys);
}
END_TEST

/* Eight-byte values that are aligned to one byte, like a struct of chars. */
static duosort_status sort_with_values_askew(duosort_plan *plan, const call *what) {
    const guarded_array values = what->arrays[VALUES];
    unsigned char *askew = allocate(values.size + 1);
    call moved = *what;
    moved.arrays[VALUES].bytes = memcpy(askew + 1, values.bytes, values.size);
    const duosort_status status = run_on_host(plan, &moved);
    memcpy(values.bytes, askew + 1, values.size);
    free(askew);
    return status;
}

START_TEST(values_need_no_alignment) {
    fixture = (test_fixture){fixture.context, sort_with_values_askew, NULL};
    run_trial((trial){.count = 400000, .desc = {.value_size = 8}, .pattern = PATTERN_ZIPF});
}
END_TEST

/* The clumps spread evenly enough to be given bins, and each overflows its own. */
START_TEST(keys_that_overflow_every_bin) {
    enum { COUNT = 300000 };
    uint64_t *keys = allocate(COUNT * sizeof *keys);
    make_keys(keys, DUOSORT_U64, COUNT, PATTERN_BITS, test_seed());
    for (size_t i = 0; i < COUNT; i++) {
        const uint64_t clump = keys[i] % (COUNT / (_i ? 17U : 200U));
        keys[i] = clump * UINT64_C(0x9e3779b97f4a7c15) + (keys[i] >> 60);
    }
    run_trial((trial){
        .count = COUNT, .desc = {.key_type = DUOSORT_U64}, .keys = keys, .permutation = true});
    run_trial((trial){.count = 2 * (size_t)COUNT, .keys = keys});
    free(keys);
}
END_TEST

/* Few values are counted, not moved: unless the sample missed many, or different keys tie. */
START_TEST(few_values_that_cannot_be_counted) {
    enum { COUNT = 200000 };
    uint32_t *keys = allocate(COUNT * sizeof *keys);
    for (uint32_t i = 0; i < COUNT; i++) {
        keys[i] = _i == 0 ? (i % 307 == 0 ? i : i % 5)
                          : (i * i % 7 % 2) << 31 | (i % 3 == 0 ? 1U << 30 : 0);
    }
    run_trial((trial){.count = COUNT, .desc = {.key_type = DUOSORT_F32}, .keys = keys});
    free(keys);
}
END_TEST

/* Floats around zero are told apart by value, and then by bits where values are too close. */
START_TEST(floats_of_every_magnitude) {
    enum { COUNT = 9000 };
    static double wide[COUNT];
    static float narrow[COUNT];
    make_keys(wide, DUOSORT_F64, COUNT, PATTERN_NORMAL, test_seed());
    for (int i = 0; i < COUNT; i++) {
        narrow[i] = (float)(wide[i] = ldexp(wide[i], _i * 30 - 150 - (_i % 2 ? i % 40 : 0)));
    }
    const duosort_order order = (duosort_order)(_i / 2 % 2);
    run_trial(
        (trial){.count = COUNT, .desc = {.key_type = DUOSORT_F64, .order = order}, .keys = wide});
    run_trial((trial){.count = COUNT,
                      .desc = {.key_type = DUOSORT_F32, .order = order},
                      .keys = narrow,
                      .permutation = true});
}
END_TEST

/* Past the size from which outputs are written around the cache. */
START_TEST(streamed_outputs) {
    /* Five are too many for the quicksort. On Intel's cores, two prefetch their outputs instead. */
    use_backend(DUOSORT_BACKEND_CPU, _i == 0 ? 5 : 2);
    run_trial((trial){.count = 2200001, .keys_apart = true});
    run_trial((trial){.count = 600000, .pattern = PATTERN_ZIPF, .permutation = true});
    run_trial((trial){.count = 700001,
                      .desc = {.value_size = 7},
                      .permutation = true,
                      .pattern = PATTERN_NARROW});
}
END_TEST

/* ---- The methods that a sample chooses between ---- */

static const trial carrying[] = {
    {.permutation = false},
    {.keys_apart = true, .desc = {.order = DUOSORT_DESCENDING}},
    {.permutation = true, .desc = {.flags = DUOSORT_ONE_BASED}},
    {.permutation = true, .desc = {.flags = DUOSORT_KEEP_KEYS}},
    {.desc = {.value_size = 12}, .inverse = true},
};

static void run_with_each_load(duosort_key_type type, size_t count, const void *keys) {
    for (size_t i = 0; i < LENGTH(carrying); i++) {
        trial which = carrying[i];
        which.desc.key_type = type;
        which.count = count;
        which.keys = keys;
        run_trial(which);
    }
}

/* As large arrays take to and from a device. */
START_TEST(copies_past_the_cache) {
    enum { ROOM = 600000, MARGIN = 100 };
    static char from[ROOM], to[ROOM], right[ROOM];
    make_keys(from, DUOSORT_U32, ROOM / sizeof(uint32_t), PATTERN_BITS, test_seed());
    for (size_t size = 1; size < ROOM - MARGIN; size = size * 3 + 1) {
        memcpy(right + size % MARGIN, from + size % 7, size);
        duo_copy_past_cache(to + size % MARGIN, from + size % 7, size, 2);
        ck_assert_mem_eq(to, right, ROOM);
    }
}
END_TEST

/* Sorted, reversed and with a tail; without ties, and with runs of them that cross the shares. */
START_TEST(order_that_is_already_there) {
    enum { COUNT = 110000 };
    static const uint32_t tails[] = {0, 0, 1, 9000};
    static int32_t keys[COUNT];
    const int32_t run = _i / 4 == 0 ? 1 : _i % 2 ? 3 : 40000;
    make_keys(keys, DUOSORT_I32, COUNT, PATTERN_BITS, test_seed());
    for (int32_t i = 0; i < COUNT; i++) {
        const int32_t place = (uint32_t)i < COUNT - tails[_i % 4] ? i : keys[i] % (2 * COUNT);
        keys[i] = (_i % 4 == 1 ? -place : place) / run;
    }
    run_with_each_load(DUOSORT_I32, COUNT, keys);
}
END_TEST

/* Too few for a sample: sorted and reversed, with and without ties, and with the last out of place.
 */
START_TEST(order_among_few_keys) {
    enum { COUNT = 1501 };
    int32_t keys[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        keys[i] = (_i & 1 ? -i : i) / (_i & 2 ? 3 : 1);
    }
    keys[COUNT - 1] = _i & 4 ? keys[COUNT / 2] : keys[COUNT - 1];
    run_with_each_load(DUOSORT_I32, COUNT, keys);
}
END_TEST

/* The tail is long enough to be a part, and goes before all of the head. */
START_TEST(a_long_tail_of_low_keys) {
    enum { COUNT = 400000 };
    static uint32_t keys[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        keys[i] = i < COUNT - 40000 ? i + 1000 : i * i % 1009;
    }
    run_trial((trial){.count = COUNT, .keys = keys, .permutation = true});
}
END_TEST

/* With an outlier that the sample misses, the range is too wide to count after all. */
START_TEST(narrow_ranges_are_counted) {
    enum { COUNT = 120000 };
    static uint32_t keys[COUNT];
    use_backend(DUOSORT_BACKEND_CPU, _i % 2 ? 1 : 3);
    make_keys(keys, DUOSORT_U32, COUNT, _i % 2 ? PATTERN_CELLS : PATTERN_TIME_STEP, test_seed());
    keys[777] = _i == 2 ? UINT32_MAX : keys[777];
    run_with_each_load(DUOSORT_U32, COUNT, keys);
    run_trial(
        (trial){.count = 2 * (size_t)COUNT, .desc = {.key_type = _i ? DUOSORT_I8 : DUOSORT_I16}});
}
END_TEST

/* Enough values that the tables grow; then a value for each key in a stretch that the sample
 * misses; then keys that all have one home in the table. */
START_TEST(frequent_values_are_hashed) {
    enum { COUNT = 800000 };
    const uint64_t inverse_of_hash = UINT64_C(0xf1de83e19937733d);
    uint64_t *keys = allocate(COUNT * sizeof *keys);
    use_backend(DUOSORT_BACKEND_CPU, _i == 0 ? 1 : 3);
    make_keys(keys, DUOSORT_U64, COUNT, PATTERN_BITS, test_seed());
    for (size_t i = 0; i < COUNT; i++) {
        const uint64_t value = keys[i] % (_i == 0 ? 2500 : 300);
        const uint64_t colliding = value * inverse_of_hash;
        keys[i] = _i == 3                  ? colliding ^ colliding >> 32
                  : _i == 2 && i % 50 == 0 ? keys[i]
                                           : value * value << 30;
    }
    run_trial((trial){.count = COUNT, .desc = {.key_type = DUOSORT_I64}, .keys = keys});
    free(keys);
}
END_TEST

/* One thread and three take the quicksort, and five a partition by a tree or around a frequent key.
 */
START_TEST(uneven_bare_keys) {
    static const unsigned threads[] = {1, 3, 5};
    static const trial kinds[] = {
        {.desc = {.key_type = DUOSORT_U32}, .pattern = PATTERN_AND4},
        {.desc = {.key_type = DUOSORT_I64}, .pattern = PATTERN_AND5, .keys_apart = true},
        {.desc = {.key_type = DUOSORT_U64}, .pattern = PATTERN_EDGES},
        {.desc = {.key_type = DUOSORT_F32}, .pattern = PATTERN_ACTIVATIONS},
        {.desc = {.key_type = DUOSORT_F64, .order = DUOSORT_DESCENDING},
         .pattern = PATTERN_ACTIVATIONS},
        {.desc = {.key_type = DUOSORT_I32}, .distinct = 2},
        {.desc = {.key_type = DUOSORT_U64, .order = DUOSORT_DESCENDING},
         .distinct = 7,
         .keys_apart = true},
        {.desc = {.key_type = DUOSORT_F32, .float_order = DUOSORT_FLOAT_TOTAL}, .distinct = 30},
    };
    use_backend(DUOSORT_BACKEND_CPU, threads[_i]);
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        trial which = kinds[i];
        which.count = 170001 + i;
        run_trial(which);
    }
}
END_TEST

/* The quicksort finds out late that it would not be stable, and must undo its work. */
START_TEST(one_negative_zero_at_the_end) {
    enum { COUNT = 170000 };
    static float keys[COUNT];
    use_backend(DUOSORT_BACKEND_CPU, _i ? 5 : 3);
    make_keys(keys, DUOSORT_F32, COUNT, PATTERN_ACTIVATIONS, test_seed());
    keys[COUNT - 300] = -0.0F;
    run_trial((trial){.count = COUNT, .desc = {.key_type = DUOSORT_F32}, .keys = keys});
}
END_TEST

/* Each has more data than its threads' pools, and takes several waves. */
START_TEST(partitions_in_place) {
    static const trial kinds[] = {
        {.count = 3200003, .desc = {.key_type = DUOSORT_F64}, .pattern = PATTERN_ACTIVATIONS},
        {.count = 600001, .desc = {.value_size = 23}, .permutation = true},
        {.count = 600002,
         .desc = {.key_type = DUOSORT_U64, .value_size = 24},
         .pattern = PATTERN_NARROW,
         .values_apart = true},
        /* Kept keys take the full copy even so. */
        {.count = 600003, .desc = {.value_size = 24, .flags = DUOSORT_KEEP_KEYS}, .inverse = true},
    };
    const size_t usual = duo_cpu_most_copied;
    use_backend(DUOSORT_BACKEND_CPU, _i == 0 ? 1 : 2);
    duo_cpu_most_copied = 0;
    run_trial(kinds[_i]);
    duo_cpu_most_copied = usual;
}
END_TEST

/* Kept keys get their output from the scratch, after it is measured and before it is divided. */
START_TEST(scratch_is_divided_as_it_was_measured) {
    char memory;
    duo_sort sort = {.count = 269000000,
                     .threads = 256,
                     .table = {.element.size = 8,
                               .column_count = 2,
                               .columns = {{4, &memory, 4, NULL}, {4, &memory, 4, &memory}}}};
    const duo_partition_needs measured = duo_needs_of_partition(&sort);
    sort.table.columns[0].output = &memory;
    const duo_partition_needs divided = duo_needs_of_partition(&sort);
    ck_assert_uint_eq(divided.pool_size, measured.pool_size);
    ck_assert_uint_eq(divided.residents, measured.residents);
}
END_TEST

START_TEST(large_sorts_take_little_scratch) {
    enum { COUNT = 100000000 };
    use_backend(DUOSORT_BACKEND_CPU, 2);
    duosort_plan *plan = make_plan((duosort_desc){.key_type = DUOSORT_U64});
    duosort_plan_info info = DUOSORT_PLAN_INFO_INIT;
    ASSERT_OK(duosort_plan_describe(plan, COUNT, &info));
    ck_assert_uint_le(info.scratch_size, COUNT * sizeof(uint64_t) / 12);
    duosort_plan_destroy(plan);
}
END_TEST

static void *sort_deeply(void *plan) {
    const trial which = {.count = 300000,
                         .desc = {.key_type = DUOSORT_U64},
                         .pattern = PATTERN_AND5,
                         .permutation = true};
    trial bare = which;
    bare.permutation = false;
    const char *fault = trial_fault(plan, which);
    return (void *)(fault ? fault : trial_fault(plan, bare));
}

START_TEST(a_small_stack_is_enough) {
    use_backend(DUOSORT_BACKEND_CPU, 1);
    duosort_plan *plan = make_plan((duosort_desc){.key_type = DUOSORT_U64});
    pthread_attr_t small;
    pthread_t thread;
    void *fault;
    pthread_attr_init(&small);
    ck_assert_int_eq(pthread_attr_setstacksize(&small, 256 << 10), 0);
    ck_assert_int_eq(pthread_create(&thread, &small, sort_deeply, plan), 0);
    pthread_join(thread, &fault);
    pthread_attr_destroy(&small);
    ck_assert_ptr_null(fault);
    duosort_plan_destroy(plan);
}
END_TEST

static const struct {
    duosort_desc desc;
    size_t element_size;
} scratch_users[] = {
    {{.key_type = DUOSORT_U8}, 1},
    {{.key_type = DUOSORT_U32}, 4},
    {{.key_type = DUOSORT_F64}, 8},
    {{.value_size = 4}, 8},
    {{.value_size = 100}, 104},
    {{.record_size = 24}, 24},
    {{.record_size = 48}, 48},
    {{.flags = DUOSORT_PREPARE_PERMUTATION}, 8},
    {{.flags = DUOSORT_PREPARE_INVERSE | DUOSORT_KEEP_KEYS}, 8},
};

START_TEST(scratch_is_a_copy_and_a_tenth) {
    duosort_plan *plan = make_plan(scratch_users[_i].desc);
    duosort_plan_info info = DUOSORT_PLAN_INFO_INIT;
    for (size_t count = 1; count < (size_t)1 << 30; count += count / 2 + 1) {
        ASSERT_OK(duosort_plan_describe(plan, count, &info));
        ck_assert_uint_le(info.scratch_size, count * scratch_users[_i].element_size * 11 / 10 +
                                                 (8 << 20) * (size_t)duo_threads_for(count, 3));
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(inside_the_callers_parallel_region) {
    const trial which = {.count = 100000, .permutation = true};
    duosort_plan *plans[2] = {make_plan(which.desc), make_plan(which.desc)};
    bool passed[2];
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
    for (int i = 0; i < 2; i++) {
        passed[i] = !trial_fault(plans[i], which);
        duosort_plan_destroy(plans[i]);
    }
    ck_assert(passed[0] && passed[1]);
}
END_TEST

static const struct {
    const char *membership;
    const char *files[2][2];
    unsigned cpus;
} cgroups[] = {
    {"0::/\n", {{"cpu.max", "200000 100000\n"}}, 2},
    {"0::/\n", {{"cpu.max", "max 100000\n"}}, 0},
    {"0::/\n", {{"cpu.max", "50000 100000\n"}}, 1},
    {"0::/cpu\n", {{"cpu.max", "300000 100000\n"}, {"cpu/cpu.max", "800000 100000\n"}}, 3},
    {"5:memory:/a\n4:cpu,cpuacct:/pod/1\n",
     {{"cpu/cpu.cfs_quota_us", "250000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     3},
    {"4:cpu:/\n", {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}, 0},
};

/* Writes the file, or with no text removes it. */
static void set_file(const char *folder, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!text) {
        ck_assert_int_eq(remove(path), 0);
        return;
    }
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

START_TEST(container_quota) {
    char root[] = "cgroup-XXXXXX";
    char path[64];
    ck_assert_ptr_nonnull(mkdtemp(root));
    snprintf(path, sizeof path, "%s/cpu", root);
    ck_assert_int_eq(mkdir(path, 0700), 0);
    set_file(root, "membership", cgroups[_i].membership);
    for (size_t i = 0; i < 2 && cgroups[_i].files[i][0]; i++) {
        set_file(root, cgroups[_i].files[i][0], cgroups[_i].files[i][1]);
    }

    snprintf(path, sizeof path, "%s/membership", root);
    ck_assert_uint_eq(duo_cgroup_cpus(path, root), cgroups[_i].cpus);

    for (size_t i = 0; i < 2 && cgroups[_i].files[i][0]; i++) {
        set_file(root, cgroups[_i].files[i][0], NULL);
    }
    set_file(root, "membership", NULL);
    set_file(root, "cpu", NULL);
    ck_assert_int_eq(rmdir(root), 0);
}
END_TEST

static void before_each(void) { keep_fixture(use_three_threads); }

static void add_tests(void) {
    add_contract();
    add_test(every_thread_count, 4);
    add_test(few_keys_in_place, 12);
    add_test(few_keys_raise_no_floating_point_flag, 1);
    add_test(deepest_recursion, 2);
    add_test(radix_keys_that_differ_only_below_their_packed_keys, 1);
    add_test(bare_keys_with_a_few_full_bins, 1);
    add_test(values_need_no_alignment, 1);
    add_test(keys_that_overflow_every_bin, 2);
    add_test(few_values_that_cannot_be_counted, 2);
    add_test(floats_of_every_magnitude, 10);
    add_test(streamed_outputs, 2);
    add_test(copies_past_the_cache, 1);
    add_test(order_that_is_already_there, 8);
    add_test(order_among_few_keys, 8);
    add_test(a_long_tail_of_low_keys, 1);
    add_test(narrow_ranges_are_counted, 3);
    add_test(frequent_values_are_hashed, 4);
    add_test(uneven_bare_keys, 3);
    add_test(one_negative_zero_at_the_end, 2);
    add_test(partitions_in_place, 4);
    add_test(scratch_is_divided_as_it_was_measured, 1);
    add_test(large_sorts_take_little_scratch, 1);
    add_test(a_small_stack_is_enough, 1);
    add_test(scratch_is_a_copy_and_a_tenth, LENGTH(scratch_users));
    add_test(inside_the_callers_parallel_region, 1);
    add_test(container_quota, LENGTH(cgroups));
}

/* With each set of leaves that the machine has, or with the one in DUOSORT_ISA. */
int main(void) {
    const char *asked = duo_variable("DUOSORT_ISA");
    duo_isa last;
    if (duo_cpu_choose_isa(asked, &last) != DUOSORT_OK) {
        skip_suite(duosort_last_error());
    }
    int status = EXIT_SUCCESS;
    for (duo_isa isa = asked ? last : DUO_ISA_PORTABLE; isa <= last; isa++) {
        char name[32];
        duo_isa chosen;
        if (duo_cpu_choose_isa(duo_isa_names[isa], &chosen) != DUOSORT_OK) {
            continue;
        }
        snprintf(name, sizeof name, "cpu, DUOSORT_ISA=%s", duo_isa_names[isa]);
        setenv("DUOSORT_ISA", duo_isa_names[isa], 1);
        status |=
            run_suite((test_suite){name, IN_THIS_PROCESS, before_each, clear_fixture, add_tests});
    }
    return status;
}

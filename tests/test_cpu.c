/* The CPU backend: the contract, and the paths of its own. */
#include "cpu/leaves.h"
#include "cpu/threads.h"
#include "tests/reference.h"
#include "tests/trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void use_three_threads(void) { use_config(DUOSORT_BACKEND_CPU, 3, NULL); }

START_TEST(every_thread_count) {
    static const unsigned threads[] = {1, 2, 7, 33};
    use_config(DUOSORT_BACKEND_CPU, threads[_i], NULL);
    run_trial((trial){.count = 1100003, .desc = {.key_type = DUOSORT_F32}, .permutation = true});
    ck_assert_uint_eq(last_run().threads, duo_cpu_threads(threads[_i]));
    run_trial((trial){.count = 500000, .desc = {.value_size = 2}, .pattern = PATTERN_ZIPF});
}
END_TEST

START_TEST(every_instruction_set) {
    setenv("DUOSORT_ISA", duo_isa_names[_i], 1);
    use_three_threads();
    for (duosort_key_type type = DUOSORT_U8; type <= DUOSORT_F64; type++) {
        void *keys = awkward_keys(type, 50000);
        run_trial(
            (trial){.count = 50000, .desc = {.key_type = type}, .keys = keys, .permutation = true});
        run_trial((trial){.count = 32768, .desc = {.key_type = type, .order = DUOSORT_DESCENDING}});
        free(keys);
    }
    unsetenv("DUOSORT_ISA");
}
END_TEST

/* A few keys at every magnitude, and the rest tiny, so that each split leaves one oversized bucket.
 */
START_TEST(deepest_recursion) {
    const size_t count = _i ? 200000 : 20000;
    use_three_threads();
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

START_TEST(ranks_that_differ_only_below_their_tags) {
    enum { COUNT = 30000 };
    use_three_threads();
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

/* Dense keys are rebuilt from their slots. Runs of equal ones overflow neighbouring slots. */
START_TEST(bare_keys_with_a_few_full_slots) {
    enum { COUNT = 30000 };
    use_three_threads();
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
static duosort_status sort_with_values_askew(duosort_plan *plan, size_t count, size_t padded_count,
                                             guarded_array arrays[ROLES]) {
    const guarded_array values = arrays[VALUES];
    unsigned char *askew = allocate(values.size + 1);
    arrays[VALUES].bytes = memcpy(askew + 1, values.bytes, values.size);
    const duosort_status status = sort_host_arrays(plan, count, padded_count, arrays);
    memcpy(values.bytes, askew + 1, values.size);
    arrays[VALUES] = values;
    free(askew);
    return status;
}

START_TEST(values_need_no_alignment) {
    use_three_threads();
    bed.sort = sort_with_values_askew;
    run_trial((trial){.count = 400000, .desc = {.value_size = 8}, .pattern = PATTERN_ZIPF});
}
END_TEST

START_TEST(inside_the_callers_parallel_region) {
    const trial which = {.count = 100000, .permutation = true};
    use_three_threads();
    duosort_plan *plans[2] = {plan_trial(bed.context, which), plan_trial(bed.context, which)};
    bool passed[2];
#ifdef _OPENMP
#pragma omp parallel for num_threads(2)
#endif
    for (int i = 0; i < 2; i++) {
        passed[i] = trial_passes(plans[i], which);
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

int main(void) {
    Suite *suite = suite_create("cpu");
    add_contract_tests(suite, use_three_threads);
    TCase *tests = add_case(suite, "backend");
    tcase_add_loop_test(tests, every_thread_count, 0, 4);
    tcase_add_loop_test(tests, every_instruction_set, DUO_ISA_PORTABLE, DUO_ISA_AVX512 + 1);
    tcase_add_loop_test(tests, deepest_recursion, 0, 2);
    tcase_add_test(tests, ranks_that_differ_only_below_their_tags);
    tcase_add_test(tests, bare_keys_with_a_few_full_slots);
    tcase_add_test(tests, values_need_no_alignment);
    tcase_add_test(tests, inside_the_callers_parallel_region);
    tcase_add_loop_test(tests, container_quota, 0, LENGTH(cgroups));
    return run_suite(suite, CK_NOFORK);
}

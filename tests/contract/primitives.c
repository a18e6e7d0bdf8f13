/* What every backend must do alike in bounds, searches, scans and reorderings. Each expect_
 * function is the plain loop that defines one of them. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <stdlib.h>

static uint64_t get(guarded_array array, size_t i) {
    return load_number(start_of(array), i, array.element_size);
}

static void set(guarded_array array, size_t i, uint64_t number) {
    if (array.bytes) {
        store_number(start_of(array), i, array.element_size, number);
    }
}

static void expect_bounds(const duosort_desc *desc, const call *what) {
    const guarded_array *arrays = what->arrays;
    size_t *counts = allocate(what->others * sizeof *counts);
    size_t below = 0;
    for (size_t i = 0; i < what->count; i++) {
        const void *key = key_in(desc, what, 0, i);
        const uint64_t bin = reference_bin(desc, load_number(key, 0, size_of_key(desc)));
        below += bin == UINT64_MAX && (reference_compare(desc, key, &(uint64_t){0}) < 0) ==
                                          (desc->order == DUOSORT_ASCENDING);
        if (bin < what->others) {
            counts[bin]++;
        }
    }
    for (size_t bin = 0; bin < what->others; below += counts[bin++]) {
        const size_t lower =
            desc->order == DUOSORT_ASCENDING ? below : what->count - below - counts[bin];
        const bool filled = counts[bin] == 0 && what->mode == DUOSORT_ABSENT_FILL;
        if (counts[bin] > 0 || what->mode != DUOSORT_ABSENT_UNTOUCHED) {
            set(arrays[LOWER], bin, filled ? what->fill : lower);
            set(arrays[UPPER], bin, filled ? what->fill : lower + counts[bin]);
            set(arrays[COUNTS], bin, counts[bin]);
        }
    }
    free(counts);
}

static void expect_search(const duosort_desc *desc, const call *what) {
    for (size_t query = 0; query < what->others; query++) {
        size_t lower = 0;
        size_t upper = 0;
        for (size_t i = 0; i < what->count; i++) {
            const int side = reference_compare(desc, key_in(desc, what, 0, i),
                                               (char *)start_of(what->arrays[QUERIES]) +
                                                   query * size_of_key(desc));
            lower += side < 0;
            upper += side <= 0;
        }
        set(what->arrays[LOWER], query, lower);
        set(what->arrays[UPPER], query, upper);
    }
}

static void expect_reordering(const duosort_desc *desc, const call *what) {
    const size_t base = desc->flags & DUOSORT_ONE_BASED ? 1 : 0;
    const size_t size = what->arrays[OUTPUT].element_size;
    const bool gathers = what->operation == GATHER;
    for (size_t i = 0; i < what->count; i++) {
        const uint64_t index = get(what->arrays[INDICES], i) - base;
        if (index >= (what->others ? what->others : what->count)) {
            continue;
        }
        if (what->operation == INVERT) {
            set(what->arrays[OUTPUT], index, i + base);
        } else {
            memcpy((char *)start_of(what->arrays[OUTPUT]) + (gathers ? i : index) * size,
                   (char *)start_of(what->arrays[INPUT]) + (gathers ? index : i) * size, size);
        }
    }
}

call expected_call(const duosort_desc *desc, const call *what) {
    const call wanted = copy_call(what);
    if (what->operation == UNIQUE) {
        expect_unique(desc, &wanted);
    } else if (what->operation == REDUCE) {
        expect_reduction(desc, &wanted);
    } else if (what->operation == BOUNDS) {
        expect_bounds(desc, &wanted);
    } else if (what->operation == SEARCH) {
        expect_search(desc, &wanted);
    } else if (what->operation == SCAN) {
        expect_scan(&wanted);
    } else {
        expect_reordering(desc, &wanted);
    }
    return wanted;
}

static void check_on(duosort_plan *plan, call *what, call *wanted) {
    const char *fault = fault_in(plan, what, wanted);
    ck_assert_msg(!fault, "%s: operation %d on %zu and %zu, mode %d", fault, what->operation,
                  what->count, what->others, what->mode);
    free_call(wanted);
}

void check_call(duosort_desc desc, call *what) {
    duosort_plan *plan = make_plan(desc);
    call wanted = expected_call(&desc, what);
    check_on(plan, what, &wanted);
    duosort_plan_destroy(plan);
}

void check_and_free(duosort_desc desc, call what) {
    check_call(desc, &what);
    free_call(&what);
}

/* ---- Calls ---- */

call positions_call(const duosort_desc *desc, const void *keys, size_t count, size_t entries,
                    unsigned tables) {
    const size_t size = size_of_key(desc);
    size_t *order = reference_permutation(desc, keys, count);
    void *sorted = allocate(count * size);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)sorted + i * size, (const char *)keys + order[i] * size, size);
    }
    call made = {.operation = BOUNDS, .count = count, .others = entries, .fill = count};
    made.arrays[KEYS] = make_records(desc, sorted, count, 0);
    for (unsigned i = 0; i < 3; i++) {
        made.arrays[LOWER + i] = make_array(entries, tables >> i & 1 ? index_size_of(desc) : 0);
    }
    free(order);
    free(sorted);
    return made;
}

/* The keys run from a little below 0 to a little past `spread`, and half of them are in a clump. */
static call bounds_call(const duosort_desc *desc, size_t count, size_t bins, uint64_t spread,
                        unsigned tables) {
    uint64_t *dice = allocate(count * sizeof *dice);
    void *keys = allocate(count * sizeof *dice);
    make_keys(dice, DUOSORT_U64, count, PATTERN_BITS, count + test_seed());
    for (size_t i = 0; i < count; i++) {
        const uint64_t bin = dice[i] % (i % 2 ? spread + 20 : spread / 50 + 1) - 10;
        store_number(keys, i, size_of_key(desc),
                     bin << desc->begin_bit | (dice[i] >> 32) % (UINT64_C(1) << desc->begin_bit));
    }
    const call made = positions_call(desc, keys, count, bins, tables);
    free(dice);
    free(keys);
    return made;
}

/* Half the queries are among the keys. */
static call search_call(const duosort_desc *desc, size_t count, size_t queries, unsigned tables) {
    const size_t size = size_of_key(desc);
    char *keys = desc->key_type >= DUOSORT_U128 ? tied_keys(desc, count + queries, count + 1)
                                                : awkward_keys(desc->key_type, count + queries);
    call made = positions_call(desc, keys + queries / 2 * size, count, queries, tables);
    made.operation = SEARCH;
    made.arrays[QUERIES] = make_array(queries, size);
    memcpy(start_of(made.arrays[QUERIES]), keys, queries * size);
    free(keys);
    return made;
}

call scan_call(size_t count, size_t size, bool apart, duosort_scan_kind kind) {
    const call made = {.operation = SCAN,
                       .count = count,
                       .element_size = size,
                       .mode = (int)kind,
                       .arrays = {[INPUT] = make_array(count, size),
                                  [OUTPUT] = make_array(count, apart ? size : 0),
                                  [TOTAL] = make_array(1, size)}};
    make_keys(start_of(made.arrays[INPUT]), size == 4 ? DUOSORT_U32 : DUOSORT_U64, count,
              PATTERN_BITS, test_seed());
    return made;
}

call reorder_call(const duosort_desc *desc, operation kind, size_t count, size_t range,
                  size_t size) {
    const size_t index_size = index_size_of(desc);
    const size_t inputs = kind == GATHER ? range : count;
    call made = {.operation = kind,
                 .count = count,
                 .others = range == count ? 0 : range,
                 .element_size = size == desc->value_size ? 0 : size};
    made.arrays[INDICES] = make_array(count, index_size);
    made.arrays[INPUT] = make_array(inputs, kind == INVERT ? 0 : size);
    made.arrays[OUTPUT] =
        make_array(kind == GATHER ? count : range, kind == INVERT ? index_size : size);
    make_keys(start_of(made.arrays[INPUT]), DUOSORT_U8, kind == INVERT ? 0 : inputs * size,
              PATTERN_BITS, test_seed());
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = (uint64_t)i * 1000003 % ((range > count ? range : count) + 2);
        set(made.arrays[INDICES], i, i % 97 == 5 ? UINT64_MAX - i : index);
    }
    return made;
}

void prepare_example(operation kind, call *what, call *wanted) {
    enum { COUNT = 5000 };
    const duosort_desc desc = {.key_type = DUOSORT_U32, .value_size = 4};
    if (kind <= MERGE) {
        const bool ranked = kind == SELECT || kind == PARTITION;
        prepare_trial((trial){.desc = desc,
                              .count = COUNT,
                              .permutation = true,
                              .operation = kind,
                              .k = 9,
                              .ranks = ranked ? (const size_t[]){7, 2500} : NULL,
                              .rank_count = ranked ? 2 : 0,
                              .segments = kind == MERGE ? (const size_t[]){2000} : NULL,
                              .segment_lengths = 1},
                      what, wanted);
        return;
    }
    *what = kind == UNIQUE   ? unique_call(&desc, COUNT, 301, 0, 15)
            : kind == REDUCE ? reduce_call(DUOSORT_I32, 1, DUOSORT_SUM, COUNT,
                                           (const call[]){unique_call(&desc, COUNT, 301, 0, 1)})
            : kind == BOUNDS ? bounds_call(&desc, 2 * (size_t)COUNT, 1000, 900, 7)
            : kind == SEARCH ? search_call(&desc, COUNT, 20, 3)
            : kind == SCAN   ? scan_call(COUNT, 4, false, DUOSORT_EXCLUSIVE)
                             : reorder_call(&desc, kind, COUNT, COUNT, 4);
    *wanted = expected_call(&desc, what);
}

void run_example_on(duosort_plan *plan, operation kind) {
    call what;
    call wanted;
    prepare_example(kind, &what, &wanted);
    check_on(plan, &what, &wanted);
    free_call(&what);
}

void run_example(operation kind) {
    duosort_plan *plan = make_plan((duosort_desc){.value_size = 4});
    run_example_on(plan, kind);
    duosort_plan_destroy(plan);
}

/* ---- Tests ---- */

static const duosort_desc u32 = {.key_type = DUOSORT_U32};

#define ASSERT_HOLDS(array, ...)                                                                   \
    ASSERT_SAME_BYTES(start_of(array), ((uint32_t[]){__VA_ARGS__}),                                \
                      sizeof((uint32_t[]){__VA_ARGS__}))

START_TEST(known_bounds) {
    const uint32_t kept = GUARD_BYTE * 0x01010101U;
    call what = positions_call(&u32, (uint32_t[]){1, 1, 3}, 3, 5, 7);
    what.mode = DUOSORT_ABSENT_UNTOUCHED;
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[LOWER], kept, 0, kept, 2, kept);
    what.mode = DUOSORT_ABSENT_FILL;
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[LOWER], 3, 0, 3, 2, 3);
    what.mode = DUOSORT_ABSENT_BOUND;
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[COUNTS], 0, 2, 0, 1, 0);
    ASSERT_HOLDS(what.arrays[LOWER], 0, 0, 2, 2, 3);
    ASSERT_HOLDS(what.arrays[UPPER], 0, 2, 2, 3, 3);
    free_call(&what);

    what = positions_call(&u32, (uint32_t[]){1, 9}, 2, 5, 7);
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[COUNTS], 0, 1, 0, 0, 0);
    free_call(&what);

    what = positions_call(&u32, (uint32_t[]){2}, 1, 4, 3);
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[LOWER], 0, 0, 0, 1);
    ASSERT_HOLDS(what.arrays[UPPER], 0, 0, 1, 1);
    free_call(&what);
}
END_TEST

static const duosort_desc integers[] = {
    {.key_type = DUOSORT_U32},
    {.key_type = DUOSORT_U32, .record_size = 8, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_I32, .index_size = 8},
    {.key_type = DUOSORT_I64, .order = DUOSORT_DESCENDING, .begin_bit = 5},
    {.key_type = DUOSORT_U64, .record_size = 11, .key_offset = 2, .flags = DUOSORT_ONE_BASED},
    {.key_type = DUOSORT_I32, .begin_bit = 4, .end_bit = 17},
    {.key_type = DUOSORT_U8, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_I16},
};

/* Dense keys, sparse keys, keys past the table, and one huge gap. */
START_TEST(bounds_of_any_density) {
    static const size_t shapes[][3] = {{0, 10, 10},          {10, 0, 10},
                                       {100000, 1, 1},       {100000, 50, 70},
                                       {100000, 9001, 9000}, {30, 3100000, 3000000},
                                       {50000, 300000, 9}};
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        const size_t turn = i + (size_t)_i;
        call what = bounds_call(&integers[_i], shapes[i][0], shapes[i][1], shapes[i][2],
                                7 - (unsigned)turn % 7);
        what.mode = (int)(turn % 3);
        check_and_free(integers[_i], what);
    }
}
END_TEST

START_TEST(search_for_every_type_in_every_order) {
    duosort_desc desc = {.key_type = (duosort_key_type)(DUOSORT_U8 + _i)};
    for (unsigned variant = 0; variant < 4; variant++) {
        desc.order = (duosort_order)(variant % 2);
        desc.float_order = (duosort_float_order)(variant / 2);
        desc.key_size = desc.key_type == DUOSORT_BYTES ? 3 + 6 * variant : 0;
        desc.begin_bit = is_float_type(desc.key_type) || desc.key_size > 0 ? 0 : variant / 2 * 3;
        desc.record_size = variant == 1 ? 21 : 0;
        desc.key_offset = variant == 1 ? 3 : 0;
        desc.index_size = variant == 2 ? 8 : 4;
        check_and_free(desc, search_call(&desc, 1000 + variant, 200, 3 - variant % 3));
    }
    for (size_t count = 0; count < 5; count++) {
        check_and_free(desc, search_call(&desc, count, count % 2 ? 9000 : count, 3));
    }
}
END_TEST

START_TEST(known_scans) {
    call what = scan_call(3, 4, true, DUOSORT_EXCLUSIVE);
    memcpy(start_of(what.arrays[INPUT]), (uint32_t[]){1, 2, 3}, 12);
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[OUTPUT], 0, 1, 3);
    ASSERT_HOLDS(what.arrays[TOTAL], 6);
    free_call(&what);

    what = scan_call(10000000, 4, false, DUOSORT_EXCLUSIVE);
    for (size_t i = 0; i < what.count; i++) {
        set(what.arrays[INPUT], i, 1);
    }
    check_call(u32, &what);
    ASSERT_HOLDS(what.arrays[TOTAL], 10000000);
    free_call(&what);
}
END_TEST

START_TEST(scans_of_every_kind) {
    static const size_t counts[] = {0, 1, 255, 2815, 2816, 2817, 140001};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        check_and_free(u32,
                       scan_call(counts[i], _i & 1 ? 8 : 4, _i & 2, (duosort_scan_kind)(_i / 4)));
    }
}
END_TEST

START_TEST(reorderings_pass_over_bad_indices) {
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 100};
    static const size_t shapes[][2] = {{0, 0}, {1, 1}, {70001, 70001}, {300, 5000}, {5000, 300}};
    const duosort_desc desc = {.key_type = DUOSORT_U32,
                               .value_size = 12,
                               .index_size = _i % 2 ? 8 : 4,
                               .flags = _i % 4 < 2 ? DUOSORT_ONE_BASED : 0};
    for (size_t i = 0; i < 3 * LENGTH(shapes); i++) {
        check_and_free(desc, reorder_call(&desc, (operation)(GATHER + i % 3), shapes[i / 3][0],
                                          shapes[i / 3][1], sizes[_i]));
    }
}
END_TEST

void add_primitive_contract(void) {
    add_test(known_bounds, 1);
    add_test(bounds_of_any_density, LENGTH(integers));
    add_test(search_for_every_type_in_every_order, DUOSORT_BYTES);
    add_test(known_scans, 1);
    add_test(scans_of_every_kind, 8);
    add_test(reorderings_pass_over_bad_indices, 8);
}

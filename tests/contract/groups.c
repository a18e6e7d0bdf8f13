/* What every backend must do alike in groups, reductions and scans. The sums are written as the
 * manual words their order. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

static void set(guarded_array array, size_t i, uint64_t number) {
    if (array.bytes) {
        store_number(start_of(array), i, array.element_size, number);
    }
}

static void copy_element(guarded_array to, size_t place, guarded_array from, size_t source) {
    if (to.bytes) {
        memcpy((char *)start_of(to) + place * to.element_size,
               (char *)start_of(from) + source * to.element_size, to.element_size);
    }
}

/* ---- Groups ---- */

static bool starts_group(const duosort_desc *desc, const call *what, size_t i) {
    bool differs = i == 0;
    for (size_t number = 0; number <= desc->later_key_count && !differs; number++) {
        const duosort_desc key = desc_of_key(desc, number);
        differs = reference_compare(&key, key_in(desc, what, number, i - 1),
                                    key_in(desc, what, number, i)) != 0;
    }
    return differs;
}

/* Returns where the groups start and end, and sets how many there is room for. */
static size_t *expect_groups(const duosort_desc *desc, const call *what, size_t *kept) {
    const guarded_array *arrays = what->arrays;
    size_t *starts = allocate((what->count + 1) * sizeof *starts);
    size_t count = 0;
    for (size_t i = 0; i < what->count; i++) {
        starts[count] = i;
        count += starts_group(desc, what, i);
        set(arrays[GROUPS], i, count - 1);
    }
    starts[count] = what->count;
    set(arrays[GROUP_COUNT], 0, count);
    *kept = what->others > 0 && what->others < count ? what->others : count;
    set(arrays[OFFSETS], 0, 0);
    for (size_t group = 0; group < *kept; group++) {
        set(arrays[OFFSETS], group + 1, starts[group + 1]);
        set(arrays[GROUP_SIZES], group, starts[group + 1] - starts[group]);
        copy_element(arrays[KEYS_OUT], group, arrays[KEYS], starts[group]);
        for (size_t role = COLUMNS; role < COLUMNS + 2 * what->later_keys; role += 2) {
            copy_element(arrays[role + 1], group, arrays[role], starts[group]);
        }
    }
    return starts;
}

void expect_unique(const duosort_desc *desc, const call *what) {
    size_t kept;
    free(expect_groups(desc, what, &kept));
}

call unique_call(const duosort_desc *desc, size_t count, size_t distinct, size_t room,
                 unsigned outputs) {
    const size_t index_size = index_size_of(desc);
    const size_t groups = room > 0 ? room : count;
    key_table table = make_key_table(desc, tied_keys(desc, count, distinct), count);
    if (distinct % 2 == 1) {
        size_t *order = allocate(count * sizeof *order);
        reference_order(desc, table.keys, 0, count, order);
        reorder_key_table(desc, &table, order);
        free(order);
    }
    call made = {.operation = UNIQUE, .count = count, .others = room};
    guarded_array *arrays = made.arrays;
    add_keys(desc, &table, 0, &made);
    free_key_table(&table);
    arrays[KEYS_OUT] = make_array(groups, outputs & 1 ? arrays[KEYS].element_size : 0);
    arrays[OFFSETS] = make_array(groups + 1, outputs & 2 ? index_size : 0);
    arrays[GROUP_SIZES] = make_array(groups, outputs & 4 ? index_size : 0);
    arrays[GROUPS] = make_array(count, outputs & 8 ? index_size : 0);
    arrays[GROUP_COUNT] = make_array(1, index_size);
    for (size_t i = 0, role = COLUMNS; i < made.later_keys; i++, role += 2) {
        arrays[role + 1] = make_array(groups, outputs >> i & 1 ? arrays[role].element_size : 0);
    }
    return made;
}

/* ---- Numbers ---- */

/* One component of a call's elements. */
typedef struct {
    duosort_desc desc; /* in the order of a minimum or maximum */
    size_t size;
    size_t components;
    const char *first;
} numbers;

static numbers numbers_of(const call *what, guarded_array input, size_t component) {
    const size_t components = what->components ? what->components : 1;
    const size_t size = input.element_size / components;
    const duosort_key_type type = what->element_type ? what->element_type
                                  : size == 8        ? DUOSORT_U64
                                                     : DUOSORT_U32;
    return (numbers){
        {.key_type = type}, size, components, (char *)start_of(input) + component * size};
}

static uint64_t number_at(const numbers *all, size_t i) {
    return load_number(all->first, i * all->components, all->size);
}

static uint64_t add(const numbers *all, uint64_t a, uint64_t b) {
    union {
        uint32_t bits[2];
        float reals[2];
    } narrow = {{(uint32_t)a, (uint32_t)b}};
    union {
        uint64_t bits[2];
        double reals[2];
    } wide = {{a, b}};
    if (all->desc.key_type == DUOSORT_F32) {
        narrow.reals[0] += narrow.reals[1];
        return narrow.bits[0];
    }
    if (all->desc.key_type == DUOSORT_F64) {
        wide.reals[0] += wide.reals[1];
        return wide.bits[0];
    }
    return a + b;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static uint64_t sum_of(const numbers *all, size_t first, size_t count) {
    if (count <= 1) {
        return count == 0 ? 0 : number_at(all, first);
    }
    const size_t lowest_bit = count & (0 - count);
    const size_t last = lowest_bit == count ? count / 2 : lowest_bit;
    return add(all, sum_of(all, first, count - last), sum_of(all, first + count - last, last));
}

static uint64_t extreme_of(const numbers *all, size_t first, size_t count) {
    uint64_t found = 0;
    if (count == 0 && is_float_type(all->desc.key_type)) {
        return infinity_of(all->desc.key_type) | (uint64_t)all->desc.order << (8 * all->size - 1);
    }
    if (count == 0) {
        reference_padding_key(&all->desc, &found);
        return load_number(&found, 0, all->size);
    }
    const size_t stride = all->components * all->size;
    size_t best = first;
    for (size_t i = first + 1; i < first + count; i++) {
        best =
            reference_compare(&all->desc, all->first + i * stride, all->first + best * stride) < 0
                ? i
                : best;
    }
    return number_at(all, best);
}

static void set_result(const numbers *all, guarded_array output, size_t i, size_t component,
                       uint64_t bits) {
    const uint64_t infinity = infinity_of(all->desc.key_type);
    const uint64_t magnitude = bits << (65 - 8 * all->size) >> (65 - 8 * all->size);
    if (output.bytes) {
        store_number(start_of(output), i * all->components + component, all->size,
                     is_float_type(all->desc.key_type) && magnitude > infinity
                         ? infinity | infinity >> 1
                         : bits);
    }
}

static size_t *segment_starts(const call *what, size_t *count) {
    const guarded_array offsets = what->arrays[OFFSETS];
    const guarded_array limit = what->arrays[GROUP_COUNT];
    *count = offsets.bytes ? what->others : 1;
    if (limit.bytes && load_number(start_of(limit), 0, limit.element_size) < *count) {
        *count = load_number(start_of(limit), 0, limit.element_size);
    }
    size_t *starts = allocate((*count + 1) * sizeof *starts);
    for (size_t i = 0; i <= *count; i++) {
        starts[i] = offsets.bytes ? load_number(start_of(offsets), i, offsets.element_size)
                                  : i * what->count;
    }
    return starts;
}

void expect_reduction(const duosort_desc *desc, const call *what) {
    size_t count;
    size_t *starts =
        what->arrays[KEYS].bytes ? expect_groups(desc, what, &count) : segment_starts(what, &count);
    for (size_t component = 0; component == 0 || component < what->components; component++) {
        numbers all = numbers_of(what, what->arrays[VALUES], component);
        all.desc.order = what->mode == DUOSORT_MAX ? DUOSORT_DESCENDING : DUOSORT_ASCENDING;
        all.desc.float_order = desc->float_order;
        for (size_t i = 0; i < count; i++) {
            set_result(&all, what->arrays[VALUES_OUT], i, component,
                       (what->mode == DUOSORT_SUM ? sum_of : extreme_of)(
                           &all, starts[i], starts[i + 1] - starts[i]));
        }
    }
    free(starts);
}

/* prefixes[n] is sum_of(0, n), and blocks[n] the sum of the last lowest-bit elements of those. */
void expect_scan(const call *what) {
    const guarded_array output = what->arrays[what->arrays[OUTPUT].bytes ? OUTPUT : INPUT];
    uint64_t *prefixes = allocate((what->count + 1) * sizeof *prefixes);
    uint64_t *blocks = allocate((what->count + 1) * sizeof *blocks);
    for (size_t component = 0; component == 0 || component < what->components; component++) {
        const numbers all = numbers_of(what, what->arrays[INPUT], component);
        for (size_t n = 1; n <= what->count; n++) {
            const size_t lowest_bit = n & (0 - n);
            blocks[n] = number_at(&all, n - 1);
            for (size_t half = 1; half < lowest_bit; half *= 2) {
                blocks[n] = add(&all, blocks[n - half], blocks[n]);
            }
            prefixes[n] =
                lowest_bit == n ? blocks[n] : add(&all, prefixes[n - lowest_bit], blocks[n]);
        }
        set_result(&all, what->arrays[TOTAL], 0, component, sum_of(&all, 0, what->count));
        for (size_t i = 0; i < what->count; i++) {
            set_result(&all, output, i, component, prefixes[i + (what->mode == DUOSORT_INCLUSIVE)]);
        }
    }
    free(prefixes);
    free(blocks);
}

/* Floats of mixed signs and magnitudes, whose sums round at nearly every addition. */
static guarded_array make_numbers(duosort_key_type type, unsigned components, size_t count) {
    const size_t size = size_of_key(&(duosort_desc){.key_type = type});
    const size_t each = components ? components : 1;
    const guarded_array made = make_array(count, size * each);
    make_keys(start_of(made), type, count * each,
              is_float_type(type) ? PATTERN_NORMAL : PATTERN_BITS, count + test_seed());
    return made;
}

/* Replaces them with zeros, denormals, infinities and NaNs among any others. */
static void make_awkward(const call *what, guarded_array array) {
    const size_t count = what->count * (what->components ? what->components : 1);
    void *awkward = tied_keys(&(duosort_desc){.key_type = what->element_type}, count, 12);
    memcpy(start_of(array), awkward, what->count * array.element_size);
    free(awkward);
}

call reduce_call(duosort_key_type type, unsigned components, duosort_reduction reduction,
                 size_t count, const call *by_key) {
    call made = by_key ? *by_key : (call){.count = count};
    made.operation = REDUCE;
    made.mode = (int)reduction;
    made.element_type = type;
    made.components = components;
    made.arrays[VALUES] = make_numbers(type, components, count);
    made.arrays[VALUES_OUT] = make_array(!by_key           ? 1
                                         : made.others > 0 ? made.others
                                                           : count,
                                         made.arrays[VALUES].element_size);
    return made;
}

void add_segments(const duosort_desc *desc, call *what, const size_t *lengths,
                  size_t length_count) {
    what->others = cut_segments(what->count, lengths, length_count, index_size_of(desc),
                                &what->arrays[OFFSETS]);
    free(what->arrays[VALUES_OUT].bytes);
    what->arrays[VALUES_OUT] = make_array(what->others, what->arrays[VALUES].element_size);
}

call typed_scan_call(duosort_key_type type, unsigned components, size_t count, bool apart,
                     duosort_scan_kind kind) {
    call made = {.operation = SCAN,
                 .count = count,
                 .mode = (int)kind,
                 .element_type = type,
                 .components = components};
    made.arrays[INPUT] = make_numbers(type, components, count);
    made.arrays[OUTPUT] = make_array(count, apart ? made.arrays[INPUT].element_size : 0);
    made.arrays[TOTAL] = make_array(1, made.arrays[INPUT].element_size);
    return made;
}

/* ---- Tests ---- */

static const duosort_desc u32 = {.key_type = DUOSORT_U32};

#define ASSERT_HOLDS(array, type, ...)                                                             \
    ASSERT_SAME_BYTES(start_of(array), ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

START_TEST(known_groups) {
    const duosort_desc floats = {.key_type = DUOSORT_F32};
    const float keys[] = {-0.0F, 0, 2, 2, 2, 0, NAN, -NAN};
    call what = unique_call(&floats, LENGTH(keys), 2, 0, 15);
    memcpy(start_of(what.arrays[KEYS]), keys, sizeof keys);
    check_call(floats, &what);
    ASSERT_HOLDS(what.arrays[GROUP_COUNT], uint32_t, 4);
    ASSERT_HOLDS(what.arrays[KEYS_OUT], float, -0.0F, 2, 0, NAN);
    ASSERT_HOLDS(what.arrays[OFFSETS], uint32_t, 0, 2, 5, 6, 8);
    ASSERT_HOLDS(what.arrays[GROUP_SIZES], uint32_t, 2, 3, 1, 2);
    ASSERT_HOLDS(what.arrays[GROUPS], uint32_t, 0, 0, 1, 1, 1, 2, 3, 3);
    free_call(&what);
}
END_TEST

/* Simple keys in the even rounds. */
static duosort_desc grouped_format(int number) {
    duosort_desc desc =
        number % 2 ? table_format((size_t)number / 2)
                   : (duosort_desc){.key_type =
                                        (duosort_key_type)((number / 2 * 3 + 4) % DUOSORT_F64 + 1)};
    desc.index_size = number % 3 == 2 ? 8 : 0;
    desc.flags = number % 5 == 4 ? DUOSORT_ONE_BASED | DUOSORT_KEEP_KEYS : 0;
    return desc;
}

START_TEST(groups_of_any_keys) {
    /* The count, the distinct keys and the room. */
    static const size_t shapes[][3] = {
        {0, 1, 0},    {1, 1, 0},      {257, 2, 0},        {3000, 41, 5},
        {3000, 1, 1}, {100000, 3, 0}, {100000, 30001, 0}, {100000, 90000, 60000},
        {5, 3, 9}};
    const duosort_desc desc = grouped_format(_i);
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        check_and_free(desc, unique_call(&desc, shapes[i][0], shapes[i][1], shapes[i][2],
                                         15 - (unsigned)(i * (size_t)_i % 16)));
    }
}
END_TEST

/* The results are the reference's, which check_call holds the library to. */
START_TEST(known_float_sums) {
    /* From the left they would sum to 1, and exactly to 7. */
    const float addends[] = {1e8F, 0, 3, 3, -1e8F, 0, 1};
    call what = reduce_call(DUOSORT_F32, 0, DUOSORT_SUM, LENGTH(addends), NULL);
    memcpy(start_of(what.arrays[VALUES]), addends, sizeof addends);
    check_call(u32, &what);
    expect_reduction(&u32, &what);
    ASSERT_HOLDS(what.arrays[VALUES_OUT], float, 9);
    /* 2^24 + 1 rounds to even, but 1 + 1 is added first. */
    memcpy(start_of(what.arrays[VALUES]), (float[]){0x1p24F, 0, 1, 1, -0.0F, INFINITY, -INFINITY},
           sizeof addends);
    add_segments(&u32, &what, (const size_t[]){4, 0, 1, 2}, 4);
    check_call(u32, &what);
    expect_reduction(&u32, &what);
    ASSERT_HOLDS(what.arrays[VALUES_OUT], uint32_t, 0x4b800001, 0, 0x80000000, 0x7fc00000);
    what.mode = DUOSORT_MAX;
    check_call(u32, &what);
    expect_reduction(&u32, &what);
    ASSERT_HOLDS(what.arrays[VALUES_OUT], float, 0x1p24F, -INFINITY, -0.0F, INFINITY);
    free_call(&what);
}
END_TEST

static const duosort_key_type number_types[] = {DUOSORT_F32, DUOSORT_I32, DUOSORT_F64,
                                                DUOSORT_U64, DUOSORT_U32, DUOSORT_I64};

START_TEST(reductions_by_segment) {
    static const size_t lengths[][5] = {{1, 2, 3, 0, 7},
                                        {30, 33, 64, 100, 15},
                                        {1000, 4097, 0, 256, 2049},
                                        {3, 140000, 9, 131072, 20000}};
    for (unsigned i = 0; i < 12; i++) {
        const duosort_desc desc = {.index_size = i % 5 == 4 ? 8 : 0,
                                   .float_order = (duosort_float_order)(i / 6)};
        const size_t shape = (i + (size_t)_i) % LENGTH(lengths);
        call what = reduce_call(number_types[_i], i % 5, (duosort_reduction)(i % 3),
                                shape == 3 ? 300000 : 20000, NULL);
        add_segments(&desc, &what, lengths[shape], 5);
        if (shape == 0 || (i % 3 > 0 && i % 2 == 0)) {
            make_awkward(&what, what.arrays[VALUES]);
        }
        check_and_free(desc, what);
    }
}
END_TEST

START_TEST(reductions_of_all_elements) {
    static const size_t counts[] = {0, 0, 0, 1, 7, 1023, 524288, 300001, 70000, 1100007};
    for (unsigned i = 0; i < LENGTH(counts); i++) {
        check_and_free(u32, reduce_call(number_types[_i], i == 7 ? 3 : 1,
                                        (duosort_reduction)(i % 3), counts[i], NULL));
    }
}
END_TEST

START_TEST(reductions_by_key) {
    static const size_t shapes[][3] = {{0, 1, 0},         {1, 1, 0},      {5000, 171, 0},
                                       {5000, 5001, 700}, {200000, 3, 0}, {70000, 2001, 0}};
    const duosort_desc desc = grouped_format(_i);
    for (unsigned i = 0; i < LENGTH(shapes); i++) {
        const call keys = unique_call(&desc, shapes[i][0], shapes[i][1], shapes[i][2], i % 2);
        check_and_free(desc, reduce_call(number_types[(i + (unsigned)_i) % 3], i % 5,
                                         (duosort_reduction)(i == 3 ? 1 + _i % 2 : 0), keys.count,
                                         &keys));
    }
}
END_TEST

START_TEST(scans_of_every_type) {
    static const size_t counts[] = {0, 1, 7, 8, 300, 8192, 16384, 5001, 131072, 300001};
    for (unsigned i = 0; i < 2 * LENGTH(counts); i++) {
        call what = typed_scan_call(number_types[_i], (i + (unsigned)_i) % 5, counts[i / 2],
                                    i % 3 == 0, (duosort_scan_kind)(i % 2));
        if (what.count <= 8) {
            make_awkward(&what, what.arrays[INPUT]);
        }
        check_and_free(u32, what);
    }
}
END_TEST

START_TEST(the_callers_rounding_changes_nothing) {
    call calls[] = {reduce_call(DUOSORT_F32, 1, DUOSORT_SUM, 200000, NULL),
                    typed_scan_call(DUOSORT_F32, 1, 200000, true, DUOSORT_INCLUSIVE)};
    duosort_plan *plan = make_plan(u32);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        float *addends = start_of(calls[i].arrays[i == 0 ? VALUES : INPUT]);
        for (size_t j = 0; _i == 1 && j < calls[i].count; j++) {
            addends[j] *= 0x1p-135F; /* denormals */
        }
        call wanted = expected_call(&u32, &calls[i]);
        fenv_t before;
        fegetenv(&before);
        fesetround(FE_UPWARD);
#ifdef __x86_64__
        __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040); /* flush to zero, both ways */
#endif
        const char *fault = fault_in(plan, &calls[i], &wanted);
        fesetenv(&before);
        ck_assert_msg(!fault, "%s", fault);
        free_call(&wanted);
        free_call(&calls[i]);
    }
    duosort_plan_destroy(plan);
}
END_TEST

void add_group_contract(void) {
    add_test(known_groups, 1);
    add_rounds(groups_of_any_keys, 24, 6);
    add_test(known_float_sums, 1);
    add_rounds(reductions_by_segment, LENGTH(number_types), 3);
    add_rounds(reductions_of_all_elements, LENGTH(number_types), 3);
    add_rounds(reductions_by_key, 12, 4);
    add_rounds(scans_of_every_type, LENGTH(number_types), 3);
    add_test(the_callers_rounding_changes_nothing, 2);
}

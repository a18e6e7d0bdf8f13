/* Counts past 31 and 32 bits, for `make check-long`. They are too many for the reference sort, so
 * the inputs are built such that the stable result can be worked out for every position. */
#include "tests/support/trial.h"

#include <stdlib.h>

static const uint64_t counts[] = {(UINT64_C(1) << 31) + 1, (UINT64_C(1) << 32) + 1};

static void sort_in_place(duosort_desc desc, duosort_arrays arrays) {
    use_backend(DUOSORT_BACKEND_AUTO, 0);
    duosort_plan *plan = make_plan(desc);
    arrays.struct_size = sizeof arrays;
    ASSERT_OK(duosort_sort(plan, &arrays));
    duosort_plan_destroy(plan);
}

/* Multiplying by a prime shuffles 0 to count - 1. Halving leaves each key twice, within 32 bits. */
static void sort_shuffled_words(size_t count) {
    const size_t stride = 2654435761 % count;
    uint32_t *keys = allocate(count * sizeof *keys);
    for (size_t i = 0, number = 0; i < count; i++) {
        keys[i] = (uint32_t)(number / 2);
        number += number < count - stride ? stride : stride - count;
    }
    sort_in_place((duosort_desc){0}, (duosort_arrays){.count = count, .keys = keys});
    size_t right = 0;
    while (right < count && keys[right] == right / 2) {
        right++;
    }
    ck_assert_uint_eq(right, count);
    free(keys);
}

START_TEST(words_past_31_bits) { sort_shuffled_words((size_t)counts[0]); }
END_TEST

START_TEST(words_past_32_bits) { sort_shuffled_words((size_t)counts[1]); }
END_TEST

/* Nearly all keys are 7, more than a 32-bit counter holds. The values show that their order stays.
 */
START_TEST(one_key_past_every_counter) {
    enum { GAP = 1 << 20 };
    const size_t count = (size_t)counts[1] + GAP;
    const size_t nines = count / GAP + 1;
    uint8_t *keys = allocate(count);
    uint8_t *values = allocate(count);
    for (size_t i = 0; i < count; i++) {
        keys[i] = i % GAP == 0 ? 9 : 7;
        values[i] = (uint8_t)(i % 251);
    }
    sort_in_place((duosort_desc){.key_type = DUOSORT_U8, .value_size = 1},
                  (duosort_arrays){.count = count, .keys = keys, .values = values});
    size_t right = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t place = i % GAP == 0 ? count - nines + i / GAP : i - i / GAP - 1;
        right += keys[place] == (i % GAP == 0 ? 9 : 7) && values[place] == i % 251;
    }
    ck_assert_uint_eq(right, count);
    free(keys);
    free(values);
}
END_TEST

static void add_tests(void) {
    add_test(words_past_31_bits, 1);
    add_test(words_past_32_bits, 1);
    add_test(one_key_past_every_counter, 1);
}

int main(void) {
    return run_suite((test_suite){"long", IN_THIS_PROCESS, NULL, clear_fixture, add_tests});
}

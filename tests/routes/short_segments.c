/* The kernels for segments that are nearly all short. */
#include "kernels/common/manifest.h"
#include "tests/routes/routes.h"

enum { LONGEST = 128, MOST_LENGTHS = 512 };

/* Every length that a work-item ranks, and the first few that a sub-group does. The first 64 take
 * several batches of 256 keys, and the rest keep the longer ones rare. */
static size_t list_lengths(size_t lengths[MOST_LENGTHS]) {
    size_t count = 0;
    for (; count < 64; count++) {
        lengths[count] = count * 11 % (MAX_OWN_LENGTH + 8);
    }
    for (; count < 500; count++) {
        lengths[count] = count % 7 == 0 ? 0 : count % 6;
    }
    lengths[count++] = 33;
    return count;
}

START_TEST(short_segments_of_every_length) {
    static const trial trials[] = {
        {.desc.value_size = 4, .pattern = PATTERN_SIXTEEN},
        {.permutation = true, .pattern = PATTERN_AND5},
        {.keys_apart = true},
        {.desc = {.key_type = DUOSORT_F64, .order = DUOSORT_DESCENDING, .value_size = 24},
         .pattern = PATTERN_BITS,
         .values_apart = true},
        {.desc = {.key_type = DUOSORT_I16, .end_bit = 3, .value_size = 8, .index_size = 8}}};
    size_t lengths[MOST_LENGTHS];
    trial which = trials[_i];
    which.segments = lengths;
    which.segment_lengths = list_lengths(lengths);
    use_buffers(rows[_i == 4]);
    ck_assert(observe(which).had_short_segments);
}
END_TEST

/* One plan takes them in turn, so each verdict must be cleared for the next. */
START_TEST(a_segment_too_long_or_many_long_ones_leave_all_to_the_batches) {
    static const struct {
        size_t length;
        size_t repeats;
        bool are_short;
    } cases[] = {{LONGEST + 1, 1, false},
                 {LONGEST, 1, true},
                 {100, 3, false},
                 {100, 2, true},
                 {2 * (size_t)TINY_BATCH, 1, false}};
    use_buffers(rows[0]);
    duosort_plan *plan = make_plan((duosort_desc){0});
    for (size_t i = 0; i < LENGTH(cases); i++) {
        size_t lengths[MOST_LENGTHS];
        for (size_t segment = 0; segment < MOST_LENGTHS; segment++) {
            const bool is_long = segment >= 300 && segment < 300 + cases[i].repeats;
            lengths[segment] = is_long ? cases[i].length : segment % 3 * 3 + 1;
        }
        run_trial_on(plan, (trial){.count = 1900,
                                   .permutation = true,
                                   .segments = lengths,
                                   .segment_lengths = MOST_LENGTHS});
        ck_assert_uint_eq(control_of(plan).had_short_segments, cases[i].are_short);
    }
    duosort_plan_destroy(plan);
}
END_TEST

/* The host sees room for a segment for each key. */
START_TEST(a_count_of_groups_on_the_device_gives_the_mean_length) {
    enum { FEW = 1200 };
    const size_t length = _i == 0 ? MAX_SHORT_MEAN : 30;
    const trial which = {.count = FEW, .segments = &length, .segment_lengths = 1};
    call what;
    call wanted;
    use_buffers(rows[0]);
    prepare_trial(which, &what, &wanted);
    add_unused_segments(&what, FEW - what.others);
    add_unused_segments(&wanted, FEW - wanted.others);
    duosort_plan *plan = make_plan(which.desc);
    const char *fault = fault_in(plan, &what, &wanted);
    ck_assert_msg(!fault, "%s", fault);
    ck_assert_uint_eq(control_of(plan).had_short_segments, _i == 0);
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

void add_short_segment_tests(void) {
    tcase_set_tags(add_rounds(short_segments_of_every_length, 5, 0), "builds");
    add_rounds(a_segment_too_long_or_many_long_ones_leave_all_to_the_batches, 1, 0);
    add_rounds(a_count_of_groups_on_the_device_gives_the_mean_length, 2, 0);
}

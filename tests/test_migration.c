/* docs/migrating.md: each recipe gives what the other project's callers expect. */
#include "tests/support/cl_fixture.h"

enum { COUNT = 6, MOST_BUFFERS = 8 };

/* A buffer that starts as a copy of an array, and lasts until the next test. */
#define BUFFER_OF(array) buffer_of(array, sizeof(array))

#define ASSERT_HOLDS(buffer, wanted)                                                               \
    do {                                                                                           \
        char got[sizeof(wanted)];                                                                  \
        read_buffer(buffer, sizeof got, got);                                                      \
        ck_assert_msg(memcmp(got, (const char *)(wanted), sizeof got) == 0, "%s is not %s",        \
                      #buffer, #wanted);                                                           \
    } while (0)

#define ENQUEUE(operation, plan, buffers)                                                          \
    ASSERT_OK(operation(plan, cl_fixture.queue, buffers, 0, NULL, NULL))

/* Bullet's b3SortData. */
typedef struct {
    uint32_t key;
    uint32_t value;
} pair;

static cl_mem held[MOST_BUFFERS];
static size_t held_count;

static cl_mem buffer_of(const void *contents, size_t size) {
    ck_assert_uint_lt(held_count, MOST_BUFFERS);
    return held[held_count++] = make_buffer(CL_MEM_READ_WRITE, size, contents);
}

static void release_buffers(void) {
    while (held_count > 0) {
        ASSERT_CL(clReleaseMemObject(held[--held_count]));
    }
}

static void sort_in_place(duosort_desc desc, cl_mem keys) {
    desc.max_count = COUNT;
    duosort_plan *plan = make_plan(desc);
    const duosort_cl_buffers sort = {.struct_size = sizeof sort, .count = COUNT, .keys = keys};
    ENQUEUE(duosort_cl_sort, plan, &sort);
    duosort_plan_destroy(plan);
}

START_TEST(hotsort_slabs_are_padded_with_the_largest_key) {
    enum { LANES = 32, SLAB = 256 };
    const uint32_t keys[COUNT] = {4, 0, 5, 2, 1, 3};
    uint32_t slab[SLAB] = {0};
    duosort_plan *plan =
        make_plan((duosort_desc){.max_count = COUNT, .layout = DUOSORT_LAYOUT_SLAB});
    duosort_cl_buffers sort = {.struct_size = sizeof sort,
                               .count = COUNT,
                               .keys = BUFFER_OF(keys),
                               .keys_out = BUFFER_OF(slab)};
    ASSERT_OK(duosort_pad(plan, COUNT, NULL, &sort.padded_count));
    ENQUEUE(duosort_cl_sort, plan, &sort);

    memset(slab, 0xff, sizeof slab);
    for (size_t rank = 0; rank < COUNT; rank++) {
        slab[rank * LANES] = (uint32_t)rank;
    }
    ASSERT_HOLDS(sort.keys_out, slab);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(bullet_sorts_pairs_on_sort_bits) {
    const pair pairs[COUNT] = {{0x10002, 0}, {7, 1}, {2, 2}, {0x20000, 3}, {7, 4}, {1, 5}};
    const pair on_16[COUNT] = {{0x20000, 3}, {1, 5}, {0x10002, 0}, {2, 2}, {7, 1}, {7, 4}};
    const pair on_32[COUNT] = {{1, 5}, {2, 2}, {7, 1}, {7, 4}, {0x10002, 0}, {0x20000, 3}};
    cl_mem buffer = BUFFER_OF(pairs);
    sort_in_place((duosort_desc){.record_size = sizeof(pair), .end_bit = 16}, buffer);
    ASSERT_HOLDS(buffer, on_16);
    sort_in_place((duosort_desc){.record_size = sizeof(pair), .end_bit = 32}, buffer);
    ASSERT_HOLDS(buffer, on_32);
}
END_TEST

START_TEST(bullet_bounds_skip_empty_bins_and_its_counts_do_not) {
    const pair pairs[COUNT] = {{1, 0}, {1, 1}, {3, 2}, {3, 3}, {3, 4}, {4, 5}};
    const int32_t before[] = {-1, -1, -1, -1, -1};
    const int32_t lower[] = {-1, 0, -1, 2, 5};
    const int32_t upper[] = {-1, 2, -1, 5, 6};
    const int32_t counts[] = {0, 2, 0, 3, 1};
    duosort_plan *plan = make_plan((duosort_desc){.max_count = COUNT, .record_size = sizeof(pair)});
    const duosort_cl_bounds_buffers bounds = {.struct_size = sizeof bounds,
                                              .count = COUNT,
                                              .bin_count = LENGTH(before),
                                              .keys = BUFFER_OF(pairs),
                                              .lower = BUFFER_OF(before),
                                              .upper = BUFFER_OF(before),
                                              .absent = DUOSORT_ABSENT_UNTOUCHED};
    const duosort_cl_bounds_buffers counting = {.struct_size = sizeof counting,
                                                .count = COUNT,
                                                .bin_count = LENGTH(before),
                                                .keys = bounds.keys,
                                                .counts = BUFFER_OF(before)};
    ENQUEUE(duosort_cl_bounds, plan, &bounds);
    ENQUEUE(duosort_cl_bounds, plan, &counting);
    ASSERT_HOLDS(bounds.lower, lower);
    ASSERT_HOLDS(bounds.upper, upper);
    ASSERT_HOLDS(counting.counts, counts);
    duosort_plan_destroy(plan);
}
END_TEST

/* Neither the plan's key type nor its max_count applies to a scan. */
START_TEST(bullet_scan_sum_is_the_last_output) {
    const uint32_t input[COUNT] = {3, 1, 4, 1, 5, 9};
    const uint32_t output[COUNT] = {0, 3, 4, 8, 9, 14};
    const uint32_t total[] = {23};
    duosort_plan *plan = make_plan((duosort_desc){.max_count = 1, .key_type = DUOSORT_F32});
    const duosort_cl_scan_buffers scan = {.struct_size = sizeof scan,
                                          .count = COUNT,
                                          .input = BUFFER_OF(input),
                                          .output = BUFFER_OF(input),
                                          .total = buffer_of(NULL, sizeof total)};
    ENQUEUE(duosort_cl_scan, plan, &scan);
    ASSERT_HOLDS(scan.output, output);
    ASSERT_HOLDS(scan.total, total);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(bullet_scans_float4_by_component) {
    const float input[3][4] = {{1, -2, 0.5F, 8}, {3, 2, 0.25F, 0}, {5, 7, -1, 1}};
    const float output[3][4] = {{0, 0, 0, 0}, {1, -2, 0.5F, 8}, {4, 0, 0.75F, 8}};
    duosort_plan *plan = make_plan((duosort_desc){.max_count = 1});
    const duosort_cl_scan_buffers scan = {.struct_size = sizeof scan,
                                          .count = LENGTH(input),
                                          .element_type = DUOSORT_F32,
                                          .components = 4,
                                          .input = BUFFER_OF(input),
                                          .output = BUFFER_OF(input)};
    ENQUEUE(duosort_cl_scan, plan, &scan);
    ASSERT_HOLDS(scan.output, output);
    duosort_plan_destroy(plan);
}
END_TEST

static const uint64_t id_unsorted[COUNT] = {3, 1, 4, 5, 0, 2};
static const uint64_t id_sorted[COUNT] = {4, 1, 5, 0, 2, 3};

/* One step of the link list, with the last two particles of the order in cell `far`. */
static void link_cells(duosort_plan *plan, uint64_t far) {
    enum { MOST_CELLS = 301 };
    const uint64_t icell[COUNT] = {far, 44, far, 7, 44, 45};
    uint64_t ihoc[MOST_CELLS];
    for (size_t cell = 0; cell < MOST_CELLS; cell++) {
        ihoc[cell] = cell <= far ? COUNT : 0;
    }
    const duosort_cl_buffers sort = {.struct_size = sizeof sort,
                                     .count = COUNT,
                                     .keys = BUFFER_OF(icell),
                                     .permutation = BUFFER_OF(icell),
                                     .inverse = BUFFER_OF(icell)};
    const duosort_cl_bounds_buffers heads = {.struct_size = sizeof heads,
                                             .count = COUNT,
                                             .bin_count = far + 1,
                                             .keys = sort.keys,
                                             .lower = BUFFER_OF((uint64_t[MOST_CELLS]){0}),
                                             .absent = DUOSORT_ABSENT_FILL,
                                             .fill = COUNT};
    ENQUEUE(duosort_cl_sort, plan, &sort);
    ENQUEUE(duosort_cl_bounds, plan, &heads);

    ihoc[7] = 0;
    ihoc[44] = 1;
    ihoc[45] = 3;
    ihoc[far] = 4;
    ASSERT_HOLDS(sort.permutation, id_unsorted);
    ASSERT_HOLDS(sort.inverse, id_sorted);
    ASSERT_HOLDS(heads.lower, ihoc);
}

static duosort_plan *plan_for_64_address_bits(void) {
    return make_plan((duosort_desc){.max_count = COUNT,
                                    .key_type = DUOSORT_U64,
                                    .index_size = 8,
                                    .flags = DUOSORT_PREPARE_INVERSE});
}

/* On the 8 bits that the first grid needs, cell 300 would be cell 44. */
START_TEST(aquagpusph_grid_grows_under_one_plan) {
    duosort_plan *plan = plan_for_64_address_bits();
    link_cells(plan, 200);
    link_cells(plan, 300);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(aquagpusph_fields_follow_either_index) {
    const uint32_t field[COUNT] = {10, 11, 12, 13, 14, 15};
    const uint32_t sorted[COUNT] = {13, 11, 14, 15, 10, 12};
    duosort_plan *plan = plan_for_64_address_bits();
    const duosort_cl_reorder_buffers move = {.struct_size = sizeof move,
                                             .count = COUNT,
                                             .element_size = sizeof *field,
                                             .indices =
                                                 _i ? BUFFER_OF(id_sorted) : BUFFER_OF(id_unsorted),
                                             .input = BUFFER_OF(field),
                                             .output = BUFFER_OF(field)};
    ENQUEUE((_i ? duosort_cl_scatter : duosort_cl_gather), plan, &move);
    ASSERT_HOLDS(move.output, sorted);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(jocl_sorts_on_whole_steps_of_four_bits) {
    enum { KEY_BITS = 6 };
    const uint32_t keys[COUNT] = {0x80, 0x41, 0x102, 0x01, 0x02, 0x3f};
    const uint32_t sorted[COUNT] = {0x01, 0x102, 0x02, 0x3f, 0x41, 0x80};
    cl_mem buffer = BUFFER_OF(keys);
    sort_in_place((duosort_desc){.end_bit = (KEY_BITS + 3) / 4 * 4}, buffer);
    ASSERT_HOLDS(buffer, sorted);
}
END_TEST

static void use_usual_row(void) { use_buffers(NULL); }

static void before_each(void) {
    release_buffers();
    keep_fixture(use_usual_row);
}

static void after_all(void) {
    release_buffers();
    clear_fixture();
}

static void add_tests(void) {
    add_test(hotsort_slabs_are_padded_with_the_largest_key, 1);
    add_test(bullet_sorts_pairs_on_sort_bits, 1);
    add_test(bullet_bounds_skip_empty_bins_and_its_counts_do_not, 1);
    add_test(bullet_scan_sum_is_the_last_output, 1);
    add_test(bullet_scans_float4_by_component, 1);
    add_test(aquagpusph_grid_grows_under_one_plan, 1);
    add_test(aquagpusph_fields_follow_either_index, 2);
    add_test(jocl_sorts_on_whole_steps_of_four_bits, 1);
}

int main(void) {
    return run_suite((test_suite){"migration", ON_EVERY_DEVICE, before_each, after_all, add_tests});
}

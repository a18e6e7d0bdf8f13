/* The self-test's checks of tables. Every key is made to order as a known integer does, so that one
 * counting sort is the reference for all. */
#include "tools/selftest.h"
#include "tools/workload.h"

#include <stdio.h>
#include <string.h>

enum { COUNT = 50021, VALUES = 4000, STRING_SIZE = 19, SEGMENTS = 3, K = 40 };

static const uint32_t offsets[SEGMENTS + 1] = {0, 30000, 30100, COUNT};
static const char *const wrong = "the result is wrong";

static struct {
    uint32_t numbers[COUNT]; /* below VALUES */
    uint32_t right[COUNT];   /* the permutation that sorts them */
    uint32_t starts[VALUES + 1];
    uint32_t sorted[COUNT];
    float masses[COUNT];
    uint64_t keys[COUNT * STRING_SIZE / 8 + 1];
    uint32_t outputs[3][COUNT + 1];
    float sums[COUNT];
} data;

/* Sets `right`, `starts` and `sorted` for the numbers from `begin` to `end`. */
static void sort_by_counting(uint32_t begin, uint32_t end) {
    memset(data.starts, 0, sizeof data.starts);
    for (uint32_t i = begin; i < end; i++) {
        data.starts[data.numbers[i]]++;
    }
    for (uint32_t value = 0, place = begin; value <= VALUES; value++) {
        place += data.starts[value];
        data.starts[value] = place;
    }
    for (uint32_t i = end; i-- > begin;) {
        const uint32_t place = --data.starts[data.numbers[i]];
        data.right[place] = i;
        data.sorted[place] = data.numbers[i];
    }
}

static const char *compare(const void *got, const void *wanted, size_t count) {
    return memcmp(got, wanted, count * sizeof(uint32_t)) == 0 ? NULL : wrong;
}

/* ---- Key types ---- */

/* The number is split over the key's first and last bytes, so that its later parts matter. */
static void make_key(duosort_key_type type, uint32_t number, unsigned char *key) {
    const bool low_half_first = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    if (type == DUOSORT_BYTES) {
        memset(key, 'a', STRING_SIZE);
        key[0] = (unsigned char)(number / 64 * 4);
        key[STRING_SIZE - 1] = (unsigned char)(number % 64 * 4);
    } else if (type >= DUOSORT_U128) {
        uint64_t halves[2];
        halves[low_half_first] = number / 64 - (uint64_t)(type == DUOSORT_I128 ? 30 : 0);
        halves[!low_half_first] = (uint64_t)(number % 64) << 58;
        memcpy(key, halves, sizeof halves);
    } else {
        const uint32_t middle = VALUES / 2;
        const uint32_t bits =
            number < middle ? 0x8000 + 7 * (middle - number) : 7 * (number - middle);
        memcpy(key, &(uint16_t){(uint16_t)bits}, sizeof(uint16_t));
    }
}

static const char *check_order(duosort_context *context, duosort_desc desc, duosort_arrays arrays) {
    duosort_plan *plan;
    desc.flags = DUOSORT_KEEP_KEYS;
    arrays.permutation = memset(data.outputs[0], 0, sizeof data.outputs[0]);
    const bool failed = duosort_plan_create(context, &desc, &plan) || duosort_sort(plan, &arrays);
    duosort_plan_destroy(plan);
    return failed ? duosort_last_error() : compare(data.outputs[0], data.right, COUNT);
}

static const char *check_key_types(duosort_context *context, duosort_key_type first,
                                   duosort_key_type last, size_t size) {
    const char *fault = NULL;
    for (duosort_key_type type = first; type <= last && !fault; type++) {
        for (size_t i = 0; i < COUNT; i++) {
            make_key(type, data.numbers[i], (unsigned char *)data.keys + i * size);
        }
        fault = check_order(
            context, (duosort_desc){sizeof(duosort_desc), .key_type = type, .key_size = size},
            (duosort_arrays){sizeof(duosort_arrays), COUNT, .keys = data.keys});
    }
    return fault;
}

static const char *check_columns(duosort_context *context) {
    for (size_t i = 0; i < COUNT; i++) {
        data.outputs[1][i] = data.numbers[i] / 64;
        data.keys[i] = (uint64_t)(63 - data.numbers[i] % 64) << 58;
    }
    const duosort_later_key later = {DUOSORT_U64, DUOSORT_DESCENDING, 0, 0};
    const duosort_column columns[] = {{data.keys, NULL, 0},
                                      {data.numbers, data.outputs[2], sizeof *data.numbers}};
    const char *fault = check_order(
        context, (duosort_desc){sizeof(duosort_desc), .later_key_count = 1, .later_keys = &later},
        (duosort_arrays){sizeof(duosort_arrays), COUNT, .keys = data.outputs[1],
                         .later_keys = columns, .more_value_count = 1, .more_values = columns + 1});
    return fault ? fault : compare(data.outputs[2], data.sorted, COUNT);
}

/* ---- Operations ---- */

static duosort_arrays arrays_for(uint32_t *keys) {
    memset(data.outputs, 0, sizeof data.outputs);
    return (duosort_arrays){sizeof(duosort_arrays), COUNT, .keys = keys,
                            .keys_out = data.outputs[0], .permutation = data.outputs[1]};
}

static const char *check_selection(duosort_plan *plan) {
    const uint32_t ranks[] = {17, COUNT / 2};
    duosort_arrays arrays = arrays_for(data.numbers);
    arrays.rank_count = 2;
    arrays.ranks = ranks;
    if (duosort_select(plan, &arrays)) {
        return duosort_last_error();
    }
    const uint32_t pivots[] = {data.right[ranks[0]], data.right[ranks[1]]};
    if (compare(data.outputs[1], pivots, 2)) {
        return wrong;
    }
    if (duosort_partition(plan, &arrays)) {
        return duosort_last_error();
    }
    uint32_t *const rank_of = data.outputs[2];
    for (uint32_t rank = 0; rank < COUNT; rank++) {
        rank_of[data.right[rank]] = rank;
    }
    uint32_t places[] = {0, ranks[0], ranks[0] + 1, ranks[1], ranks[1] + 1};
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t rank = rank_of[i];
        const int side =
            (rank >= ranks[0]) + (rank > ranks[0]) + (rank >= ranks[1]) + (rank > ranks[1]);
        if (data.outputs[1][places[side]++] != i) {
            return wrong;
        }
    }
    return NULL;
}

/* It leaves the reference as it found it. */
static const char *check_segments(duosort_plan *plan) {
    duosort_arrays arrays = arrays_for(data.numbers);
    arrays.segment_count = SEGMENTS;
    arrays.segment_offsets = offsets;
    const char *fault = duosort_top(plan, &arrays, K) ? duosort_last_error() : NULL;
    for (size_t segment = 0; segment < SEGMENTS; segment++) {
        sort_by_counting(offsets[segment], offsets[segment + 1]);
        fault = fault ? fault
                      : compare(data.outputs[1] + segment * K, data.right + offsets[segment], K);
    }
    arrays.keys = data.sorted;
    fault = fault ? fault : duosort_merge(plan, &arrays) ? duosort_last_error() : NULL;
    for (size_t i = 0; i < COUNT && !fault; i++) {
        data.outputs[2][i] = data.right[data.outputs[1][i] % COUNT];
    }
    sort_by_counting(0, COUNT);
    return fault ? fault : compare(data.outputs[2], data.right, COUNT);
}

/* In the order that the manual gives. NOLINTNEXTLINE(misc-no-recursion) */
static float sum_of(const float *numbers, size_t count) {
    if (count == 1) {
        return *numbers;
    }
    const size_t lowest_bit = count & (0 - count);
    const size_t last = lowest_bit == count ? count / 2 : lowest_bit;
    return sum_of(numbers, count - last) + sum_of(numbers + count - last, last);
}

static const char *check_groups(duosort_plan *plan) {
    uint32_t counts[2];
    const duosort_unique_arrays unique = {sizeof unique, COUNT, .keys = data.sorted,
                                          .offsets = data.outputs[0], .group_count = &counts[0]};
    const duosort_reduce_arrays reduce = {sizeof reduce,
                                          COUNT,
                                          DUOSORT_F32,
                                          .input = data.masses,
                                          .output = data.sums,
                                          .keys = data.sorted,
                                          .keys_out = data.outputs[1],
                                          .group_count = &counts[1]};
    if (duosort_unique(plan, &unique) || duosort_reduce(plan, &reduce)) {
        return duosort_last_error();
    }
    uint32_t group = 0;
    for (uint32_t value = 0; value < VALUES; value++) {
        const uint32_t start = data.starts[value];
        const uint32_t length = data.starts[value + 1] - start;
        if (length > 0 && (data.outputs[0][group] != start || data.outputs[1][group] != value ||
                           data.sums[group] != sum_of(data.masses + start, length))) {
            return wrong;
        }
        group += length > 0;
    }
    return counts[0] == group && counts[1] == group ? NULL : wrong;
}

static const char *check_float_scan(duosort_plan *plan) {
    enum { STEP = 1021 }; /* each reference sum starts afresh */
    const duosort_scan_arrays scan = {sizeof scan,
                                      COUNT,
                                      .kind = DUOSORT_INCLUSIVE,
                                      .input = data.masses,
                                      .output = data.sums,
                                      .element_type = DUOSORT_F32};
    if (duosort_scan(plan, &scan)) {
        return duosort_last_error();
    }
    for (size_t i = (COUNT - 1) % STEP; i < COUNT; i += STEP) {
        if (data.sums[i] != sum_of(data.masses, i + 1)) {
            return wrong;
        }
    }
    return NULL;
}

/* A device may lack what float sums need, and is right to say so. */
static bool can_sum_floats(duosort_plan *plan) {
    const duosort_scan_arrays scan = {sizeof scan, 1, .input = (float[]){1},
                                      .element_type = DUOSORT_F32};
    return duosort_scan(plan, &scan) != DUOSORT_ERROR_UNSUPPORTED;
}

bool check_table_operations(duosort_context *context) {
    make_keys(data.numbers, DUOSORT_U32, COUNT, PATTERN_BITS, 2);
    make_keys(data.masses, DUOSORT_F32, COUNT, PATTERN_NORMAL, 3);
    for (size_t i = 0; i < COUNT; i++) {
        data.numbers[i] %= VALUES;
    }
    sort_by_counting(0, COUNT);
    bool passed =
        report_check("16-bit floats", check_key_types(context, DUOSORT_F16, DUOSORT_BF16, 2));
    passed &=
        report_check("128-bit integers", check_key_types(context, DUOSORT_U128, DUOSORT_I128, 16));
    passed &= report_check("strings",
                           check_key_types(context, DUOSORT_BYTES, DUOSORT_BYTES, STRING_SIZE));
    passed &= report_check("later keys, more values", check_columns(context));

    duosort_plan *plan;
    if (duosort_plan_create(context, &(duosort_desc)DUOSORT_DESC_INIT, &plan) != DUOSORT_OK) {
        return report_check("plan", duosort_last_error());
    }
    passed &= report_check("select, partition", check_selection(plan));
    passed &= report_check("top-k by segment, merge", check_segments(plan));
    if (can_sum_floats(plan)) {
        passed &= report_check("groups, float sums", check_groups(plan));
        passed &= report_check("float scan", check_float_scan(plan));
    } else {
        printf("  float sums: skipped: %s\n", duosort_last_error());
    }
    duosort_plan_destroy(plan);
    return passed;
}

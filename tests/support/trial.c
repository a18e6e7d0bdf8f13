#include "tests/support/trial.h"

#include "tests/support/reference.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static trial completed(trial which) {
    which.desc.key_type = which.desc.key_type ? which.desc.key_type : DUOSORT_U32;
    which.padded |= which.desc.layout == DUOSORT_LAYOUT_SLAB;
    which.k = which.is_top ? which.k : SIZE_MAX;
    which.keys_apart |= which.is_top && !(which.desc.flags & DUOSORT_KEEP_KEYS);
    which.values_apart |= which.is_top;
    return which;
}

static size_t kept_count(const trial *which) {
    return which->k < which->count ? which->k : which->count;
}

static size_t output_count(const trial *which) {
    return which->padded ? (kept_count(which) + 255) / 256 * 256 : kept_count(which);
}

guarded_array make_records(const duosort_desc *desc, const void *keys, size_t count, size_t room) {
    const size_t key_size = key_size_of(desc->key_type);
    const size_t size = desc->record_size ? desc->record_size : key_size;
    const guarded_array records = make_array(room > count ? room : count, size);
    make_keys(start_of(records), DUOSORT_U8, size > key_size ? count * size : 0, PATTERN_BITS, 3);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)start_of(records) + i * size + desc->key_offset,
               (const char *)keys + i * key_size, key_size);
    }
    return records;
}

/* Returns how many segments there are. `offsets` may be absent. */
static size_t cut_segments(const trial *which, guarded_array offsets) {
    size_t segments = 0;
    for (size_t end = 0; end < which->count || segments < which->segment_lengths; segments++) {
        const size_t length = which->segments[segments % which->segment_lengths];
        end += length < which->count - end ? length : which->count - end;
        if (offsets.bytes) {
            store_number(start_of(offsets), 0, offsets.element_size, 0);
            store_number(start_of(offsets), segments + 1, offsets.element_size, end);
        }
    }
    return segments;
}

static call make_call(const trial *which, const void *keys) {
    const size_t value_size = which->desc.value_size;
    const size_t index_size = which->desc.index_size ? which->desc.index_size : 4;
    const size_t outputs = output_count(which);
    call made = {.operation = which->is_top ? TOP : SORT,
                 .count = which->count,
                 .padded_count = which->padded ? outputs : 0,
                 .others = which->segments ? cut_segments(which, (guarded_array){0}) : 0,
                 .k = which->k};
    guarded_array *arrays = made.arrays;
    arrays[KEYS] = make_records(&which->desc, keys, which->count, outputs);
    arrays[KEYS_OUT] = make_array(outputs, which->keys_apart ? arrays[KEYS].element_size : 0);
    arrays[VALUES] = make_array(outputs > which->count ? outputs : which->count, value_size);
    arrays[VALUES_OUT] = make_array(outputs, which->values_apart ? value_size : 0);
    arrays[PERMUTATION] = make_array(outputs, which->permutation ? index_size : 0);
    arrays[INVERSE] = make_array(outputs, which->inverse ? index_size : 0);
    if (which->segments) {
        arrays[OFFSETS] = make_array(made.others + 1, index_size);
        cut_segments(which, arrays[OFFSETS]);
    }
    make_keys(start_of(arrays[VALUES]), DUOSORT_U8, which->count * value_size, PATTERN_BITS, 1);
    return made;
}

/* The caller frees it. */
static size_t *right_order(const trial *which, const void *keys, const call *what) {
    const guarded_array offsets = what->arrays[OFFSETS];
    if (!offsets.bytes) {
        return reference_permutation(&which->desc, keys, which->count);
    }
    size_t *order = allocate(which->count * sizeof *order);
    for (size_t segment = 0, begin = 0; segment < what->others; segment++) {
        const size_t end = load_number(start_of(offsets), segment + 1, offsets.element_size);
        size_t *part = reference_permutation(
            &which->desc, (const char *)keys + begin * key_size_of(which->desc.key_type),
            end - begin);
        for (size_t i = begin; i < end; i++) {
            order[i] = begin + part[i - begin];
        }
        free(part);
        begin = end;
    }
    return order;
}

static void expect_element(guarded_array to, size_t place, guarded_array from, size_t source) {
    if (to.bytes) {
        memcpy((char *)start_of(to) + place * to.element_size,
               (char *)start_of(from) + source * to.element_size, to.element_size);
    }
}

static void expect_number(guarded_array to, size_t place, uint64_t number) {
    if (to.bytes) {
        store_number(start_of(to), place, to.element_size, number);
    }
}

static void expect_padding(const duosort_desc *desc, guarded_array to, size_t place, bool has_key) {
    if (to.bytes) {
        char *element = (char *)start_of(to) + place * to.element_size;
        memset(element, 0xff, to.element_size);
        if (has_key) {
            store_number(element + desc->key_offset, 0, key_size_of(desc->key_type),
                         reference_padding_key(desc));
        }
    }
}

/* Turns a second set of arrays into what the sort of `before` should leave. */
static void expect(const trial *which, const size_t *order, const guarded_array before[ROLES],
                   const guarded_array after[ROLES]) {
    const guarded_array keys =
        after[which->keys_apart || which->desc.flags & DUOSORT_KEEP_KEYS ? KEYS_OUT : KEYS];
    const guarded_array values = after[which->values_apart ? VALUES_OUT : VALUES];
    const size_t base = which->desc.flags & DUOSORT_ONE_BASED ? 1 : 0;
    for (size_t rank = 0; rank < output_count(which); rank++) {
        const size_t k = rank % 256;
        const size_t place =
            which->desc.layout == DUOSORT_LAYOUT_SLAB ? rank - k + (k % 8) * 32 + k / 8 : rank;
        if (rank < kept_count(which)) {
            expect_element(keys, place, before[KEYS], order[rank]);
            expect_element(values, place, before[VALUES], order[rank]);
            expect_number(after[PERMUTATION], place, order[rank] + base);
            expect_number(after[INVERSE], order[rank], place + base);
            continue;
        }
        expect_padding(&which->desc, keys, place, true);
        expect_padding(&which->desc, values, place, false);
        expect_padding(&which->desc, after[PERMUTATION], place, false);
        expect_padding(&which->desc, after[INVERSE], rank, false);
    }
}

void prepare_trial(trial which, call *what, call *wanted) {
    which = completed(which);
    void *made = allocate(which.keys ? 0 : which.count * key_size_of(which.desc.key_type));
    make_keys(made, which.desc.key_type, which.keys ? 0 : which.count, which.pattern,
              which.count + test_seed());
    const void *keys = which.keys ? which.keys : made;
    *what = make_call(&which, keys);
    *wanted = copy_call(what);
    size_t *order = right_order(&which, keys, what);
    for (size_t i = 0; which.expected && i < which.count; i++) {
        ck_assert_uint_eq(order[i], which.expected[i]);
    }
    expect(&which, order, what->arrays, wanted->arrays);
    free(order);
    free(made);
}

const char *trial_fault(duosort_plan *plan, trial which) {
    call what;
    call wanted;
    prepare_trial(which, &what, &wanted);
    const char *fault = fault_in(plan, &what, &wanted);
    free_call(&what);
    free_call(&wanted);
    return fault;
}

void run_trial_on(duosort_plan *plan, trial which) {
    const duosort_desc *desc = &which.desc;
    const char *fault = trial_fault(plan, which);
    ck_assert_msg(!fault,
                  "%.2000s: %zu %s keys of type %d in %zu bytes, order %d/%d, bits [%u, %u), "
                  "%zu-byte values, apart %d/%d, indices %d/%d, flags %d, k %zu",
                  fault, which.count, which.keys ? "given" : pattern_names[which.pattern],
                  desc->key_type, desc->record_size, desc->order, desc->float_order,
                  desc->begin_bit, desc->end_bit, desc->value_size, which.keys_apart,
                  which.values_apart, which.permutation, which.inverse, (int)desc->flags, which.k);
}

void run_trial(trial which) {
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}

bool passes_in_child(duosort_plan *plan, trial which) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        const bool passed = !trial_fault(plan, which);
        duosort_plan_destroy(plan);
        clear_fixture();
        _exit(passed ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(WIFEXITED(status), "the child died of signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) == EXIT_SUCCESS;
}

void *awkward_keys(duosort_key_type type, size_t count) {
    const size_t size = key_size_of(type);
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const uint64_t infinity = size == 8 ? UINT64_C(0x7ff0000000000000) : 0x7f800000;
    const uint64_t magnitudes[] = {
        0, 1, sign - 1, infinity, infinity - 1, infinity + 1, infinity | infinity >> 1};
    void *keys = allocate(count * size);
    make_keys(keys, type, count, PATTERN_BITS, count + test_seed());
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = load_number(keys, i, size);
        if (key % 3 == 0) {
            store_number(keys, i, size, (key & sign) | magnitudes[key / 3 % LENGTH(magnitudes)]);
        }
    }
    return keys;
}

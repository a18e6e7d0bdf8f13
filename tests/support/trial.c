#include "tests/support/trial.h"

#include "tests/support/reference.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOWHERE SIZE_MAX

static trial completed(trial which) {
    const bool never_in_place = which.operation == TOP || which.operation == SELECT;
    which.desc.key_type = which.desc.key_type ? which.desc.key_type : DUOSORT_U32;
    which.padded |= which.desc.layout == DUOSORT_LAYOUT_SLAB;
    which.keys_apart |= never_in_place && !(which.desc.flags & DUOSORT_KEEP_KEYS);
    which.values_apart |= never_in_place;
    if (which.distinct == 0 && which.desc.key_type > DUOSORT_F64) {
        which.distinct = which.count + 1;
    }
    return which;
}

static size_t kept_count(const trial *which, const call *what) {
    return which->operation == SELECT ? which->rank_count
           : which->operation != TOP  ? which->count
           : which->segments          ? which->k * what->others
           : which->k < which->count  ? which->k
                                      : which->count;
}

static size_t output_count(const trial *which, const call *what) {
    const size_t kept = kept_count(which, what);
    return which->padded ? (kept + 255) / 256 * 256 : kept;
}

static size_t segment_start(const call *what, size_t segment) {
    const guarded_array offsets = what->arrays[OFFSETS];
    return offsets.bytes ? load_number(start_of(offsets), segment, offsets.element_size)
                         : segment * what->count;
}

/* Of each segment. The caller frees it. */
static size_t *sorted_order(const trial *which, const key_table *table, const call *what) {
    size_t *order = allocate(which->count * sizeof *order);
    for (size_t segment = 0; segment < (which->segments ? what->others : 1); segment++) {
        reference_order(&which->desc, table->keys, segment_start(what, segment),
                        segment_start(what, segment + 1), order);
    }
    return order;
}

/* ---- The call ---- */

static key_table make_table(const trial *which) {
    if (!which->keys && which->distinct > 0) {
        return make_key_table(&which->desc, tied_keys(&which->desc, which->count, which->distinct),
                              which->count);
    }
    const size_t size = which->count * size_of_key(&which->desc);
    void *first = allocate(size);
    if (which->keys) {
        memcpy(first, which->keys, size);
    } else {
        make_keys(first, which->desc.key_type, which->count, which->pattern,
                  which->count + test_seed());
    }
    return make_key_table(&which->desc, first, which->count);
}

static call start_call(const trial *which) {
    const size_t index_size = index_size_of(&which->desc);
    call made = {.operation = which->operation,
                 .count = which->count,
                 .k = which->k,
                 .others = which->rank_count,
                 .more_values = which->more_value_count};
    if (which->segments) {
        made.others = cut_segments(which->count, which->segments, which->segment_lengths,
                                   index_size, &made.arrays[OFFSETS]);
    }
    made.arrays[RANKS] = make_array(which->rank_count, which->ranks ? index_size : 0);
    for (size_t i = 0; which->ranks && i < which->rank_count; i++) {
        store_number(start_of(made.arrays[RANKS]), i, index_size, which->ranks[i]);
    }
    made.padded_count = which->padded ? output_count(which, &made) : 0;
    return made;
}

static void add_values(const trial *which, size_t outputs, size_t size, bool apart,
                       guarded_array pair[2]) {
    pair[0] = make_array(outputs > which->count ? outputs : which->count, size);
    pair[1] = make_array(outputs, apart ? size : 0);
    make_keys(start_of(pair[0]), DUOSORT_U8, which->count * size, PATTERN_BITS, size);
}

static void add_arrays(const trial *which, const key_table *table, call *made) {
    const size_t index_size = index_size_of(&which->desc);
    const size_t outputs = output_count(which, made);
    const bool never_in_place = which->operation == TOP || which->operation == SELECT;
    guarded_array *arrays = made->arrays;
    add_keys(&which->desc, table, outputs, made);
    arrays[KEYS_OUT] = make_array(outputs, which->keys_apart ? arrays[KEYS].element_size : 0);
    add_values(which, outputs, which->desc.value_size, which->values_apart, arrays + VALUES);
    arrays[PERMUTATION] = make_array(outputs, which->permutation ? index_size : 0);
    arrays[INVERSE] = make_array(outputs, which->inverse ? index_size : 0);
    guarded_array *pair = arrays + COLUMNS;
    for (size_t i = 0; i < made->later_keys; i++, pair += 2) {
        pair[1] = make_array(outputs, which->keys_apart ? pair[0].element_size : 0);
    }
    for (size_t i = 0; i < made->more_values; i++, pair += 2) {
        add_values(which, outputs, which->more_values[i], never_in_place || i % 2 == 1, pair);
    }
}

/* ---- What it should give ---- */

static int compare_positions(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* The element that goes to each of the kept places, or NOWHERE. The caller frees them. */
static size_t *right_sources(const trial *which, const call *what, const size_t *order) {
    const size_t kept = kept_count(which, what);
    size_t *sources = allocate(kept * sizeof *sources);
    for (size_t i = 0; i < kept; i++) {
        if (which->operation == TOP && which->segments) {
            const size_t rank = segment_start(what, i / which->k) + i % which->k;
            sources[i] = rank < segment_start(what, i / which->k + 1) ? order[rank] : NOWHERE;
        } else {
            sources[i] = order[which->operation == SELECT ? which->ranks[i] : i];
        }
    }
    for (size_t i = 0, begin = 0; which->operation == PARTITION && i <= which->rank_count; i++) {
        const size_t end = i < which->rank_count ? which->ranks[i] : kept;
        if (begin < end) {
            qsort(sources + begin, end - begin, sizeof *sources, compare_positions);
        }
        begin = end + 1;
    }
    return sources;
}

static void expect_element(guarded_array to, size_t place, guarded_array from, size_t source) {
    if (to.bytes && source == NOWHERE) {
        memset((char *)start_of(to) + place * to.element_size, 0xff, to.element_size);
    } else if (to.bytes) {
        memcpy((char *)start_of(to) + place * to.element_size,
               (char *)start_of(from) + source * to.element_size, to.element_size);
    }
}

static void expect_number(guarded_array to, size_t place, uint64_t number) {
    if (to.bytes) {
        store_number(start_of(to), place, to.element_size, number);
    }
}

static void expect_keys(const trial *which, const call *before, const call *after, size_t place,
                        size_t source) {
    const duosort_desc *desc = &which->desc;
    for (size_t number = 0; number <= desc->later_key_count; number++) {
        const size_t role =
            number == 0 || desc->record_size > 0 ? KEYS : COLUMNS + 2 * (number - 1);
        const guarded_array to = after->arrays[role + which->keys_apart];
        if (number == 0 || role != KEYS) {
            expect_element(to, place, before->arrays[role], source);
        }
        if (source == NOWHERE) {
            const duosort_desc key = desc_of_key(desc, number);
            reference_padding_key(&key,
                                  (char *)start_of(to) + place * to.element_size + key.key_offset);
        }
    }
}

static void expect_values(const call *before, const call *after, size_t role, size_t place,
                          size_t source) {
    expect_element(after->arrays[role + (after->arrays[role + 1].bytes != NULL)], place,
                   before->arrays[role], source);
}

/* Turns a copy of the call into what it should leave. */
static void expect(const trial *which, const size_t *sources, const call *before,
                   const call *after) {
    const size_t base = which->desc.flags & DUOSORT_ONE_BASED ? 1 : 0;
    const size_t kept = kept_count(which, before);
    for (size_t rank = 0, outputs = output_count(which, before); rank < outputs; rank++) {
        const size_t k = rank % 256;
        const size_t place =
            which->desc.layout == DUOSORT_LAYOUT_SLAB ? rank - k + (k % 8) * 32 + k / 8 : rank;
        const size_t source = rank < kept ? sources[rank] : NOWHERE;
        if (!(which->desc.flags & DUOSORT_KEEP_KEYS)) {
            expect_keys(which, before, after, place, source);
        }
        expect_values(before, after, VALUES, place, source);
        for (size_t i = 0; i < before->more_values; i++) {
            expect_values(before, after, COLUMNS + 2 * (before->later_keys + i), place, source);
        }
        expect_number(after->arrays[PERMUTATION], place,
                      source == NOWHERE ? UINT64_MAX : source + base);
        expect_number(after->arrays[INVERSE], source == NOWHERE ? rank : source,
                      source == NOWHERE ? UINT64_MAX : place + base);
    }
}

void prepare_trial(trial which, call *what, call *wanted) {
    which = completed(which);
    key_table table = make_table(&which);
    *what = start_call(&which);
    size_t *order = sorted_order(&which, &table, what);
    if (which.operation == MERGE) {
        reorder_key_table(&which.desc, &table, order);
        reference_order(&which.desc, table.keys, 0, which.count, order);
    }
    for (size_t i = 0; which.expected && i < which.count; i++) {
        ck_assert_uint_eq(order[i], which.expected[i]);
    }
    add_arrays(&which, &table, what);
    *wanted = copy_call(what);
    size_t *sources = right_sources(&which, what, order);
    expect(&which, sources, what, wanted);
    free(sources);
    free(order);
    free_key_table(&table);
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
                  "%.2000s: operation %d on %zu %s keys of type %d and %zu later ones in %zu "
                  "bytes, order %d/%d, bits [%u, %u), "
                  "%zu-byte values, apart %d/%d, indices %d/%d, flags %d, k %zu",
                  fault, which.operation, which.count,
                  which.keys       ? "given"
                  : which.distinct ? "tied"
                                   : pattern_names[which.pattern],
                  desc->key_type, desc->later_key_count, desc->record_size, desc->order,
                  desc->float_order, desc->begin_bit, desc->end_bit, desc->value_size,
                  which.keys_apart, which.values_apart, which.permutation, which.inverse,
                  (int)desc->flags, which.k);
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

void add_contract(void) {
    add_sort_contract();
    add_pipeline_contract();
    add_primitive_contract();
    add_table_contract();
    add_selection_contract();
    add_group_contract();
}

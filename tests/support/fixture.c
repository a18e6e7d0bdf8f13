#include "tests/support/fixture.h"

#include <stdio.h>
#include <stdlib.h>

test_fixture fixture;

duosort_status run_on_host(duosort_plan *plan, const call *what) {
    void *at[COLUMNS];
    for (size_t role = 0; role < COLUMNS; role++) {
        at[role] = start_of(what->arrays[role]);
    }
    duosort_column columns[MAX_COLUMNS];
    for (size_t i = 0; i < what->later_keys + what->more_values; i++) {
        const guarded_array *pair = &what->arrays[COLUMNS + 2 * i];
        columns[i] = (duosort_column){start_of(pair[0]), start_of(pair[1]), pair[0].element_size};
    }
    const duosort_column *later_keys = what->later_keys > 0 ? columns : NULL;
    const size_t count = what->count;
    const size_t segments = at[OFFSETS] ? what->others : 0;
    const duosort_arrays sort = {sizeof sort,
                                 count,
                                 what->padded_count,
                                 at[KEYS],
                                 at[KEYS_OUT],
                                 at[VALUES],
                                 at[VALUES_OUT],
                                 at[PERMUTATION],
                                 at[INVERSE],
                                 segments,
                                 at[OFFSETS],
                                 later_keys,
                                 what->more_values,
                                 what->more_values > 0 ? columns + what->later_keys : NULL,
                                 at[RANKS] ? what->others : 0,
                                 at[RANKS]};
    const duosort_unique_arrays unique = {
        sizeof unique, count,       what->others,    at[KEYS],   at[KEYS_OUT],
        later_keys,    at[OFFSETS], at[GROUP_SIZES], at[GROUPS], at[GROUP_COUNT]};
    const duosort_reduce_arrays reduce = {sizeof reduce,
                                          count,
                                          what->element_type,
                                          what->components,
                                          (duosort_reduction)what->mode,
                                          at[VALUES],
                                          at[VALUES_OUT],
                                          segments,
                                          at[OFFSETS],
                                          at[KEYS] ? what->others : 0,
                                          at[KEYS],
                                          at[KEYS_OUT],
                                          later_keys,
                                          at[GROUP_COUNT]};
    const duosort_bounds_arrays bounds = {
        sizeof bounds, count,     what->others, at[KEYS],
        at[LOWER],     at[UPPER], at[COUNTS],   (duosort_absent)what->mode,
        what->fill};
    const duosort_search_arrays search = {sizeof search, count,     what->others, at[KEYS],
                                          at[QUERIES],   at[LOWER], at[UPPER]};
    const duosort_scan_arrays scan = {
        sizeof scan,     count,      what->element_size, (duosort_scan_kind)what->mode,
        at[INPUT],       at[OUTPUT], at[TOTAL],          what->element_type,
        what->components};
    const duosort_reorder_arrays reorder = {sizeof reorder,     count,       what->others,
                                            what->element_size, at[INDICES], at[INPUT],
                                            at[OUTPUT]};
    switch (what->operation) {
    case SORT:
        return duosort_sort(plan, &sort);
    case TOP:
        return duosort_top(plan, &sort, what->k);
    case SELECT:
        return duosort_select(plan, &sort);
    case PARTITION:
        return duosort_partition(plan, &sort);
    case MERGE:
        return duosort_merge(plan, &sort);
    case UNIQUE:
        return duosort_unique(plan, &unique);
    case REDUCE:
        return duosort_reduce(plan, &reduce);
    case BOUNDS:
        return duosort_bounds(plan, &bounds);
    case SEARCH:
        return duosort_search(plan, &search);
    case SCAN:
        return duosort_scan(plan, &scan);
    case GATHER:
        return duosort_gather(plan, &reorder);
    case SCATTER:
        return duosort_scatter(plan, &reorder);
    default:
        return duosort_invert(plan, &reorder);
    }
}

void clear_fixture(void) {
    duosort_context_destroy(fixture.context);
    fixture = (test_fixture){0};
}

void use_config(duosort_config config) {
    config.struct_size = sizeof config;
    clear_fixture();
    ASSERT_OK(duosort_context_create(&config, &fixture.context));
    fixture.run = run_on_host;
}

void use_backend(duosort_backend backend, unsigned threads) {
    use_config((duosort_config){.backend = backend, .threads = threads});
}

void keep_fixture(SFun make) {
    if (fixture.made_by != make) {
        make();
        fixture.made_by = make;
    }
}

duosort_plan *make_plan(duosort_desc desc) {
    duosort_plan *plan;
    desc.struct_size = sizeof desc;
    ASSERT_OK(duosort_plan_create(fixture.context, &desc, &plan));
    return plan;
}

duosort_run last_run(void) {
    duosort_run run = DUOSORT_RUN_INIT;
    ASSERT_OK(duosort_last_run(&run));
    return run;
}

guarded_array make_array(size_t count, size_t element_size) {
    const size_t size = (count + 2 * (size_t)GUARD) * element_size;
    return (guarded_array){size ? memset(allocate(size), GUARD_BYTE, size) : NULL, size,
                           element_size};
}

void *start_of(guarded_array array) {
    return array.bytes ? array.bytes + GUARD * array.element_size : NULL;
}

call copy_call(const call *what) {
    call copy = *what;
    for (guarded_array *array = copy.arrays; array < copy.arrays + ROLES; array++) {
        array->bytes =
            array->bytes ? memcpy(allocate(array->size), array->bytes, array->size) : NULL;
    }
    return copy;
}

void free_call(call *what) {
    for (size_t role = 0; role < ROLES; role++) {
        free(what->arrays[role].bytes);
    }
}

/* A device may refuse float sums whose bits it cannot give. test_rows.c tests when it does. */
static bool is_allowed_refusal(duosort_status status) {
    return status == DUOSORT_ERROR_UNSUPPORTED && !is_required("sums") &&
           strstr(duosort_last_error(), "would not have the stated bits");
}

const char *fault_in(duosort_plan *plan, const call *what, const call *wanted) {
    static _Thread_local char fault[64];
    const duosort_status status = fixture.run(plan, what);
    if (status != DUOSORT_OK) {
        return is_allowed_refusal(status) ? NULL : duosort_last_error();
    }
    for (size_t role = 0; role < ROLES; role++) {
        const guarded_array got = what->arrays[role];
        if (!got.bytes || memcmp(got.bytes, wanted->arrays[role].bytes, got.size) == 0) {
            continue;
        }
        size_t i = 0;
        while (got.bytes[i] == wanted->arrays[role].bytes[i]) {
            i++;
        }
        snprintf(fault, sizeof fault, "array %zu is wrong at %ld", role,
                 (long)(i / got.element_size) - GUARD);
        return fault;
    }
    return NULL;
}

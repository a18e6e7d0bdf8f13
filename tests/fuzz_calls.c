/* A libFuzzer target: any description, operation, count and data, against the references. A call
 * may be refused, but one that is accepted must be right. DUOSORT_BACKEND picks where it runs. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    size_t used;
} source;

static unsigned next(source *from) {
    return from->used < from->size ? from->bytes[from->used++] : 0;
}

/* Mostly 0, which is what leaves a field at its default. */
static unsigned rarely(source *from, unsigned limit) {
    const unsigned byte = next(from);
    return byte < 160 ? 0 : (byte - 160) % limit;
}

static size_t any_count(source *from) {
    const size_t low = next(from);
    return low << (next(from) % 16 == 15 ? 8 + low % 3 : next(from) % 5) | next(from) % 8;
}

static duosort_desc any_desc(source *from) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = (duosort_key_type)(next(from) % 11 + 1);
    desc.order = (duosort_order)rarely(from, 3);
    desc.float_order = (duosort_float_order)rarely(from, 3);
    desc.layout = (duosort_layout)rarely(from, 3);
    desc.begin_bit = rarely(from, 66);
    desc.end_bit = rarely(from, 66);
    desc.value_size = rarely(from, 41);
    desc.index_size = (size_t)4 * rarely(from, 4);
    desc.record_size = rarely(from, 41);
    desc.key_offset = rarely(from, 20);
    desc.flags = rarely(from, 65);
    return desc;
}

/* The rest of the input, over and over, among keys of some pattern. */
static void *any_keys(source *from, duosort_key_type type, size_t count) {
    const size_t size = count * key_size_of(type);
    const size_t stride = 1 + rarely(from, 64);
    uint8_t *keys = allocate(size);
    make_keys(keys, type, count, (key_pattern)(next(from) % PATTERNS), 1);
    for (size_t i = 0; i < size && from->used < from->size; i += stride) {
        keys[i] = from->bytes[from->used + i / stride % (from->size - from->used)];
    }
    return keys;
}

/* Returns whether the library should refuse it. */
static bool prepare_sort(source *from, duosort_desc desc, bool is_top, call *what, call *wanted) {
    const unsigned choices = next(from);
    const bool keeps_keys = desc.flags & DUOSORT_KEEP_KEYS;
    const size_t lengths[] = {any_count(from), rarely(from, 9), next(from) + 1};
    trial which = {.desc = desc,
                   .count = any_count(from),
                   .keys_apart = choices & 1 && !keeps_keys,
                   .values_apart = choices & 2,
                   .permutation = choices & 4,
                   .inverse = choices & 8 && !is_top,
                   .padded = choices & 16,
                   .is_top = is_top,
                   .k = lengths[0],
                   .segments = choices & 32 && !is_top ? lengths : NULL,
                   .segment_lengths = LENGTH(lengths)};
    void *keys = any_keys(from, desc.key_type, which.count);
    which.keys = keys;
    prepare_trial(which, what, wanted);
    free(keys);
    return keeps_keys && desc.value_size == 0 && !which.permutation && !which.inverse &&
           which.count > 0 && (!is_top || which.k > 0);
}

static bool prepare_primitive(source *from, duosort_desc desc, operation kind, call *what,
                              call *wanted) {
    const unsigned choices = next(from);
    const size_t count = any_count(from) % (kind == SEARCH ? 3000 : SIZE_MAX);
    const size_t others = any_count(from) % (kind == SEARCH ? 100 : SIZE_MAX);
    const bool is_float = desc.key_type >= DUOSORT_F32;
    void *keys = any_keys(from, desc.key_type, count + others);
    if (kind <= SEARCH) {
        *what = positions_call(&desc, keys, count, others,
                               kind == SEARCH ? choices % 3 + 1 : choices % 7 + 1);
        what->operation = kind;
        what->mode = (int)(choices / 8 % 3);
        what->arrays[QUERIES] = make_array(others, key_size_of(desc.key_type));
        memcpy(start_of(what->arrays[QUERIES]),
               (char *)keys + count / 2 * key_size_of(desc.key_type),
               others * key_size_of(desc.key_type));
    } else if (kind == SCAN) {
        *what = scan_call(count, choices & 1 ? 8 : 4, choices & 2,
                          (duosort_scan_kind)(choices / 4 % 2));
    } else {
        *what = reorder_call(&desc, kind, count, others > 0 ? others : count, choices % 40 + 1);
    }
    free(keys);
    *wanted = kind == BOUNDS && is_float ? copy_call(what) : expected_call(&desc, what);
    return kind == BOUNDS && is_float;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const duosort_config config = {sizeof config, .threads = 3};
    if (!fixture.context && duosort_context_create(&config, &fixture.context) != DUOSORT_OK) {
        abort();
    }
    fixture.run = run_on_host;
    source from = {bytes, size, 0};
    const unsigned byte = next(&from) % 16;
    const operation kind = byte <= INVERT ? (operation)byte : SORT;
    const duosort_desc desc = any_desc(&from);
    duosort_plan *plan;
    if (duosort_plan_create(fixture.context, &desc, &plan) != DUOSORT_OK) {
        return 0;
    }
    call what;
    call wanted;
    const bool is_invalid = kind <= TOP ? prepare_sort(&from, desc, kind == TOP, &what, &wanted)
                                        : prepare_primitive(&from, desc, kind, &what, &wanted);
    const char *fault = fault_in(plan, &what, &wanted);
    if (is_invalid ? fault != duosort_last_error() : fault != NULL) {
        fprintf(stderr, "operation %d: %s\n", kind, fault ? fault : "it was not refused");
        abort();
    }
    free_call(&what);
    free_call(&wanted);
    duosort_plan_destroy(plan);
    return 0;
}

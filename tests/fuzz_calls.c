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

/* In a record they follow each other, as the references expect no field to overlap another. */
static void add_later_keys(source *from, duosort_desc *desc) {
    static duosort_later_key later[3];
    size_t end = desc->key_offset + (desc->key_type <= DUOSORT_BYTES ? size_of_key(desc) : 0);
    desc->later_key_count = rarely(from, LENGTH(later) + 1);
    desc->later_keys = desc->later_key_count > 0 ? later : NULL;
    for (duosort_later_key *key = later; key < later + desc->later_key_count; key++) {
        key->key_type = (duosort_key_type)(next(from) % DUOSORT_BYTES + 1);
        key->order = (duosort_order)rarely(from, 2);
        key->key_size = key->key_type == DUOSORT_BYTES ? next(from) % 20 : 0;
        key->key_offset = desc->record_size > 0 ? end : 0;
        end += size_of_key(&(duosort_desc){.key_type = key->key_type, .key_size = key->key_size});
    }
    desc->record_size += desc->record_size > 0 && desc->later_key_count > 0 ? end : 0;
}

static duosort_desc any_desc(source *from) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = (duosort_key_type)(next(from) % (DUOSORT_BYTES + 1) + 1);
    desc.key_size = desc.key_type == DUOSORT_BYTES ? next(from) % 40 : 0;
    desc.order = (duosort_order)rarely(from, 3);
    desc.float_order = (duosort_float_order)rarely(from, 3);
    desc.layout = (duosort_layout)rarely(from, 3);
    const unsigned scale = desc.key_type >= DUOSORT_U128 ? 2 : 1;
    desc.begin_bit = rarely(from, 66) * scale;
    desc.end_bit = rarely(from, 66) * scale;
    desc.value_size = rarely(from, 41);
    desc.index_size = (size_t)4 * rarely(from, 4);
    desc.record_size = rarely(from, 41);
    desc.key_offset = rarely(from, 20);
    desc.flags = rarely(from, 65);
    add_later_keys(from, &desc);
    return desc;
}

/* The rest of the input, over and over, among keys of some pattern. */
static void *any_keys(source *from, const duosort_desc *desc, size_t count) {
    const size_t size = count * size_of_key(desc);
    const size_t stride = 1 + rarely(from, 64);
    const unsigned choice = next(from);
    uint8_t *keys = tied_keys(desc, count, count / (choice + 1) + 1);
    if (desc->key_type <= DUOSORT_F64) {
        make_keys(keys, desc->key_type, count, (key_pattern)(choice % PATTERNS), 1);
    }
    for (size_t i = 0; i < size && from->used < from->size; i += stride) {
        keys[i] = from->bytes[from->used + i / stride % (from->size - from->used)];
    }
    return keys;
}

/* Returns whether the library should refuse it. */
static bool prepare_order(source *from, duosort_desc desc, operation kind, call *what,
                          call *wanted) {
    const unsigned choices = next(from);
    const bool keeps_keys = desc.flags & DUOSORT_KEEP_KEYS;
    const bool ranked = kind == SELECT || kind == PARTITION;
    const size_t lengths[] = {any_count(from), rarely(from, 9), next(from) + 1};
    const size_t sizes[] = {next(from) % 40 + 1, 8};
    size_t ranks[40];
    trial which = {.desc = desc,
                   .count = any_count(from),
                   .keys_apart = choices & 1 && !keeps_keys,
                   .values_apart = choices & 2,
                   .permutation = choices & 4,
                   .inverse = choices & 8 && kind != TOP && kind != SELECT,
                   .padded = choices & 16,
                   .operation = kind,
                   .k = any_count(from),
                   .ranks = ranked ? ranks : NULL,
                   .more_values = sizes,
                   .more_value_count = rarely(from, LENGTH(sizes) + 1),
                   .segments = (choices & 32 && !ranked) || kind == MERGE ? lengths : NULL,
                   .segment_lengths = LENGTH(lengths)};
    which.k %= which.segments ? 2 * (lengths[0] + lengths[2]) : SIZE_MAX;
    which.rank_count = ranked && which.count > 0 ? next(from) % LENGTH(ranks) : 0;
    for (size_t i = 0, rank = 0; i < which.rank_count; i++) {
        rank += (which.count - 1 - rank) * next(from) / 255;
        ranks[i] = rank;
    }
    void *keys = any_keys(from, &desc, which.count);
    which.keys = keys;
    prepare_trial(which, what, wanted);
    free(keys);
    const bool keeps_any = kind == SELECT ? which.rank_count > 0
                           : kind == TOP  ? which.k > 0 && (which.count > 0 || which.segments)
                                          : which.count > 0;
    return keeps_keys && desc.value_size == 0 && !which.permutation && !which.inverse &&
           which.more_value_count == 0 && keeps_any;
}

/* Overwrites some of the numbers with the input's bytes. */
static void disturb(source *from, guarded_array numbers, size_t count) {
    while (count > 0 && from->used < from->size) {
        const size_t place = any_count(from) % (count * numbers.element_size);
        ((uint8_t *)start_of(numbers))[place] = (uint8_t)next(from);
    }
}

static call any_call_on_numbers(source *from, const duosort_desc *desc, operation kind) {
    const unsigned choices = next(from);
    const size_t count = any_count(from);
    const duosort_key_type type = (duosort_key_type)(DUOSORT_U32 + next(from) % 6);
    const unsigned components = rarely(from, 5);
    if (kind == SCAN) {
        const call made = typed_scan_call(type, components, count, choices & 1,
                                          (duosort_scan_kind)(choices / 2 % 2));
        disturb(from, made.arrays[INPUT], count);
        return made;
    }
    const size_t lengths[] = {any_count(from), rarely(from, 9), next(from) + 1};
    const bool by_key = kind == UNIQUE || choices & 16;
    const call keys = by_key ? unique_call(desc, count, lengths[0] + 1, lengths[1] * lengths[2],
                                           choices % (kind == UNIQUE ? 16 : 2))
                             : (call){0};
    if (kind == UNIQUE) {
        return keys;
    }
    call made = reduce_call(type, components, (duosort_reduction)(next(from) % 3), count,
                            by_key ? &keys : NULL);
    if (!by_key && choices & 32) {
        add_segments(desc, &made, lengths, LENGTH(lengths));
    }
    disturb(from, made.arrays[VALUES], count);
    return made;
}

static bool prepare_primitive(source *from, duosort_desc desc, operation kind, call *what,
                              call *wanted) {
    const unsigned choices = next(from);
    const size_t count = any_count(from) % (kind == SEARCH ? 3000 : SIZE_MAX);
    const size_t others = any_count(from) % (kind == SEARCH ? 100 : SIZE_MAX);
    const bool has_no_bins = desc.key_type >= DUOSORT_F32;
    void *keys = any_keys(from, &desc, count + others);
    if (kind == UNIQUE || kind == REDUCE || (kind == SCAN && choices & 8)) {
        *what = any_call_on_numbers(from, &desc, kind);
    } else if (kind <= SEARCH) {
        *what = positions_call(&desc, keys, count, others,
                               kind == SEARCH ? choices % 3 + 1 : choices % 7 + 1);
        what->operation = kind;
        what->mode = (int)(choices / 8 % 3);
        what->arrays[QUERIES] = make_array(others, size_of_key(&desc));
        memcpy(start_of(what->arrays[QUERIES]), (char *)keys + count / 2 * size_of_key(&desc),
               others * size_of_key(&desc));
    } else if (kind == SCAN) {
        *what = scan_call(count, choices & 1 ? 8 : 4, choices & 2,
                          (duosort_scan_kind)(choices / 4 % 2));
    } else {
        *what = reorder_call(&desc, kind, count, others > 0 ? others : count, choices % 40 + 1);
    }
    free(keys);
    *wanted = kind == BOUNDS && has_no_bins ? copy_call(what) : expected_call(&desc, what);
    return kind == BOUNDS && has_no_bins;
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
    const bool is_invalid = kind <= MERGE ? prepare_order(&from, desc, kind, &what, &wanted)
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

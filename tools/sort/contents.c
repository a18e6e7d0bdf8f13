#include "tools/sort/contents.h"

#include "tools/formats/text.h"

#include <inttypes.h>

static void check_npy_size(const char *name, uint64_t size, uint64_t expected) {
    if (size < expected) {
        fail("%s: the .npy file is truncated: it has %" PRIu64 " of its %" PRIu64 " bytes", name,
             size, expected);
    }
    if (size > expected) {
        fail("%s: more bytes follow the array, as when several are saved to one file", name);
    }
}

void check_input_size(const input *in, const contents *found) {
    const char *name = in->origin->name;
    const uint64_t size = in->size;
    if (size == UNKNOWN_SIZE) {
        return;
    }
    if (found->is_npy) {
        check_npy_size(name, size, found->array.header.size + found->count * found->record_size);
    } else if (found->count != UNKNOWN_SIZE && size != found->count * found->record_size) {
        fail("%s: its size changed while it was read", name);
    } else if (size % found->record_size != 0) {
        fail("%s: its %" PRIu64 " bytes are not a multiple of the %s size, %zu", name, size,
             found->record_size == found->keys.keys->size ? "key" : "record", found->record_size);
    }
}

/* ---- .npy ---- */

static void peek_header(input *in, size_t size) {
    if (input_peek(in, size) < size) {
        fail("%s: the .npy file is truncated: it ends within its header", in->origin->name);
    }
}

static void read_header(input *in, npy_array *array) {
    size_t size;
    peek_header(in, NPY_PREFIX_SIZE);
    const char *error = npy_header_size(in->ahead, &size);
    if (!error) {
        peek_header(in, size);
        error = npy_parse(in->ahead, size, array);
    }
    if (error) {
        fail("%s: cannot use the .npy header: %s", in->origin->name, error);
    }
    input_skip(in, size);
}

static contents examine_npy(input *in, const sort_options *chosen) {
    const char *name = in->origin->name;
    contents found = {.is_npy = true};
    const npy_array *array = &found.array;
    read_header(in, &found.array);
    if (array->dimensions == 0) {
        fail("%s: the array is 0-dimensional, so it has no axis to sort along", name);
    }
    if (array->dimensions > 1 && chosen->unique) {
        fail_usage(
            "--unique needs one dimension, but %s has %u, and its rows would differ in length",
            name, array->dimensions);
    }
    found.record_size = array->types->size;
    if (chosen->record_size != 0 && chosen->record_size != found.record_size) {
        fail_usage("--record-size is %zu, but the elements of %s have %zu bytes",
                   chosen->record_size, name, found.record_size);
    }
    found.keys = npy_keys(array->types, chosen, name);
    found.count = array->count;
    found.row_length = array->shape[array->dimensions - 1];
    found.is_transposed =
        array->is_fortran && found.row_length > 1 && found.count > found.row_length;
    check_input_size(in, &found);
    return found;
}

/* ---- Raw ---- */

static bool has_wide_numbers(const key_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->keys[i].type != DUOSORT_BYTES && list->keys[i].size > 1) {
            return true;
        }
    }
    return false;
}

static contents examine_raw(input *in, const sort_options *chosen) {
    const char *name = in->origin->name;
    const size_t sampled = input_peek(in, TEXT_SAMPLE_SIZE);
    if (!chosen->raw && npy_is_archive(in->ahead, sampled)) {
        fail("%s: it is a .npz archive: unzip it, and sort a .npy file from it", name);
    }
    const bool is_text = !chosen->raw && is_decimal_text(in->ahead, sampled);
    if (!chosen->type_name && chosen->key_count == 0) {
        const char *kind = sampled == 0 ? "is empty" : "does not start as a .npy file does";
        kind = is_text ? "is not a .npy file but text, which is for sort -g" : kind;
        fail_usage("sort needs --type, as %s %s", name, chosen->raw ? "is read as raw" : kind);
    }
    contents found = {.keys = raw_keys(chosen),
                      .record_size = chosen->record_size ? chosen->record_size : chosen->type.size,
                      .count = UNKNOWN_SIZE};
    if (is_text && has_wide_numbers(&found.keys)) {
        fail("%s: it is text, with lines of decimal numbers, and not raw numbers: use sort -g, or "
             "--raw to sort its bytes anyway",
             name);
    }
    check_input_size(in, &found);
    found.count = in->size == UNKNOWN_SIZE ? UNKNOWN_SIZE : in->size / found.record_size;
    found.row_length = found.count;
    return found;
}

contents examine_input(input *in, const sort_options *chosen) {
    const size_t size = input_peek(in, NPY_MAGIC_SIZE);
    /* Less than the whole magic may be a few raw keys, if there is a type for them. */
    const bool is_npy = (size == NPY_MAGIC_SIZE || (size > 0 && !chosen->type_name)) &&
                        memcmp(in->ahead, NPY_MAGIC, size) == 0;
    return is_npy && !chosen->raw ? examine_npy(in, chosen) : examine_raw(in, chosen);
}

void free_contents(contents *found) {
    npy_free(&found->array);
    free_keys(&found->keys);
}

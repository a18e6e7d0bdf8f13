/* Checks a call's later keys and more values, and lists them in its job. */
#include "lib/api/request.h"

/* Either public struct. */
typedef struct {
    duosort_column arrays;
    size_t input_offset;
    size_t output_offset;
} given_column;

static duo_moved_column read_column(const void *list, size_t struct_size, size_t i) {
    given_column given = {{NULL, NULL, 0}, 0, 0};
    memcpy(&given, (const char *)list + i * struct_size, struct_size);
    return (duo_moved_column){{given.arrays.input, given.input_offset},
                              {given.arrays.output, given.output_offset},
                              given.arrays.element_size,
                              NULL};
}

static duosort_status check_lists(const duo_job *job, duo_column_lists lists, size_t key_arrays) {
    if (lists.later_keys && job->operation == DUO_OP_REDUCE) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "later_keys is given, but keys is NULL");
    }
    if (lists.later_keys && key_arrays == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "later_keys is given, but the plan%s",
                        job->format->key_count > 1 ? "'s are fields of its records" : " has none");
    }
    if (!lists.later_keys && key_arrays > 0 && job->count > 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "later_keys is NULL, but the plan has %zu",
                        key_arrays);
    }
    if (!lists.more_values && lists.more_value_count > 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "more_values is NULL, but more_value_count is %zu",
                        lists.more_value_count);
    }
    if (lists.more_values && lists.more_value_count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "more_values is given, but more_value_count is 0");
    }
    enum { BYTES_EACH = 256 }; /* more than a column and the checks of it take */
    return duo_check_count("more_value_count", lists.more_value_count, BYTES_EACH);
}

static duosort_status check_key(const duo_job *job, size_t i, duo_moved_column *column) {
    column->key = &job->format->keys[i + 1];
    if (column->size != 0 && column->size != column->key->type.size) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "later_keys[%zu].element_size is %zu, but the key has %u bytes", i,
                        column->size, column->key->type.size);
    }
    if (column->output.memory && duo_keeps_keys(job)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "later_keys[%zu].output is given, but the plan has DUOSORT_KEEP_KEYS", i);
    }
    column->size = column->key->type.size;
    return DUOSORT_OK;
}

static duosort_status check_values(size_t i, const duo_moved_column *column) {
    if (column->size == 0 || column->size > DUO_MAX_ELEMENT_SIZE) {
        return DUO_FAIL(column->size == 0 ? DUOSORT_ERROR_INVALID : DUOSORT_ERROR_TOO_LARGE,
                        "more_values[%zu].element_size is %zu, not from 1 to %d", i, column->size,
                        DUO_MAX_ELEMENT_SIZE);
    }
    return DUOSORT_OK;
}

duosort_status duo_request_columns(duosort_plan *plan, duo_column_lists lists, duo_job *job) {
    const bool looks_at_keys = duo_operations[job->operation].order != 0;
    const size_t key_arrays =
        looks_at_keys && job->format->has_key_arrays ? job->format->key_count - 1 : 0;
    if (key_arrays == 0 && !lists.later_keys && !lists.more_values && lists.more_value_count == 0) {
        return DUOSORT_OK;
    }
    DUO_TRY(check_lists(job, lists, key_arrays));
    const size_t count = key_arrays + lists.more_value_count;
    DUO_TRY(duo_grow_scratch(&plan->columns, count * sizeof(duo_moved_column)));
    duo_moved_column *columns = (void *)plan->columns.memory;
    for (size_t i = 0; i < count; i++) {
        if (i < key_arrays) {
            columns[i] = lists.later_keys ? read_column(lists.later_keys, lists.struct_size, i)
                                          : (duo_moved_column){.size = 0};
            DUO_TRY(check_key(job, i, &columns[i]));
        } else {
            columns[i] = read_column(lists.more_values, lists.struct_size, i - key_arrays);
            DUO_TRY(check_values(i - key_arrays, &columns[i]));
        }
        DUO_TRY(duo_check_count("count", duo_max(job->count, job->output_count), columns[i].size));
    }
    job->columns = columns;
    job->column_count = count;
    return DUOSORT_OK;
}

#include "mpi/request.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_MORE_VALUES = 1 << 20 }; /* anything more is an uninitialized count */

/* ---- The caller's arrays, numbered as the columns are ---- */

typedef struct {
    duosort_column array;
    const char *field;
    size_t index; /* in that field, if it is a list */
    bool is_listed;
} given_array;

static size_t count_key_arrays(const duosort_desc *desc) {
    return desc->record_size > 0 ? 1 : 1 + desc->later_key_count;
}

static given_array array_at(const duosort_desc *desc, const duosort_mpi_arrays *arrays,
                            size_t number) {
    const size_t key_arrays = count_key_arrays(desc);
    if (number == 0) {
        return (given_array){
            .array = {arrays->keys, arrays->keys_out, key_field_of(desc, 0).stride},
            .field = "keys"};
    }
    if (number < key_arrays) {
        duosort_column key = arrays->later_keys[number - 1];
        key.element_size = key_field_of(desc, number).stride;
        return (given_array){key, "later_keys", number - 1, true};
    }
    if (number == key_arrays && desc->value_size > 0) {
        return (given_array){.array = {arrays->values, arrays->values_out, desc->value_size},
                             .field = "values"};
    }
    const size_t index = number - key_arrays - (desc->value_size > 0);
    return (given_array){arrays->more_values[index], "more_values", index, true};
}

typedef struct {
    char text[48];
} array_name;

static array_name name_of(const given_array *given, bool is_output) {
    array_name name;
    if (given->is_listed) {
        snprintf(name.text, sizeof name.text, "%s[%zu].%s", given->field, given->index,
                 is_output ? "output" : "input");
    } else {
        snprintf(name.text, sizeof name.text, "%s%s", given->field, is_output ? "_out" : "");
    }
    return name;
}

/* ---- What a rank can check alone ---- */

duosort_status duo_mpi_check_count(const char *name, uint64_t count, size_t element_size) {
    /* Two copies with origins and a route's indices, and as much again to spare. */
    const size_t limit = PTRDIFF_MAX / 4 / (element_size + INDEX_COLUMNS * sizeof(uint64_t));
    if (count > limit) {
        return FAIL(DUOSORT_ERROR_TOO_LARGE, "%s is %" PRIu64 "; the address space allows %zu",
                    name, count, limit);
    }
    return DUOSORT_OK;
}

static duosort_status check_length(const duosort_desc *desc, const char *name, uint64_t count,
                                   const row_shape *row) {
    if (desc->max_count != 0 && count > desc->max_count) {
        return FAIL(DUOSORT_ERROR_TOO_LARGE, "%s is %" PRIu64 ", past the plan's max_count of %zu",
                    name, count, desc->max_count);
    }
    return duo_mpi_check_count(name, count, row->size);
}

static duosort_status check_later_keys(const duosort_desc *desc, const duosort_column *later_keys) {
    const size_t count = count_key_arrays(desc) - 1;
    if ((count > 0) != (later_keys != NULL)) {
        return FAIL(DUOSORT_ERROR_INVALID,
                    "later_keys is %s, but the plan has %zu later keys in arrays of their own",
                    later_keys ? "given" : "NULL", count);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t size = key_field_of(desc, 1 + i).stride;
        if (later_keys[i].element_size != 0 && later_keys[i].element_size != size) {
            return FAIL(DUOSORT_ERROR_INVALID,
                        "later_keys[%zu].element_size is %zu, but the key has %zu bytes", i,
                        later_keys[i].element_size, size);
        }
    }
    return DUOSORT_OK;
}

static duosort_status check_values(const duosort_desc *desc, const duosort_mpi_arrays *arrays) {
    if (desc->value_size == 0 && (arrays->values || arrays->values_out)) {
        return FAIL(DUOSORT_ERROR_INVALID, "values are given, but the plan's value_size is 0");
    }
    if (arrays->more_value_count > MAX_MORE_VALUES) {
        return FAIL(DUOSORT_ERROR_TOO_LARGE, "more_value_count is %zu; the limit is %d",
                    arrays->more_value_count, MAX_MORE_VALUES);
    }
    if ((arrays->more_value_count > 0) != (arrays->more_values != NULL)) {
        return FAIL(DUOSORT_ERROR_INVALID, "more_values is %s, but more_value_count is %zu",
                    arrays->more_values ? "given" : "NULL", arrays->more_value_count);
    }
    return DUOSORT_OK;
}

static duosort_status measure_row(const duosort_desc *desc, const duosort_mpi_arrays *arrays,
                                  row_shape *row) {
    const size_t key_arrays = count_key_arrays(desc);
    *row =
        (row_shape){key_arrays, key_arrays + (desc->value_size > 0) + arrays->more_value_count, 0};
    for (size_t number = 0; number < row->column_count; number++) {
        const given_array given = array_at(desc, arrays, number);
        const size_t size = given.array.element_size;
        if (size == 0 || size > PTRDIFF_MAX - row->size) {
            return FAIL(size == 0 ? DUOSORT_ERROR_INVALID : DUOSORT_ERROR_TOO_LARGE,
                        "%s[%zu].element_size is %zu", given.field, given.index, size);
        }
        row->size += size;
    }
    return DUOSORT_OK;
}

duosort_status duo_mpi_read_arrays(const duosort_mpi_plan *plan, const duosort_mpi_arrays *given,
                                   duosort_mpi_arrays *arrays, row_shape *row) {
    TRY(duo_mpi_read_struct("arrays", given, arrays, sizeof *arrays));
    if ((unsigned)arrays->share > DUOSORT_MPI_GIVEN) {
        return FAIL(DUOSORT_ERROR_INVALID, "share is %d, which is none of its constants",
                    (int)arrays->share);
    }
    if (arrays->share != DUOSORT_MPI_GIVEN && arrays->output_count == 0) {
        arrays->output_count = arrays->count;
    }
    TRY(check_later_keys(&plan->desc, arrays->later_keys));
    TRY(check_values(&plan->desc, arrays));
    TRY(measure_row(&plan->desc, arrays, row));
    TRY(check_length(&plan->desc, "count", arrays->count, row));
    return arrays->share == DUOSORT_MPI_GIVEN
               ? check_length(&plan->desc, "output_count", arrays->output_count, row)
               : DUOSORT_OK;
}

/* ---- The shares ---- */

static uint64_t share_of(const duosort_mpi_plan *plan, size_t rank, uint64_t total) {
    const rank_request *request = &plan->requests[rank];
    if (request->share == DUOSORT_MPI_EVEN) {
        return total / plan->ranks.size + (rank < total % plan->ranks.size);
    }
    return request->share == DUOSORT_MPI_GIVEN ? request->output_count : request->count;
}

static duosort_status set_targets(duosort_mpi_plan *plan, uint64_t total) {
    uint64_t asked = 0;
    plan->pattern.longest = 0;
    for (size_t rank = 0; rank < plan->ranks.size; rank++) {
        const uint64_t share = share_of(plan, rank, total);
        const size_t longer = larger((size_t)share, (size_t)plan->requests[rank].count);
        plan->pattern.longest = larger((size_t)plan->pattern.longest, longer);
        asked += share;
        plan->splitters[rank].target = asked;
    }
    if (asked != total) {
        return FAIL(DUOSORT_ERROR_INVALID,
                    "the ranks' shares (by share and output_count) add up to %" PRIu64
                    ", but their counts to %" PRIu64,
                    asked, total);
    }
    return DUOSORT_OK;
}

/* ---- The addresses ---- */

typedef struct {
    uintptr_t start;
    size_t size;
} extent;

static bool overlap(extent a, extent b) {
    return a.size > 0 && b.size > 0 &&
           (a.start <= b.start ? b.start - a.start < a.size : a.start - b.start < b.size);
}

static extent read_in(const sort_job *job, const moving_column *array) {
    return (extent){(uintptr_t)array->input, array->input ? job->count * array->size : 0};
}

static extent written_in(const sort_job *job, const moving_column *array) {
    return (extent){(uintptr_t)array->output, array->output ? job->output_count * array->size : 0};
}

static array_name name_of_column(const sort_job *job, const duosort_mpi_arrays *arrays,
                                 const row_shape *row, size_t number, bool is_output) {
    if (number == row->column_count) {
        return (array_name){"origins"};
    }
    const given_array given = array_at(&job->plan->desc, arrays, number);
    return name_of(&given, is_output && given.array.output);
}

/* Inputs may overlap each other. An output may only be its own input. */
static duosort_status check_overlaps(const sort_job *job, const duosort_mpi_arrays *arrays,
                                     const row_shape *row) {
    const moving_column *columns = job->plan->columns;
    for (size_t i = 0; i < job->exchanged_columns; i++) {
        const extent output = written_in(job, &columns[i]);
        for (size_t j = 0; j < job->exchanged_columns; j++) {
            const bool in_place = i == j && columns[i].output == columns[i].input;
            const bool hits_output = j < i && overlap(output, written_in(job, &columns[j]));
            if (hits_output || (!in_place && overlap(output, read_in(job, &columns[j])))) {
                return FAIL(DUOSORT_ERROR_INVALID, "%s overlaps %s",
                            name_of_column(job, arrays, row, i, true).text,
                            name_of_column(job, arrays, row, j, hits_output).text);
            }
        }
    }
    return DUOSORT_OK;
}

static duosort_status make_column(const sort_job *job, const given_array *given, bool is_kept,
                                  moving_column *made) {
    const duosort_column *array = &given->array;
    if (is_kept && array->output) {
        return FAIL(DUOSORT_ERROR_INVALID, "%s is given, but the plan has DUOSORT_KEEP_KEYS",
                    name_of(given, true).text);
    }
    const bool takes_output = !is_kept && !array->output;
    const size_t held = larger(job->count, takes_output ? job->output_count : 0);
    if (!array->input && held > 0) {
        return FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but is to hold %zu elements",
                    name_of(given, false).text, held);
    }
    *made = (moving_column){.size = array->element_size,
                            .input = array->input,
                            .output = takes_output ? array->input : array->output};
    return DUOSORT_OK;
}

static duosort_status make_columns(const duosort_mpi_arrays *arrays, const row_shape *row,
                                   const sort_job *job) {
    const duosort_desc *desc = &job->plan->desc;
    for (size_t number = 0; number < row->column_count; number++) {
        const given_array given = array_at(desc, arrays, number);
        const bool is_kept = number < row->key_arrays && desc->flags & DUOSORT_KEEP_KEYS;
        TRY(make_column(job, &given, is_kept, &job->plan->columns[number]));
    }
    job->plan->columns[row->column_count] = (moving_column){
        .size = sizeof(uint64_t),
        .output = (char *)arrays->origins,
        .first_index = job->first_origin + ((desc->flags & DUOSORT_ONE_BASED) != 0)};
    return check_overlaps(job, arrays, row);
}

duosort_status duo_mpi_make_job(duosort_mpi_plan *plan, const duosort_mpi_arrays *arrays,
                                const row_shape *row, sort_job *job) {
    *job = (sort_job){.plan = plan, .count = arrays->count, .key_arrays = row->key_arrays};
    bool has_origins = false;
    for (size_t rank = 0; rank < plan->ranks.size; rank++) {
        job->first_origin += rank < plan->ranks.rank ? plan->requests[rank].count : 0;
        job->total += plan->requests[rank].count;
        has_origins |= plan->requests[rank].wants_origins != 0;
    }
    job->column_count = job->exchanged_columns = row->column_count + has_origins;
    TRY(set_targets(plan, job->total));

    const splitter *end = &plan->splitters[plan->ranks.rank];
    const uint64_t share = end->target - (end > plan->splitters ? end[-1].target : 0);
    if (arrays->sorted_count) {
        *arrays->sorted_count = (size_t)share;
    }
    if (share > arrays->output_count) {
        return FAIL(DUOSORT_ERROR_INVALID,
                    "its share is %" PRIu64 " elements, but output_count gives room for %zu", share,
                    arrays->output_count);
    }
    TRY(check_length(&plan->desc, "its share", share, row));
    job->output_count = (size_t)share;
    return make_columns(arrays, row, job);
}

/* The sort: partition, exchange, and one local sort of what arrived. Ranks send in the order of
 * their input and are received in rank order, so ties keep the order of the joined inputs. */
#include "mpi/partition.h"
#include "mpi/request.h"
#include "mpi/route.h"
#include "mpi/selection.h"

#include <stdlib.h>

/* ---- Scratch: one copy to send and one to receive. The second first holds the bins. ---- */

/* Bins of elements that are narrower than a bin's number would pass two copies. They are found
 * twice instead. */
static bool keeps_bins(size_t row_size) { return row_size >= sizeof(uint16_t); }

/* The most that lay_out_elements takes. */
static size_t elements_size(size_t row_size, size_t columns, size_t count, size_t output_count) {
    arena memory = {0};
    take(&memory, 2 * columns + 1, CACHE_LINE);
    const size_t bins = keeps_bins(row_size) ? count * sizeof(uint16_t) : 0;
    return memory.used + count * row_size + larger(output_count * row_size, bins);
}

/* An input is overwritten only when all ranks have sorted, so that a failure leaves it intact. */
static bool receives_in_scratch(const sort_job *job, const moving_column *array) {
    return !array->output || array->output == array->input || job->output_count == 0;
}

static size_t lay_out_elements(sort_job *job, arena memory) {
    moving_column *const columns = job->plan->columns;
    size_t row_size = 0;
    for (moving_column *array = columns; array < columns + job->exchanged_columns; array++) {
        array->sent = take(&memory, job->count, array->size);
        row_size += array->size;
    }
    arena for_bins = memory;
    job->bins = keeps_bins(row_size) ? take(&for_bins, job->count, sizeof(uint16_t)) : NULL;
    for (moving_column *array = columns; array < columns + job->exchanged_columns; array++) {
        array->received = receives_in_scratch(job, array)
                              ? take(&memory, job->output_count, array->size)
                              : array->output;
    }
    return larger(memory.used, for_bins.used);
}

duosort_status duosort_mpi_scratch_size(const duosort_mpi_plan *plan,
                                        const duosort_mpi_arrays *arrays, int with_route,
                                        size_t *size) {
    if (!plan || !size) {
        return FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", plan ? "size" : "plan");
    }
    duosort_mpi_arrays asked;
    row_shape row;
    TRY(duo_mpi_read_arrays(plan, arrays, &asked, &row));
    const size_t most = asked.share == DUOSORT_MPI_SAME ? asked.count : asked.output_count;
    TRY(duo_mpi_check_count("output_count", most, row.size));
    const size_t columns = row.column_count + INDEX_COLUMNS;
    const size_t row_size = row.size + (asked.origins ? sizeof(uint64_t) : 0);
    *size = sizeof *plan + plan->tables.size + duo_mpi_column_tables_size(columns) +
            elements_size(row_size, columns, asked.count, most) +
            (with_route ? duo_mpi_route_size(plan->ranks.size, asked.count, most) : 0);
    return DUOSORT_OK;
}

/* ---- Local sorts ---- */

/* Sorts elements of the sent or the received copy in place. */
static duosort_status sort_locally(const sort_job *job, bool is_sent, size_t first, size_t count,
                                   uint64_t *permutation) {
    const duosort_mpi_plan *plan = job->plan;
    const size_t column_count = is_sent ? job->column_count : job->exchanged_columns;
    duosort_column *local = plan->local_columns;
    for (size_t i = 0; i < column_count; i++) {
        const moving_column *array = &plan->columns[i];
        char *start = (is_sent ? array->sent : array->received) + first * array->size;
        local[i] = (duosort_column){start, NULL, array->size};
    }
    const bool has_values = plan->desc.value_size > 0;
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = count;
    arrays.keys = local[0].input;
    arrays.later_keys = job->key_arrays > 1 ? local + 1 : NULL;
    arrays.values = has_values ? local[job->key_arrays].input : NULL;
    arrays.more_value_count = column_count - job->key_arrays - has_values;
    arrays.more_values = arrays.more_value_count > 0 ? local + job->key_arrays + has_values : NULL;
    arrays.permutation = permutation;
    return duosort_sort(plan->local, &arrays);
}

static duosort_status sort_candidates(const sort_job *job) {
    const splitter *const cuts = job->plan->splitters;
    size_t sorted_end = 0; /* splitters may share their candidates */
    for (const splitter *cut = cuts; cut < cuts + job->plan->ranks.size - 1; cut++) {
        if (!is_settled(cut) && cut->begin >= sorted_end && cut->end - cut->begin > 1) {
            TRY(sort_locally(job, true, cut->begin, cut->end - cut->begin, NULL));
            sorted_end = cut->end;
        }
    }
    return DUOSORT_OK;
}

/* ---- The steps ---- */

static uint64_t hash_sizes(const duosort_column *columns, size_t count) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        hash = (hash + columns[i].element_size) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return hash;
}

/* Two rounds, after which every rank has all ranks' requests. */
static duosort_status share_requests(duosort_mpi_plan *plan, const duosort_mpi_arrays *given,
                                     bool makes_route, duosort_mpi_arrays *arrays, row_shape *row) {
    call_terms call = {.function = CALL_SORT, .makes_route = makes_route};
    duosort_status status = duo_mpi_read_arrays(plan, given, arrays, row);
    if (status == DUOSORT_OK) {
        call.more_value_count = arrays->more_value_count;
        call.more_value_sizes = hash_sizes(arrays->more_values, arrays->more_value_count);
        status = duo_mpi_reserve_columns(plan, row->column_count + INDEX_COLUMNS);
    }
    TRY(duo_mpi_agree_on_call(plan, status, &call));

    const rank_request own = {arrays->count, arrays->share, arrays->output_count,
                              arrays->origins != NULL};
    MPI_Allgather(&own, sizeof own, MPI_BYTE, plan->requests, sizeof own, MPI_BYTE,
                  plan->ranks.comm);
    return DUOSORT_OK;
}

/* Local. `route` is NULL if none is wanted. */
static duosort_status prepare(duosort_mpi_plan *plan, const duosort_mpi_arrays *arrays,
                              const row_shape *row, sort_job *job, duosort_mpi_route **route) {
    TRY(duo_mpi_make_job(plan, arrays, row, job));
    if (plan->desc.flags & DUOSORT_KEEP_KEYS && job->exchanged_columns == job->key_arrays &&
        !route && job->total > 0) {
        return FAIL(DUOSORT_ERROR_INVALID,
                    "the plan has DUOSORT_KEEP_KEYS, and there is no other output to write");
    }
    TRY(duo_mpi_grow(&plan->elements, lay_out_elements(job, (arena){0})));
    lay_out_elements(job, (arena){plan->elements.memory, 0});
    if (route) {
        TRY(duo_mpi_start_route(job, route));
        plan->columns[job->column_count++] =
            (moving_column){.size = sizeof(uint64_t), .sent = (char *)(*route)->sources};
    }
    return DUOSORT_OK;
}

static duosort_status run(const sort_job *job, uint64_t *permutation) {
    duosort_mpi_plan *plan = job->plan;
    const communicator *ranks = &plan->ranks;
    bin_map map;
    TRY(duo_mpi_make_bins(job, &map));
    duo_mpi_partition(job, &map);
    TRY(agree(ranks, sort_candidates(job)));
    duo_mpi_find_cuts(job);
    duo_mpi_complete_pattern(ranks, &plan->exchange, &plan->pattern);
    duo_mpi_exchange(ranks, &plan->exchange, &plan->pattern, plan->columns, job->exchanged_columns,
                     plan->threads);
    TRY(agree(ranks, sort_locally(job, false, 0, job->output_count, permutation)));
    for (size_t i = 0; i < job->exchanged_columns; i++) {
        const moving_column *array = &plan->columns[i];
        if (array->output && array->output != array->received) {
            duo_mpi_copy(array->output, array->received, array->size, job->output_count,
                         plan->threads);
        }
    }
    return DUOSORT_OK;
}

duosort_status duosort_mpi_sort(duosort_mpi_plan *plan, const duosort_mpi_arrays *arrays,
                                duosort_mpi_route **route) {
    if (route) {
        *route = NULL;
    }
    if (!plan) {
        return FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    }
    duosort_mpi_arrays asked = DUOSORT_MPI_ARRAYS_INIT;
    row_shape row = {0};
    TRY(share_requests(plan, arrays, route != NULL, &asked, &row));

    sort_job job;
    duosort_mpi_route *made = NULL;
    duosort_status status =
        agree(&plan->ranks, prepare(plan, &asked, &row, &job, route ? &made : NULL));
    if (status == DUOSORT_OK) {
        status = run(&job, made ? made->permutation : NULL);
    }
    if (status != DUOSORT_OK) {
        free(made);
        return status;
    }
    if (route) {
        duo_mpi_finish_route(made);
        *route = made;
    }
    return DUOSORT_OK;
}

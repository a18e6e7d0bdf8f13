#include "mpi/route.h"

#include "mpi/request.h"

#include <stdlib.h>

/* One allocation holds the route, and after it its tables. */
static size_t lay_out_route(size_t ranks, arena memory, duosort_mpi_route *route) {
    take(&memory, 1, sizeof *route);
    duo_mpi_lay_out_pattern(ranks, &memory, &route->pattern);
    route->sources = take(&memory, route->count, sizeof(uint64_t));
    route->permutation = take(&memory, route->output_count, sizeof(uint64_t));
    return memory.used;
}

size_t duo_mpi_route_size(size_t ranks, size_t count, size_t output_count) {
    return lay_out_route(ranks, (arena){0},
                         &(duosort_mpi_route){.count = count, .output_count = output_count});
}

duosort_status duo_mpi_start_route(const sort_job *job, duosort_mpi_route **route) {
    const size_t ranks = job->plan->ranks.size;
    const size_t size = duo_mpi_route_size(ranks, job->count, job->output_count);
    *route = malloc(size);
    if (!*route) {
        return FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a route of %zu bytes", size);
    }
    **route = (duosort_mpi_route){
        .plan = job->plan, .count = job->count, .output_count = job->output_count};
    lay_out_route(ranks, (arena){(char *)*route, 0}, *route);
    return DUOSORT_OK;
}

void duo_mpi_finish_route(duosort_mpi_route *route) {
    duosort_mpi_plan *plan = route->plan;
    const size_t table_size = (plan->ranks.size + 1) * sizeof(uint64_t);
    memcpy(route->pattern.sent, plan->pattern.sent, table_size);
    memcpy(route->pattern.received, plan->pattern.received, table_size);
    route->pattern.is_dense = plan->pattern.is_dense;
    route->pattern.longest = plan->pattern.longest;
    route->number = ++plan->route_count;
    plan->users++;
}

void duosort_mpi_route_destroy(duosort_mpi_route *route) {
    if (route) {
        duosort_mpi_plan_destroy(route->plan);
        free(route);
    }
}

/* ---- Moves ---- */

static duosort_status check_array(const char *name, const void *array, size_t count, size_t size) {
    if (!array && count > 0) {
        return FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but is to hold %zu elements", name, count);
    }
    return duo_mpi_check_count("the number of elements of that element_size", count, size);
}

/* Local. It gives the column its two copies in the plan's scratch. */
static duosort_status prepare(duosort_mpi_plan *plan, size_t count, size_t output_count,
                              moving_column *array) {
    if (array->size == 0 || array->size > PTRDIFF_MAX) {
        return FAIL(array->size == 0 ? DUOSORT_ERROR_INVALID : DUOSORT_ERROR_TOO_LARGE,
                    "element_size is %zu", array->size);
    }
    TRY(check_array("input", array->input, count, array->size));
    TRY(check_array("output", array->output, output_count, array->size));
    TRY(duo_mpi_reserve_columns(plan, 1));
    TRY(duo_mpi_grow(&plan->elements, (count + output_count) * array->size));
    array->sent = plan->elements.memory;
    array->received = array->sent + count * array->size;
    return DUOSORT_OK;
}

duosort_status duosort_mpi_forward(duosort_mpi_route *route, size_t element_size, const void *input,
                                   void *output) {
    if (!route) {
        return FAIL(DUOSORT_ERROR_INVALID, "route is NULL");
    }
    duosort_mpi_plan *plan = route->plan;
    moving_column array = {.size = element_size, .input = input, .output = output};
    const call_terms call = {
        .function = CALL_FORWARD, .route = route->number, .element_size = element_size};
    TRY(duo_mpi_agree_on_call(plan, prepare(plan, route->count, route->output_count, &array),
                              &call));

    duo_mpi_gather(array.sent, input, element_size, route->sources, route->count, plan->threads);
    duo_mpi_exchange(&plan->ranks, &plan->exchange, &route->pattern, &array, 1, plan->threads);
    duo_mpi_gather(output, array.received, element_size, route->permutation, route->output_count,
                   plan->threads);
    return DUOSORT_OK;
}

duosort_status duosort_mpi_backward(duosort_mpi_route *route, size_t element_size,
                                    const void *input, void *output) {
    if (!route) {
        return FAIL(DUOSORT_ERROR_INVALID, "route is NULL");
    }
    duosort_mpi_plan *plan = route->plan;
    moving_column array = {.size = element_size, .input = input, .output = output};
    const call_terms call = {
        .function = CALL_BACKWARD, .route = route->number, .element_size = element_size};
    TRY(duo_mpi_agree_on_call(plan, prepare(plan, route->output_count, route->count, &array),
                              &call));

    pattern reversed = route->pattern;
    reversed.sent = route->pattern.received;
    reversed.received = route->pattern.sent;
    duo_mpi_scatter(array.sent, input, element_size, route->permutation, route->output_count,
                    plan->threads);
    duo_mpi_exchange(&plan->ranks, &plan->exchange, &reversed, &array, 1, plan->threads);
    duo_mpi_scatter(output, array.received, element_size, route->sources, route->count,
                    plan->threads);
    return DUOSORT_OK;
}

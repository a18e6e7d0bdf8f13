#include "mpi/plan.h"

#include "mpi/bins.h"
#include "mpi/node.h"
#include "mpi/selection.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The flags that change results. The others only prepare a local plan. */
enum { RESULT_FLAGS = DUOSORT_KEEP_KEYS | DUOSORT_ONE_BASED };

/* ---- Tables ---- */

static size_t lay_out_tables(duosort_mpi_plan *plan, arena memory) {
    const size_t ranks = plan->ranks.size;
    const size_t histogram_length = 2 * ranks << plan->digit_bits; /* more than max_bins */
    duo_mpi_lay_out_words(&plan->desc, &memory, &plan->words);
    plan->requests = take(&memory, ranks, sizeof(rank_request));
    plan->splitters = take(&memory, ranks, sizeof(splitter));
    plan->sample_splitters = take(&memory, 2 * ranks, sizeof(splitter));
    plan->thresholds = take(&memory, 2 * plan->max_bins, sizeof(uint64_t));
    plan->own_histogram = take(&memory, histogram_length, sizeof(uint64_t));
    plan->histogram = take(&memory, histogram_length, sizeof(uint64_t));
    plan->span_tables = take(&memory, plan->threads * span_table_length(plan), sizeof(uint64_t));
    duo_mpi_lay_out_pattern(ranks, &memory, &plan->pattern);
    duo_mpi_lay_out_peers(ranks, &memory, &plan->exchange);
    return memory.used;
}

static size_t lay_out_columns(duosort_mpi_plan *plan, size_t column_count, arena memory) {
    plan->columns = take(&memory, column_count, sizeof(moving_column));
    plan->local_columns = take(&memory, column_count, sizeof(duosort_column));
    duo_mpi_lay_out_blocks(column_count, &memory, &plan->exchange);
    return memory.used;
}

size_t duo_mpi_column_tables_size(size_t column_count) {
    duosort_mpi_plan unused;
    return lay_out_columns(&unused, column_count, (arena){0});
}

duosort_status duo_mpi_reserve_columns(duosort_mpi_plan *plan, size_t column_count) {
    TRY(duo_mpi_grow(&plan->column_tables, duo_mpi_column_tables_size(column_count)));
    lay_out_columns(plan, column_count, (arena){plan->column_tables.memory, 0});
    return DUOSORT_OK;
}

/* ---- Agreements ---- */

duosort_status duo_mpi_agree_on_call(const duosort_mpi_plan *plan, duosort_status status,
                                     const call_terms *call) {
    const term terms[] = {
        {"the function called", call->function, true},
        {"the route", call->route, true},
        {"element_size", call->element_size, false},
        {"whether a route is asked for", call->makes_route, true},
        {"more_value_count", call->more_value_count, false},
        {"an element_size in more_values", call->more_value_sizes, true},
    };
    return duo_mpi_agree_on(&plan->ranks, status, terms, sizeof terms / sizeof *terms);
}

typedef struct {
    term terms[MAX_TERMS];
    char names[MAX_TERMS][64];
    size_t count;
} desc_terms;

static void add_term(desc_terms *list, size_t key, const char *field, uint64_t value) {
    char *name = list->names[list->count];
    if (key == 0) {
        snprintf(name, sizeof *list->names, "desc.%s", field);
    } else {
        snprintf(name, sizeof *list->names, "desc.later_keys[%zu].%s", key - 1, field);
    }
    list->terms[list->count++] = (term){name, value, false};
}

static void add_key_terms(desc_terms *list, const duosort_desc *desc, size_t number) {
    const bool exists = number <= desc->later_key_count;
    const key_field key = exists ? key_field_of(desc, number) : (key_field){0};
    duosort_key_type type = desc->key_type;
    if (exists && number > 0) {
        type = desc->later_keys[number - 1].key_type;
    }
    add_term(list, number, "key_type", type ? type : DUOSORT_U32);
    add_term(list, number, "order", key.descending);
    add_term(list, number, "key_size", key.type.size);
    add_term(list, number, "key_offset", key.offset);
}

/* Defaults are filled in, so that ranks may spell one description differently. */
static duosort_status agree_on_desc(const communicator *ranks, duosort_status status,
                                    const duosort_desc *desc) {
    desc_terms list = {.count = 0};
    add_term(&list, 0, "later_key_count", desc->later_key_count);
    for (size_t number = 0; number < MAX_KEY_ARRAYS; number++) {
        add_key_terms(&list, desc, number);
    }
    add_term(&list, 0, "value_size", desc->value_size);
    add_term(&list, 0, "record_size", desc->record_size);
    add_term(&list, 0, "float_order", desc->float_order);
    add_term(&list, 0, "begin_bit", desc->begin_bit);
    add_term(&list, 0, "end_bit", key_field_of(desc, 0).end_bit);
    add_term(&list, 0, "flags", desc->flags & RESULT_FLAGS);
    return duo_mpi_agree_on(ranks, status, list.terms, list.count);
}

/* ---- Creation ---- */

/* It also checks the description. Local sorts work in place on copies, so they always move the
 * keys, and a route's indices have 8 bytes. */
static duosort_status make_local_plan(duosort_context *context, const duosort_desc *desc,
                                      duosort_mpi_plan *plan) {
    duosort_desc local;
    TRY(duo_mpi_read_struct("desc", desc, &local, sizeof local));
    if (local.layout == DUOSORT_LAYOUT_SLAB) {
        return FAIL(DUOSORT_ERROR_UNSUPPORTED,
                    "desc.layout is DUOSORT_LAYOUT_SLAB, but a sort across ranks is linear");
    }
    plan->desc = local;
    local.flags &= ~(uint64_t)RESULT_FLAGS;
    if (local.index_size == 0 || local.index_size == sizeof(uint32_t)) {
        local.index_size = sizeof(uint64_t);
    }
    TRY(duosort_plan_create(context, &local, &plan->local));
    for (size_t i = 0; i < local.later_key_count; i++) {
        plan->later_keys[i] = local.later_keys[i];
    }
    plan->desc.later_keys = local.later_keys ? plan->later_keys : NULL;
    return DUOSORT_OK;
}

static duosort_status make_sample_plan(duosort_plan **plan) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    config.threads = 1;
    duosort_context *context;
    TRY(duosort_context_create(&config, &context));
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = DUOSORT_U64;
    const duosort_status status = duosort_plan_create(context, &desc, plan);
    duosort_context_destroy(context);
    return status;
}

static duosort_status fill_plan(duosort_context *context, const duosort_desc *desc,
                                duosort_mpi_plan *plan) {
    TRY(make_local_plan(context, desc, plan));
    TRY(make_sample_plan(&plan->sample_plan));
    plan->threads = smaller(duosort_context_threads(context), MAX_THREADS);
    plan->max_bins = duo_mpi_max_bins(plan->ranks.size);
    plan->digit_bits = duo_mpi_digit_bits(plan->ranks.size);
    plan->exchange.max_block = INT_MAX;
    TRY(duo_mpi_grow(&plan->tables, lay_out_tables(plan, (arena){0})));
    lay_out_tables(plan, (arena){plan->tables.memory, 0});
    return DUOSORT_OK;
}

/* Local. After a failure, what there is of the plan must still be freed. */
static duosort_status make_plan(duosort_context *context, node_share share,
                                const duosort_desc *desc, const communicator *ranks,
                                duosort_mpi_plan **plan) {
    *plan = calloc(1, sizeof **plan);
    if (!*plan) {
        return FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a plan");
    }
    (*plan)->ranks = *ranks;
    (*plan)->users = 1;
    if (context) {
        return fill_plan(context, desc, *plan);
    }
    TRY(duo_mpi_make_context(share, &context));
    const duosort_status status = fill_plan(context, desc, *plan);
    duosort_context_destroy(context);
    return status;
}

static void free_plan(duosort_mpi_plan *plan) {
    if (plan) {
        duosort_plan_destroy(plan->local);
        duosort_plan_destroy(plan->sample_plan);
        free(plan->tables.memory);
        free(plan->column_tables.memory);
        free(plan->elements.memory);
        free(plan);
    }
}

static bool mpi_is_running(void) {
    int initialized;
    int finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

static duosort_status duplicate(MPI_Comm comm, communicator *ranks) {
    if (!mpi_is_running()) {
        return FAIL(DUOSORT_ERROR_INVALID, "MPI is not initialized, or is already finalized");
    }
    int is_inter;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_inter) != MPI_SUCCESS || is_inter) {
        return FAIL(DUOSORT_ERROR_INVALID, "comm is %s",
                    comm == MPI_COMM_NULL ? "MPI_COMM_NULL" : "not an intracommunicator");
    }
    if (MPI_Comm_dup(comm, &ranks->comm) != MPI_SUCCESS) {
        return FAIL(DUOSORT_ERROR_NO_MEMORY, "MPI_Comm_dup failed");
    }
    /* After an error in MPI, the ranks could not agree on it. */
    MPI_Comm_set_errhandler(ranks->comm, MPI_ERRORS_ARE_FATAL);
    int rank;
    int size;
    MPI_Comm_rank(ranks->comm, &rank);
    MPI_Comm_size(ranks->comm, &size);
    ranks->rank = (size_t)rank;
    ranks->size = (size_t)size;
    return DUOSORT_OK;
}

duosort_status duosort_mpi_plan_create(duosort_context *context, const duosort_desc *desc,
                                       MPI_Comm comm, duosort_mpi_plan **plan) {
    if (plan) {
        *plan = NULL;
    }
    communicator ranks;
    TRY(duplicate(comm, &ranks));
    /* Ranks that have a context take part too, as others may have none. */
    const node_share share = duo_mpi_share_node(ranks.comm);

    duosort_mpi_plan *made = NULL;
    const duosort_status own = plan ? make_plan(context, share, desc, &ranks, &made)
                                    : FAIL(DUOSORT_ERROR_INVALID, "plan is NULL");
    const duosort_desc defaults = DUOSORT_DESC_INIT;
    const duosort_status status =
        agree_on_desc(&ranks, own, own == DUOSORT_OK ? &made->desc : &defaults);
    if (status == DUOSORT_OK && plan) {
        *plan = made;
    } else {
        free_plan(made);
        MPI_Comm_free(&ranks.comm);
    }
    return status;
}

duosort_status duosort_mpi_plan_create_f(duosort_context *context, const duosort_desc *desc,
                                         MPI_Fint comm, duosort_mpi_plan **plan) {
    return duosort_mpi_plan_create(context, desc,
                                   mpi_is_running() ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, plan);
}

void duosort_mpi_plan_destroy(duosort_mpi_plan *plan) {
    if (!plan || --plan->users > 0) {
        return;
    }
    /* A C++ destructor may well run after MPI_Finalize. */
    if (mpi_is_running()) {
        MPI_Comm_free(&plan->ranks.comm);
    }
    free_plan(plan);
}

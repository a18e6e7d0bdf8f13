/* A plan, and the state of one sort. */
#ifndef DUOSORT_MPI_PLAN_H
#define DUOSORT_MPI_PLAN_H

#include "mpi/agreement.h"
#include "mpi/columns.h"
#include "mpi/exchange.h"
#include "mpi/key_words.h"

enum { MAX_KEY_ARRAYS = 1 + DUOSORT_MAX_LATER_KEYS };

/* What a rank tells all others at the start of a sort. */
typedef struct {
    uint64_t count;
    uint64_t share;
    uint64_t output_count;
    uint64_t wants_origins;
} rank_request;

/* The search for where one rank's output ends. Its *candidates* are the elements, on all ranks,
 * that may still fall on either side. */
typedef struct {
    uint64_t target; /* how many elements go before the cut */
    uint64_t before; /* how many go before the candidates */
    uint64_t candidates;
    size_t begin; /* this rank's candidates among its sorted elements */
    size_t end;
    uint64_t low; /* the range of the candidates' current word */
    uint64_t high;
} splitter;

static inline bool is_settled(const splitter *cut) { return cut->before == cut->target; }

struct duosort_mpi_plan {
    communicator ranks;
    size_t users;         /* the caller, and each route */
    uint64_t route_count; /* so far, which numbers them */
    duosort_desc desc;    /* as it was given, but with the later keys below */
    duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS];
    duosort_plan *local;
    duosort_plan *sample_plan; /* for words, on one thread of the CPU */
    size_t threads;
    key_words words;
    size_t max_bins;
    unsigned digit_bits;

    /* These depend only on the description, the ranks and the threads. */
    scratch tables;
    rank_request *requests;
    splitter *splitters;        /* one after each rank; the last has only its target */
    splitter *sample_splitters; /* twice as many */
    uint64_t *thresholds;
    uint64_t *own_histogram;
    uint64_t *histogram;
    uint64_t *span_tables; /* one for each thread */
    pattern pattern;
    exchange_tables exchange;

    scratch column_tables; /* grows with the number of columns */
    moving_column *columns;
    duosort_column *local_columns;

    scratch elements; /* grows with the data */
};

static inline size_t span_table_length(const duosort_mpi_plan *plan) { return 2 * plan->max_bins; }

/* The bytes of the tables for so many columns. */
size_t duo_mpi_column_tables_size(size_t column_count);

duosort_status duo_mpi_reserve_columns(duosort_mpi_plan *plan, size_t column_count);

/* The first round of every call on a plan or a route, so that it also finds ranks that are in
 * different calls. What does not apply is 0. */
typedef struct {
    enum { CALL_SORT, CALL_FORWARD, CALL_BACKWARD } function;
    uint64_t route;
    size_t element_size;
    bool makes_route;
    size_t more_value_count;
    uint64_t more_value_sizes; /* a hash */
} call_terms;

duosort_status duo_mpi_agree_on_call(const duosort_mpi_plan *plan, duosort_status status,
                                     const call_terms *call);

/* A sort whose arguments have been checked. Its columns are the plan's: the keys, the values, the
 * origins if any rank wants them, and last a route's sources, which are not exchanged. */
typedef struct {
    duosort_mpi_plan *plan;
    size_t count;
    size_t output_count;
    uint64_t total; /* of all ranks */
    uint64_t first_origin;
    size_t key_arrays;
    size_t exchanged_columns;
    size_t column_count;
    uint16_t *bins; /* room for each input element's bin, or NULL */
} sort_job;

#endif

/* Sends each rank its elements. */
#ifndef DUOSORT_MPI_EXCHANGE_H
#define DUOSORT_MPI_EXCHANGE_H

#include "mpi/agreement.h"
#include "mpi/columns.h"

/* Who sends what to whom. Each table has an offset for each rank, and one for the end. */
typedef struct {
    uint64_t *sent;
    uint64_t *received;
    bool is_dense;    /* on all ranks alike */
    uint64_t longest; /* of all ranks' inputs and outputs */
} pattern;

typedef struct {
    size_t max_block; /* the most bytes that one count or displacement stands for */

    /* For each rank what is sent to it, and then for each what is received from it. */
    int *counts;
    int *displacements;
    MPI_Datatype *types;
    MPI_Request *requests;
    uint64_t *lengths;

    /* The blocks of one datatype. */
    int *block_counts;
    MPI_Aint *block_offsets;
    MPI_Datatype *block_types;
} exchange_tables;

void duo_mpi_lay_out_pattern(size_t ranks, arena *memory, pattern *made);
void duo_mpi_lay_out_peers(size_t ranks, arena *memory, exchange_tables *tables);
void duo_mpi_lay_out_blocks(size_t column_count, arena *memory, exchange_tables *tables);

/* Finds `received` and `is_dense` from all ranks' `sent`. */
void duo_mpi_complete_pattern(const communicator *ranks, const exchange_tables *tables,
                              pattern *partial);

/* From each column's `sent` to its `received`. The first column has both. */
void duo_mpi_exchange(const communicator *ranks, const exchange_tables *tables, const pattern *way,
                      const moving_column *columns, size_t column_count, size_t threads);

#endif

/* A rank's share of the cores and GPUs of its node. */
#ifndef DUOSORT_MPI_NODE_H
#define DUOSORT_MPI_NODE_H

#include "mpi/base.h"

typedef struct {
    size_t rank; /* among the communicator's ranks on this node */
    size_t size;
    double fraction; /* of the CPUs that this rank may run on */
} node_share;

/* Collective. A CPU that several ranks may run on counts for each in equal parts. */
node_share duo_mpi_share_node(MPI_Comm comm);

/* Writes this rank's GPUs as duosort_config.device takes them; nothing if there are none. */
void duo_mpi_list_gpus(node_share share, const size_t *gpus, size_t gpu_count, char *list,
                       size_t room);

/* Environment variables that set the threads or the device take precedence over the share. */
duosort_status duo_mpi_make_context(node_share share, duosort_context **context);

#endif

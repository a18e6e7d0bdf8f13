/* Other libraries' sorts of 32-bit integers across MPI_COMM_WORLD. PETSc sorts nothing else. */
#ifndef DUOSORT_MPI_PEERS_H
#define DUOSORT_MPI_PEERS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    void (*sort)(int32_t *keys, size_t count); /* in place, with one count on all ranks */
} peer;

enum { MAX_PEERS = 2 };

/* Returns how many this build has. */
size_t start_peers(peer peers[MAX_PEERS]);

void stop_peers(void);

#endif

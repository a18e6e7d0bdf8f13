#include "mpi/bench/peers.h"

#include <mpi.h>
#include <stdlib.h>

#ifdef HAVE_PETSC
#include <petscis.h>

_Static_assert(sizeof(PetscInt) == sizeof(int32_t), "the benchmark needs PETSc's 32-bit build");

static void sort_with_petsc(int32_t *keys, size_t count) {
    PetscLayout layout;
    MPI_Comm comm;
    PetscCommDuplicate(MPI_COMM_WORLD, &comm, NULL);
    PetscLayoutCreateFromSizes(comm, (PetscInt)count, PETSC_DECIDE, 1, &layout);
    PetscParallelSortInt(layout, layout, keys, keys);
    PetscLayoutDestroy(&layout);
    PetscCommDestroy(&comm);
}
#endif

#ifdef HAVE_LIBSC
#include <sc_sort.h>

static int compare_keys(const void *first, const void *second) {
    const int32_t a = *(const int32_t *)first;
    const int32_t b = *(const int32_t *)second;
    return (a > b) - (a < b);
}

static void sort_with_libsc(int32_t *keys, size_t count) {
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    size_t *counts = SC_ALLOC(size_t, (size_t)ranks);
    for (int rank = 0; rank < ranks; rank++) {
        counts[rank] = count;
    }
    sc_psort(MPI_COMM_WORLD, keys, counts, sizeof *keys, compare_keys);
    SC_FREE(counts);
}
#endif

size_t start_peers(peer peers[MAX_PEERS]) {
    peer *next = peers;
#ifdef HAVE_PETSC
    PetscInitializeNoArguments();
    *next++ = (peer){"PetscParallelSortInt", sort_with_petsc};
#endif
#ifdef HAVE_LIBSC
    *next++ = (peer){"sc_psort", sort_with_libsc};
#endif
    return (size_t)(next - peers);
}

void stop_peers(void) {
#ifdef HAVE_PETSC
    PetscFinalize();
#endif
}

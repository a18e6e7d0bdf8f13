/* Balances particles over the ranks by Morton key, computes something where they land, and sends
 * the results back to the ranks that own the particles.
 *
 *     mpicc balance.c $(pkg-config --cflags --libs duosort-mpi) -o balance && mpiexec -n 4 balance
 */
#include <duosort_mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { AXIS_BITS = 21 };

typedef struct {
    double position[3]; /* in the unit cube */
} particle;

/* A failure is the same on all ranks, so they can all leave in good order. */
static void check(duosort_status status) {
    if (status != DUOSORT_OK) {
        fprintf(stderr, "%s\n", duosort_last_error());
        MPI_Finalize();
        exit(EXIT_FAILURE);
    }
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        abort();
    }
    return memory;
}

static uint64_t morton_key(const particle *p) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        const uint64_t cell = (uint64_t)(p->position[axis] * (1 << AXIS_BITS));
        for (int bit = 0; bit < AXIS_BITS; bit++) {
            key |= (cell >> bit & 1) << (3 * bit + axis);
        }
    }
    return key;
}

/* They crowd towards one corner. */
static particle random_particle(uint64_t *state) {
    particle made;
    for (int axis = 0; axis < 3; axis++) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        const double uniform = (double)(*state >> 40) / (1 << 24);
        made.position[axis] = uniform * uniform;
    }
    return made;
}

/* Stands for work that needs a particle's neighbours, which are now on the same rank. */
static double energy_of(const particle *p, double mass) { return mass * p->position[2]; }

int main(int argc, char **argv) {
    int provided;
    int rank;
    int ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* The higher ranks start with more. */
    const size_t count = 10000 * (size_t)(rank + 1);
    particle *particles = allocate(count, sizeof *particles);
    uint64_t *keys = allocate(count, sizeof *keys);
    double *masses = allocate(count, sizeof *masses);
    uint64_t state = (uint64_t)rank;
    for (size_t i = 0; i < count; i++) {
        particles[i] = random_particle(&state);
        keys[i] = morton_key(&particles[i]);
        masses[i] = 1 + (double)(i % 7);
    }

    uint64_t total = count;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    const size_t room = (size_t)total / (size_t)ranks + 1;
    particle *balanced = allocate(room, sizeof *balanced);
    double *work = allocate(room, sizeof *work);

    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = DUOSORT_U64;
    desc.value_size = sizeof(particle);
    desc.flags = DUOSORT_KEEP_KEYS; /* the sorted keys are not needed */
    duosort_mpi_plan *plan;
    check(duosort_mpi_plan_create(NULL, &desc, MPI_COMM_WORLD, &plan));

    size_t share = 0;
    duosort_mpi_arrays arrays = DUOSORT_MPI_ARRAYS_INIT;
    arrays.count = count;
    arrays.keys = keys;
    arrays.values = particles;
    arrays.values_out = balanced;
    arrays.share = DUOSORT_MPI_EVEN;
    arrays.output_count = room;
    arrays.sorted_count = &share;
    duosort_mpi_route *route;
    check(duosort_mpi_sort(plan, &arrays, &route));

    /* The masses follow the particles, and the results take the same way back. */
    check(duosort_mpi_forward(route, sizeof *masses, masses, work));
    for (size_t i = 0; i < share; i++) {
        work[i] = energy_of(&balanced[i], work[i]);
    }
    double *energies = allocate(count, sizeof *energies);
    check(duosort_mpi_backward(route, sizeof *work, work, energies));

    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        wrong += energies[i] != energy_of(&particles[i], masses[i]);
    }
    printf("rank %d owns %zu particles, worked on %zu, and got %zu wrong results\n", rank, count,
           share, wrong);

    duosort_mpi_route_destroy(route);
    duosort_mpi_plan_destroy(plan);
    free(energies);
    free(work);
    free(balanced);
    free(masses);
    free(keys);
    free(particles);
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

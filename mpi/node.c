#include "mpi/node.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_GPUS = 64 }; /* libduosort looks at no more devices */

node_share duo_mpi_share_node(MPI_Comm comm) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        memset(&allowed, 0xff, sizeof allowed);
    }
    int users[CPU_SETSIZE];
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        users[cpu] = CPU_ISSET(cpu, &allowed) != 0;
    }

    MPI_Comm node;
    int rank;
    int size;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);

    double cpus = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        cpus += CPU_ISSET(cpu, &allowed) ? 1.0 / users[cpu] : 0;
    }
    return (node_share){(size_t)rank, (size_t)size, cpus / CPU_COUNT(&allowed)};
}

/* The GPUs go round the ranks, or the ranks round the GPUs if those are fewer. */
void duo_mpi_list_gpus(node_share share, const size_t *gpus, size_t gpu_count, char *list,
                       size_t room) {
    list[0] = '\0';
    for (size_t i = share.rank % larger(gpu_count, 1); i < gpu_count; i += share.size) {
        const size_t used = strlen(list);
        snprintf(list + used, room - used, "%s%zu", used > 0 ? "," : "", gpus[i]);
    }
}

static const char *variable(const char *name) {
    const char *text = getenv(name);
    return text ? text : "";
}

static size_t find_gpus(size_t gpus[MAX_GPUS]) {
    size_t count = 0;
    duosort_device_info device = DUOSORT_DEVICE_INFO_INIT;
    for (size_t i = 0; i < MAX_GPUS && duosort_device_describe(i, &device) == DUOSORT_OK; i++) {
        if (device.is_gpu) {
            gpus[count++] = i;
        }
    }
    return count;
}

/* A share of what a context would take alone, so that a container's quota is shared too. */
static duosort_status share_threads(node_share share, unsigned *threads) {
    const double rounding = 1e-6; /* six thirds of a CPU must not add up to less than two */
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    duosort_context *alone;
    TRY(duosort_context_create(&config, &alone));
    const double exact = duosort_context_threads(alone) * share.fraction;
    duosort_context_destroy(alone);
    *threads = exact < 1 ? 1 : (unsigned)(exact + rounding);
    return DUOSORT_OK;
}

duosort_status duo_mpi_make_context(node_share share, duosort_context **context) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    if (!*variable("DUOSORT_THREADS") && !*variable("OMP_NUM_THREADS")) {
        TRY(share_threads(share, &config.threads));
    }
    char list[MAX_GPUS * sizeof "63,"];
    if (!*variable("DUOSORT_DEVICE") && strcmp(variable("DUOSORT_BACKEND"), "cpu") != 0) {
        size_t gpus[MAX_GPUS];
        const size_t gpu_count = find_gpus(gpus);
        duo_mpi_list_gpus(share, gpus, gpu_count, list, sizeof list);
        config.device = list;
    }
    return duosort_context_create(&config, context);
}

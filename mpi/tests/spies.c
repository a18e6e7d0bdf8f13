#include "mpi/tests/spies.h"

#include <stdlib.h>

observations seen;

/* Only of the calling thread. */
static _Thread_local bool is_watching;
static bool is_in_libduosort;

void start_watching(void) {
    seen = (observations){0};
    is_watching = true;
}

void stop_watching(void) { is_watching = false; }

/* ---- Memory and local sorts ---- */

static _Thread_local struct {
    void *memory;
    size_t size;
} blocks[32];

size_t own_bytes_held(void) {
    size_t bytes = 0;
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        bytes += blocks[i].memory ? blocks[i].size : 0;
    }
    return bytes;
}

static bool allocation_fails(void) {
    return is_watching && ++seen.allocations == seen.failing_allocation;
}

static void *note_block(void *memory, size_t size) {
    if (is_watching && !is_in_libduosort) {
        size_t i = 0;
        while (blocks[i].memory) {
            i++;
            EXPECT(i < LENGTH(blocks));
        }
        blocks[i].memory = memory;
        blocks[i].size = size;
        seen.own_allocations++;
    }
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(free) __real_free, __wrap_free;
__typeof__(duosort_context_create) __real_duosort_context_create, __wrap_duosort_context_create;
__typeof__(duosort_plan_create) __real_duosort_plan_create, __wrap_duosort_plan_create;
__typeof__(duosort_sort) __real_duosort_sort, __wrap_duosort_sort;

void *__wrap_malloc(size_t size) {
    return allocation_fails() ? NULL : note_block(__real_malloc(size), size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return allocation_fails() ? NULL : note_block(__real_calloc(count, size), count * size);
}

void __wrap_free(void *memory) {
    for (size_t i = 0; i < LENGTH(blocks); i++) {
        blocks[i].memory = blocks[i].memory == memory ? NULL : blocks[i].memory;
    }
    __real_free(memory);
}

duosort_status __wrap_duosort_context_create(const duosort_config *config,
                                             duosort_context **context) {
    is_in_libduosort = true;
    const duosort_status status = __real_duosort_context_create(config, context);
    is_in_libduosort = false;
    return status;
}

duosort_status __wrap_duosort_plan_create(duosort_context *context, const duosort_desc *desc,
                                          duosort_plan **plan) {
    is_in_libduosort = true;
    const duosort_status status = __real_duosort_plan_create(context, desc, plan);
    is_in_libduosort = false;
    return status;
}

duosort_status __wrap_duosort_sort(duosort_plan *plan, const duosort_arrays *arrays) {
    if (is_watching && ++seen.sorts == seen.failing_sort) {
        duosort_set_last_error("the device is lost");
        return DUOSORT_ERROR_OPENCL;
    }
    is_in_libduosort = true;
    const duosort_status status = __real_duosort_sort(plan, arrays);
    is_in_libduosort = false;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* ---- MPI ---- */

static size_t bytes_of(int count, MPI_Datatype type) {
    MPI_Count size;
    MPI_Type_size_x(type, &size);
    return (size_t)count * (size_t)size;
}

static void note_round(MPI_Comm comm, size_t result_bytes) {
    if (is_watching) {
        EXPECT(comm != MPI_COMM_WORLD);
        seen.rounds++;
        seen.control_bytes += result_bytes;
    }
}

static void note_count(int count) {
    seen.largest_count = (size_t)count > seen.largest_count ? (size_t)count : seen.largest_count;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own */
int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    note_round(comm, bytes_of(count, type));
    return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Exscan(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
    note_round(comm, bytes_of(count, type));
    return PMPI_Exscan(in, out, count, type, op, comm);
}

int MPI_Allgather(const void *in, int in_count, MPI_Datatype in_type, void *out, int count,
                  MPI_Datatype type, MPI_Comm comm) {
    note_round(comm, rank_count * bytes_of(count, type));
    return PMPI_Allgather(in, in_count, in_type, out, count, type, comm);
}

int MPI_Alltoall(const void *in, int in_count, MPI_Datatype in_type, void *out, int count,
                 MPI_Datatype type, MPI_Comm comm) {
    note_round(comm, rank_count * bytes_of(count, type));
    return PMPI_Alltoall(in, in_count, in_type, out, count, type, comm);
}

static void note_dense_exchange(MPI_Comm comm, const int *counts, const int *places,
                                const MPI_Datatype *types, size_t type_step) {
    note_round(comm, 0);
    seen.dense_exchanges += is_watching;
    for (size_t peer = 0; is_watching && peer < rank_count; peer++) {
        seen.element_bytes += bytes_of(counts[peer], types[peer * type_step]);
        note_count(counts[peer]);
        note_count(places[peer]);
    }
}

int MPI_Alltoallv(const void *in, const int in_counts[], const int in_places[],
                  MPI_Datatype in_type, void *out, const int counts[], const int places[],
                  MPI_Datatype type, MPI_Comm comm) {
    note_dense_exchange(comm, in_counts, in_places, &in_type, 0);
    return PMPI_Alltoallv(in, in_counts, in_places, in_type, out, counts, places, type, comm);
}

int MPI_Alltoallw(const void *in, const int in_counts[], const int in_places[],
                  const MPI_Datatype in_types[], void *out, const int counts[], const int places[],
                  const MPI_Datatype types[], MPI_Comm comm) {
    note_dense_exchange(comm, in_counts, in_places, in_types, 1);
    return PMPI_Alltoallw(in, in_counts, in_places, in_types, out, counts, places, types, comm);
}

int MPI_Isend(const void *in, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
              MPI_Request *request) {
    if (is_watching) {
        EXPECT(comm != MPI_COMM_WORLD && tag < 32768);
        const size_t distance = (size_t)abs(peer - (int)own_rank);
        seen.messages++;
        seen.farthest_peer = distance > seen.farthest_peer ? distance : seen.farthest_peer;
        seen.element_bytes += type == MPI_UINT64_T ? 0 : bytes_of(count, type); /* or a length */
        note_count(count);
    }
    return PMPI_Isend(in, count, type, peer, tag, comm, request);
}

int MPI_Type_create_struct(int count, const int lengths[], const MPI_Aint places[],
                           const MPI_Datatype types[], MPI_Datatype *made) {
    for (int i = 0; is_watching && i < count; i++) {
        note_count(lengths[i]);
    }
    return PMPI_Type_create_struct(count, lengths, places, types, made);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

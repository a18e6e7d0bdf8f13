#include "mpi/exchange.h"

enum { TAG_LENGTH = 1, TAG_ELEMENTS = 2 };

void duo_mpi_lay_out_pattern(size_t ranks, arena *memory, pattern *made) {
    made->sent = take(memory, ranks + 1, sizeof(uint64_t));
    made->received = take(memory, ranks + 1, sizeof(uint64_t));
}

void duo_mpi_lay_out_peers(size_t ranks, arena *memory, exchange_tables *tables) {
    tables->counts = take(memory, 2 * ranks, sizeof(int));
    tables->displacements = take(memory, 2 * ranks, sizeof(int));
    tables->types = take(memory, 2 * ranks, sizeof(MPI_Datatype));
    tables->requests = take(memory, 2 * ranks, sizeof(MPI_Request));
    tables->lengths = take(memory, 2 * ranks, sizeof(uint64_t));
}

void duo_mpi_lay_out_blocks(size_t column_count, arena *memory, exchange_tables *tables) {
    tables->block_counts = take(memory, 2 * column_count, sizeof(int));
    tables->block_offsets = take(memory, 2 * column_count, sizeof(MPI_Aint));
    tables->block_types = take(memory, 2 * column_count, sizeof(MPI_Datatype));
}

/* Not MPI_Waitall, as gcc takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
static void await(MPI_Request *requests, size_t count) {
    for (size_t i = 0; i < count; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
}

/* ---- The pattern ---- */

/* No later call's message can be taken for one of these, as each call starts with a reduction. */
static void send_lengths(const communicator *ranks, const exchange_tables *tables, int senders) {
    const uint64_t *sent = tables->lengths;
    uint64_t *received = tables->lengths + ranks->size;
    size_t pending = 0;
    for (size_t peer = 0; peer < ranks->size; peer++) {
        received[peer] = peer == ranks->rank ? sent[peer] : 0;
        if (peer != ranks->rank && sent[peer] > 0) {
            MPI_Isend(&sent[peer], 1, MPI_UINT64_T, (int)peer, TAG_LENGTH, ranks->comm,
                      &tables->requests[pending++]);
        }
    }
    for (int i = 0; i < senders; i++) {
        uint64_t length;
        MPI_Status status;
        MPI_Recv(&length, 1, MPI_UINT64_T, MPI_ANY_SOURCE, TAG_LENGTH, ranks->comm, &status);
        received[status.MPI_SOURCE] = length;
    }
    await(tables->requests, pending);
}

void duo_mpi_complete_pattern(const communicator *ranks, const exchange_tables *tables,
                              pattern *partial) {
    const size_t size = ranks->size;
    int *senders = tables->counts;
    for (size_t peer = 0; peer < size; peer++) {
        tables->lengths[peer] = partial->sent[peer + 1] - partial->sent[peer];
        senders[peer] = peer != ranks->rank && tables->lengths[peer] > 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, senders, (int)size, MPI_INT, MPI_SUM, ranks->comm);
    uint64_t messages = 0;
    for (size_t peer = 0; peer < size; peer++) {
        messages += (uint64_t)senders[peer];
    }
    /* Three quarters of all pairs: more than the two thirds that neighbours make on three ranks. */
    partial->is_dense = messages > 0 && 4 * messages >= 3 * (uint64_t)size * (size - 1);

    uint64_t *received = tables->lengths + size;
    if (partial->is_dense) {
        MPI_Alltoall(tables->lengths, 1, MPI_UINT64_T, received, 1, MPI_UINT64_T, ranks->comm);
    } else {
        send_lengths(ranks, tables, senders[ranks->rank]);
    }
    partial->received[0] = 0;
    for (size_t peer = 0; peer < size; peer++) {
        partial->received[peer + 1] = partial->received[peer] + received[peer];
    }
}

/* ---- The elements ---- */

typedef struct {
    const communicator *ranks;
    const exchange_tables *tables;
    const pattern *way;
    const moving_column *columns;
    size_t column_count;
} exchange;

/* What goes to one other rank or comes from it. Messages are numbered as the tables are. */
typedef struct {
    int peer;
    bool is_sent;
    size_t first;
    size_t length;
} message;

static message message_at(const exchange *all, size_t number) {
    const bool is_sent = number < all->ranks->size;
    const size_t peer = is_sent ? number : number - all->ranks->size;
    const uint64_t *offsets = is_sent ? all->way->sent : all->way->received;
    const uint64_t length = peer == all->ranks->rank ? 0 : offsets[peer + 1] - offsets[peer];
    return (message){(int)peer, is_sent, (size_t)offsets[peer], (size_t)length};
}

static MPI_Aint address_of(const moving_column *array, bool is_sent, size_t element) {
    MPI_Aint address;
    MPI_Get_address((is_sent ? array->sent : array->received) + element * array->size, &address);
    return address;
}

/* A datatype for a message's bytes in all columns, from the start of the first. Each column gives
 * so many full blocks and a rest, which keeps every count within an int. */
static MPI_Datatype describe(const exchange *all, message part, MPI_Datatype full_block) {
    const exchange_tables *tables = all->tables;
    const MPI_Aint base = address_of(all->columns, part.is_sent, 0);
    int blocks = 0;
    for (const moving_column *array = all->columns; array < all->columns + all->column_count;
         array++) {
        const size_t bytes = part.length * array->size;
        const size_t rest = bytes % tables->max_block;
        const MPI_Aint offset = address_of(array, part.is_sent, part.first) - base;
        if (bytes > rest) {
            tables->block_counts[blocks] = (int)(bytes / tables->max_block);
            tables->block_offsets[blocks] = offset;
            tables->block_types[blocks++] = full_block;
        }
        if (rest > 0) {
            tables->block_counts[blocks] = (int)rest;
            tables->block_offsets[blocks] = offset + (MPI_Aint)(bytes - rest);
            tables->block_types[blocks++] = MPI_BYTE;
        }
    }
    MPI_Datatype type;
    MPI_Type_create_struct(blocks, tables->block_counts, tables->block_offsets, tables->block_types,
                           &type);
    MPI_Type_commit(&type);
    return type;
}

static void describe_as_types(const exchange *all) {
    const exchange_tables *tables = all->tables;
    MPI_Datatype full_block;
    MPI_Type_contiguous((int)tables->max_block, MPI_BYTE, &full_block);
    for (size_t i = 0; i < 2 * all->ranks->size; i++) {
        const message part = message_at(all, i);
        tables->counts[i] = part.length > 0;
        tables->displacements[i] = 0;
        tables->types[i] = part.length > 0 ? describe(all, part, full_block) : MPI_BYTE;
    }
    MPI_Type_free(&full_block);
}

static void describe_as_bytes(const exchange *all) {
    for (size_t i = 0; i < 2 * all->ranks->size; i++) {
        const message part = message_at(all, i);
        all->tables->counts[i] = (int)(part.length * all->columns->size);
        all->tables->displacements[i] = (int)(part.first * all->columns->size);
        all->tables->types[i] = MPI_BYTE;
    }
}

static void exchange_densely(const exchange *all, bool as_bytes) {
    const size_t size = all->ranks->size;
    const int *counts = all->tables->counts;
    const int *displacements = all->tables->displacements;
    const MPI_Datatype *types = all->tables->types;
    if (as_bytes) {
        MPI_Alltoallv(all->columns->sent, counts, displacements, MPI_BYTE, all->columns->received,
                      counts + size, displacements + size, MPI_BYTE, all->ranks->comm);
    } else {
        MPI_Alltoallw(all->columns->sent, counts, displacements, types, all->columns->received,
                      counts + size, displacements + size, types + size, all->ranks->comm);
    }
}

/* It counts down, so that the receives are posted first. */
static void exchange_sparsely(const exchange *all) {
    const exchange_tables *tables = all->tables;
    size_t pending = 0;
    for (size_t i = 2 * all->ranks->size; i-- > 0;) {
        const message part = message_at(all, i);
        if (part.length > 0 && part.is_sent) {
            MPI_Isend(all->columns->sent + tables->displacements[i], tables->counts[i],
                      tables->types[i], part.peer, TAG_ELEMENTS, all->ranks->comm,
                      &tables->requests[pending++]);
        } else if (part.length > 0) {
            MPI_Irecv(all->columns->received + tables->displacements[i], tables->counts[i],
                      tables->types[i], part.peer, TAG_ELEMENTS, all->ranks->comm,
                      &tables->requests[pending++]);
        }
    }
    await(tables->requests, pending);
}

static void copy_own_elements(const exchange *all, size_t threads) {
    const uint64_t *sent = all->way->sent + all->ranks->rank;
    const uint64_t *received = all->way->received + all->ranks->rank;
    for (const moving_column *array = all->columns; array < all->columns + all->column_count;
         array++) {
        duo_mpi_copy(array->received + *received * array->size, array->sent + *sent * array->size,
                     array->size, (size_t)(sent[1] - sent[0]), threads);
    }
}

void duo_mpi_exchange(const communicator *ranks, const exchange_tables *tables, const pattern *way,
                      const moving_column *columns, size_t column_count, size_t threads) {
    const exchange all = {ranks, tables, way, columns, column_count};
    /* MPI libraries tune MPI_Alltoallv, and seldom MPI_Alltoallw. */
    const bool as_bytes = column_count == 1 && way->longest <= tables->max_block / columns->size;
    if (as_bytes) {
        describe_as_bytes(&all);
    } else {
        describe_as_types(&all);
    }
    if (way->is_dense) {
        exchange_densely(&all, as_bytes);
    } else {
        exchange_sparsely(&all);
    }
    for (size_t i = 0; i < 2 * ranks->size; i++) {
        if (tables->types[i] != MPI_BYTE) {
            MPI_Type_free(&tables->types[i]);
        }
    }
    copy_own_elements(&all, threads);
}

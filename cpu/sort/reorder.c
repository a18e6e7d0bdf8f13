#include "cpu/sort/reorder.h"

#include "cpu/leaves/elements.h"
#include "lib/core/threads.h"

enum { AHEAD = 24 }; /* indices whose elements are being prefetched */

typedef struct {
    duo_indexing by;
    char *to;
    const char *from;
    size_t size;
    bool scatters;
    bool in_slabs;
} reordering;

INLINE uint64_t index_at(const duo_indexing *by, size_t i) {
    return duo_index_at(by->indices, i, by->index_size) - by->index_base;
}

INLINE void move_range(reordering job, size_t begin, size_t end, size_t size, size_t unit) {
    for (size_t i = begin; i < end; i++) {
        const uint64_t index = index_at(&job.by, i);
        duo_prefetch(job.scatters ? job.to : job.from,
                     index_at(&job.by, i + AHEAD < end ? i + AHEAD : i) * size, 1);
        if (index >= job.by.limit) {
            continue;
        }
        char *to = job.to + (job.scatters ? index : i) * size;
        const char *from = job.from + (job.scatters ? i : index) * size;
        if (size > 2 * unit) {
            memcpy(to, from, size);
        } else {
            duo_move(to, from, size, unit);
        }
    }
}

static void move_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const reordering job = *(const reordering *)context;
    DUO_FOR_SIZE(job.size, move_range, job, begin, end);
}

static void invert_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const reordering job = *(const reordering *)context;
    const size_t size = job.by.index_size;
    for (size_t i = begin; i < end; i++) {
        const uint64_t index = index_at(&job.by, i);
        duo_prefetch(job.to, index_at(&job.by, i + AHEAD < end ? i + AHEAD : i) * size, 1);
        if (index < job.by.limit) {
            duo_set_index(job.to, index, size,
                          (job.in_slabs ? slab_position(i) : i) + job.by.index_base);
        }
    }
}

void duo_gather_by(const duo_indexing *by, char *to, const char *from, size_t size) {
    duo_run_shares(by->threads, by->count, move_share,
                   &(reordering){.by = *by, .to = to, .from = from, .size = size});
}

void duo_scatter_by(const duo_indexing *by, char *to, const char *from, size_t size) {
    duo_run_shares(
        by->threads, by->count, move_share,
        &(reordering){.by = *by, .to = to, .from = from, .size = size, .scatters = true});
}

void duo_invert_by(const duo_indexing *by, char *to, bool in_slabs) {
    duo_run_shares(by->threads, by->count, invert_share,
                   &(reordering){.by = *by, .to = to, .in_slabs = in_slabs});
}

#include "cpu/reorder.h"

#include "cpu/elements.h"
#include "cpu/threads.h"

enum { AHEAD = 24 }; /* indices whose elements are being fetched */

typedef struct {
    duo_indexing by;
    char *to;
    const char *from;
    size_t size;
    bool scatters;
    bool in_slabs;
} reordering;

INLINE size_t index_at(const duo_indexing *by, size_t i) {
    return (by->index_size == 4 ? duo_load(by->indices + 4 * i, 4)
                                : duo_load(by->indices + 8 * i, 8)) -
           by->index_base;
}

INLINE void move_range(reordering job, size_t begin, size_t end, size_t size, size_t unit) {
    for (size_t i = begin; i < end; i++) {
        const size_t index = index_at(&job.by, i);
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

static void move_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const reordering job = *(const reordering *)context;
    DUO_FOR_SIZE(job.size, move_range, job, duo_part_start(job.by.count, share, job.by.threads),
                 duo_part_start(job.by.count, share + 1, job.by.threads));
}

static void invert_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const reordering job = *(const reordering *)context;
    const size_t size = job.by.index_size == 4 ? 4 : 8;
    const size_t end = duo_part_start(job.by.count, share + 1, job.by.threads);
    for (size_t i = duo_part_start(job.by.count, share, job.by.threads); i < end; i++) {
        const size_t index = index_at(&job.by, i);
        duo_prefetch(job.to, index_at(&job.by, i + AHEAD < end ? i + AHEAD : i) * size, 1);
        if (index < job.by.limit) {
            duo_store(job.to + index * size, size,
                      (job.in_slabs ? slab_position(i) : i) + job.by.index_base);
        }
    }
}

void duo_gather_by(const duo_indexing *by, char *to, const char *from, size_t size) {
    duo_run_tasks(by->threads, by->threads, move_share,
                  &(reordering){.by = *by, .to = to, .from = from, .size = size});
}

void duo_scatter_by(const duo_indexing *by, char *to, const char *from, size_t size) {
    duo_run_tasks(by->threads, by->threads, move_share,
                  &(reordering){.by = *by, .to = to, .from = from, .size = size, .scatters = true});
}

void duo_invert_by(const duo_indexing *by, char *to, bool in_slabs) {
    duo_run_tasks(by->threads, by->threads, invert_share,
                  &(reordering){.by = *by, .to = to, .in_slabs = in_slabs});
}

#include "cpu/ops/ties.h"

#include "cpu/sort/msd.h"
#include "cpu/sort/sort.h"

enum {
    MAX_SHARES = 256, /* for arrays on the stack; more threads than that gain nothing here */
    SHARE_SLACK = 4   /* offsets beyond one for each element: of runs that cross a share's ends */
};

duo_ties duo_initial_ties(const duo_job *job, size_t count) {
    const bool segmented = job->operation != DUO_OP_MERGE && job->segment_count > 0;
    return (duo_ties){segmented ? job->arrays[DUO_OFFSETS].memory : NULL,
                      segmented ? job->segment_count : 1, false, count,
                      segmented ? job->format->index_size
                                : duo_carried_index_size(job->format, job->count + 1)};
}

void duo_visit_ties(const duo_ties *ties, size_t begin, size_t end, duo_run_visitor *visit,
                    void *context) {
    if (!ties->offsets) {
        visit(context, begin, end, begin > 0);
        return;
    }
    const size_t size = ties->index_size;
    size_t segment = duo_count_up_to(ties->offsets, ties->segment_count, size, begin) - 1;
    segment |= ties->skips_even_segments;
    for (; segment < ties->segment_count; segment += ties->skips_even_segments ? 2 : 1) {
        const size_t start = duo_index_at(ties->offsets, segment, size);
        if (start >= end) {
            break;
        }
        visit(context, duo_max(start, begin),
              duo_min(duo_index_at(ties->offsets, segment + 1, size), end), start < begin);
    }
}

/* ---- Narrowing ---- */

/* The starts and ends of runs, in turn. */
typedef struct {
    const duo_first_part *keys;
    char *offsets;
    size_t index_size;
    size_t length;
} run_list;

/* A run that overlaps the one before is more of it. */
INLINE void add_run(run_list *list, size_t begin, size_t end) {
    const size_t size = list->index_size;
    if (list->length == 0 || duo_index_at(list->offsets, list->length - 1, size) <= begin) {
        duo_set_index(list->offsets, list->length, size, begin);
        list->length += 2;
    }
    duo_set_index(list->offsets, list->length - 1, size, end);
}

static void list_ties(void *context, size_t begin, size_t end, bool continues) {
    run_list *list = context;
    const duo_first_part *keys = list->keys;
    for (size_t first = begin - continues, pairs; first + 1 < end; first += pairs) {
        uint64_t room[DUO_BATCH + 1];
        uint32_t changes[DUO_BATCH + 1];
        pairs = duo_min(end - first - 1, DUO_BATCH);
        const size_t count = keys->leaves->find_changes(
            &keys->element, duo_read_first_part(keys, first, pairs + 1, room), pairs, changes);
        changes[count] = (uint32_t)pairs;
        for (size_t i = 0, start = 0; count < pairs && i <= count; start = changes[i++] + 1) {
            if (changes[i] > start) {
                add_run(list, first + start, first + changes[i] + 1);
            }
        }
    }
}

typedef struct {
    const duo_ties *ties;
    const duo_first_part *keys;
    char *room;
    run_list *lists;
} narrowing;

static void narrow_share(const void *context, size_t begin, size_t end, size_t share) {
    const narrowing *all = context;
    const size_t size = all->ties->index_size;
    run_list list = {all->keys, all->room + (1 + begin + share * SHARE_SLACK) * size, size, 0};
    duo_visit_ties(all->ties, begin, end, list_ties, &list);
    all->lists[share] = list;
}

size_t duo_ties_size(size_t count, size_t index_size, unsigned threads) {
    return (count + 2 + (size_t)threads * SHARE_SLACK) * index_size;
}

duo_ties duo_narrow_ties(const duo_cpu_plan *plan, const duo_ties *ties, const duo_job *keys,
                         char *room) {
    const size_t size = ties->index_size;
    const unsigned shares =
        duo_threads_for(ties->count, (unsigned)duo_min(plan->threads, MAX_SHARES));
    run_list lists[MAX_SHARES];
    duo_first_part reader;
    duo_open_first_part(&reader, plan->isa, keys);
    duo_run_shares(shares, ties->count, narrow_share, &(narrowing){ties, &reader, room, lists});

    run_list *all = &lists[0];
    for (const run_list *next = all + 1; next < lists + shares; next++) {
        if (next->length > 0) {
            add_run(all, duo_index_at(next->offsets, 0, size),
                    duo_index_at(next->offsets, 1, size));
            memmove(all->offsets + all->length * size, next->offsets + 2 * size,
                    (next->length - 2) * size);
            all->length += next->length - 2;
        }
    }
    duo_set_index(room, 0, size, 0);
    duo_set_index(room, all->length + 1, size, ties->count);
    return (duo_ties){room, all->length + 1, true, ties->count, size};
}

duosort_status duo_sort_ties(duo_cpu_plan *plan, const duo_ties *ties, duo_job job) {
    duo_format format = *job.format;
    format.index_size = ties->index_size;
    job.format = &format;
    job.segment_count = ties->segment_count;
    job.arrays[DUO_OFFSETS].memory = ties->offsets;
    return duo_sort_odd_segments(plan, &job);
}

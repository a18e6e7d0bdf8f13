/* Groups of neighbours whose keys tie. Threads first count the groups that start in their
 * shares, and then list them. */
#include "cpu/ops/column.h"
#include "cpu/ops/operations.h"
#include "cpu/sort/msd.h"

enum { MAX_SHARES = 256 }; /* for an array on the stack; more threads than that gain nothing here */

typedef struct {
    const duo_job *job;
    duo_first_part keys;
    size_t *before; /* the groups that start in earlier shares */
    char *offsets;
    size_t index_size;
} grouping;

/* Where the first part leaves ties, the later ones decide. */
static size_t add_later_changes(const duo_job *job, size_t first, size_t pairs, uint32_t *changes,
                                size_t count) {
    bool differs[DUO_BATCH] = {false};
    for (size_t i = 0; i < count; i++) {
        differs[changes[i]] = true;
    }
    for (duo_part_cursor cursor = duo_next_part(job, (duo_part_cursor){0});
         count < pairs && duo_has_part(job, cursor); cursor = duo_next_part(job, cursor)) {
        const duo_key_part part = duo_part_at(job, cursor);
        uint64_t keys[DUO_BATCH + 1];
        duo_read_part(&part, NULL, first, pairs + 1, keys);
        count = 0;
        for (uint32_t i = 0; i < pairs; i++) {
            differs[i] |= keys[i] != keys[i + 1];
            changes[count] = i;
            count += differs[i];
        }
    }
    return count;
}

/* Lists which of so many elements from `first` on differ from the next. */
static size_t find_changes(const grouping *all, size_t first, size_t pairs, uint32_t *changes) {
    const duo_first_part *keys = &all->keys;
    uint64_t room[DUO_BATCH + 1];
    const size_t count = keys->leaves->find_changes(
        &keys->element, duo_read_first_part(keys, first, pairs + 1, room), pairs, changes);
    return all->job->format->is_simple ? count
                                       : add_later_changes(all->job, first, pairs, changes, count);
}

/* Shares are of the pairs of neighbours. */
static void count_share(const void *context, size_t begin, size_t end, size_t share) {
    const grouping *all = context;
    size_t count = 0;
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        uint32_t changes[DUO_BATCH];
        count += find_changes(all, first, duo_min(end - first, DUO_BATCH), changes);
    }
    all->before[share + 1] = count;
}

INLINE void number_elements(char *groups, size_t size, size_t first, size_t pairs,
                            const uint32_t *changes, size_t count, size_t group) {
    uint8_t starts[DUO_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[changes[i]] = 1;
    }
    for (size_t i = 0; i < pairs; i++) {
        group += starts[i];
        duo_set_index(groups, first + i + 1, size, group);
    }
}

static void list_share(const void *context, size_t begin, size_t end, size_t share) {
    const grouping *all = context;
    char *const groups = all->job->arrays[DUO_GROUPS].memory;
    char *const offsets = all->offsets;
    const size_t size = all->index_size;
    const size_t room = all->job->entries;
    size_t group = all->before[share];
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        uint32_t changes[DUO_BATCH];
        const size_t pairs = duo_min(end - first, DUO_BATCH);
        const size_t count = find_changes(all, first, pairs, changes);
        if (groups) {
            size == 4 ? number_elements(groups, 4, first, pairs, changes, count, group)
                      : number_elements(groups, 8, first, pairs, changes, count, group);
        }
        const size_t listed = duo_min(count, room - duo_min(group, room));
        for (size_t i = 0; i < listed; i++) {
            duo_set_index(offsets, group + 1 + i, size, first + changes[i] + 1);
        }
        group += count;
    }
    all->before[share] = group;
}

/* Writes the offsets, and returns the number of groups. */
static size_t find_groups(const grouping *all, unsigned threads) {
    const duo_job *job = all->job;
    duo_set_index(all->offsets, 0, all->index_size, 0);
    if (job->count == 0) {
        return 0;
    }
    if (threads > 1) {
        duo_run_shares(threads, job->count - 1, count_share, all);
    }
    for (size_t share = 1; share < threads; share++) {
        all->before[share] += all->before[share - 1];
    }
    duo_run_shares(threads, job->count - 1, list_share, all);
    if (job->arrays[DUO_GROUPS].memory) {
        duo_set_index(job->arrays[DUO_GROUPS].memory, 0, all->index_size, 0);
    }
    const size_t count = all->before[threads - 1] + 1;
    if (count <= job->entries) {
        duo_set_index(all->offsets, count, all->index_size, job->count);
    }
    return count;
}

static void measure_groups(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const grouping *all = context;
    const char *const offsets = all->offsets;
    const size_t size = all->index_size;
    char *const sizes = all->job->arrays[DUO_GROUP_SIZES].memory;
    for (size_t group = begin; group < end; group++) {
        duo_set_index(sizes, group, size,
                      duo_index_at(offsets, group + 1, size) - duo_index_at(offsets, group, size));
    }
}

/* Does what both operations share. `starts` gets the offsets of the groups that there is room for.
 */
static duosort_status write_groups(duo_cpu_plan *plan, const duo_job *job, unsigned threads,
                                   duo_indexing *starts) {
    const size_t size = job->format->index_size;
    char *const given = job->arrays[DUO_OFFSETS].memory;
    DUO_TRY(duo_grow_scratch(&plan->candidates, given ? 0 : (job->entries + 1) * size));
    size_t before[MAX_SHARES + 1];
    grouping all = {.job = job,
                    .before = before,
                    .offsets = given ? given : plan->candidates.memory,
                    .index_size = size};
    before[0] = 0;
    duo_open_first_part(&all.keys, plan->isa, job);
    const size_t count = find_groups(&all, (unsigned)duo_min(threads, MAX_SHARES));
    duo_set_index(job->arrays[DUO_GROUP_COUNT].memory, 0, size, count);

    const size_t kept = duo_min(count, job->entries);
    *starts =
        (duo_indexing){all.offsets, size, 0, kept, job->count, duo_threads_for(kept, threads)};
    if (job->arrays[DUO_KEYS_OUT].memory) {
        duo_gather_by(starts, job->arrays[DUO_KEYS_OUT].memory, job->arrays[DUO_KEYS].memory,
                      job->format->record_size);
    }
    if (job->arrays[DUO_GROUP_SIZES].memory) {
        duo_run_shares(starts->threads, kept, measure_groups, &all);
    }
    return DUOSORT_OK;
}

duosort_status duo_cpu_unique(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    duo_indexing starts;
    return write_groups(plan, job, threads, &starts);
}

duosort_status duo_cpu_reduce_by_key(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    duo_indexing starts;
    DUO_TRY(write_groups(plan, job, threads, &starts));
    duo_job by_segment = *job;
    by_segment.arrays[DUO_OFFSETS].memory = starts.indices;
    by_segment.entries = by_segment.segment_count = starts.count;
    return duo_cpu_reduce(plan, &by_segment, threads);
}

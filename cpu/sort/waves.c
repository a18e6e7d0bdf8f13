/* Sorts a partition's buckets into the outputs, as threads come free.
 *
 * In place, other blocks lie where the first buckets belong. So the buckets go in *waves* of a few
 * megabytes. Before each, the blocks in its span of the outputs are evicted: to the slots whose
 * blocks the earlier waves have used, or else to the pools. The slots lost to the outputs never
 * outnumber those freed by more than one wave and the blocks that are not full, which the pools
 * have room for. */
#include "cpu/sort/partition.h"

#include <stdatomic.h>

enum {
    TASKS_PER_THREAD = 16,     /* so that no thread is left with much when the others are done */
    WAVE_PER_THREAD = 4 << 20, /* bytes; hundreds of buckets, so that the barriers do not show */
    EVICTED_AT_ONCE = 64, /* for each time that the threads meet at the counters of free slots */
    /* A leaf that prefetches its outputs computes meanwhile, whereas a stream stalls it. On a Xeon
     * that gained 5% on one thread and 3% on two. The extra reads would weigh more on many. */
    MOST_PREFETCHING_THREADS = 2
};

typedef struct {
    const duo_partition *partition;
    size_t first; /* block */
    size_t end;
    size_t tasks;
    size_t cleared[DUO_MOST_COLUMNS]; /* the slots that lie before this wave's end */
    atomic_size_t next_used_block;    /* whose slot has not been offered again */
    atomic_size_t next_pool_slot;
} wave;

/* ---- Evicting ---- */

typedef struct {
    char *memory;
    uint32_t *resident; /* NULL in a pool */
} free_slot;

static free_slot pool_slot(const duo_partition *partition, size_t number) {
    const duo_part *part = partition->part;
    return (free_slot){duo_pool_of(part, number % part->threads) +
                           duo_pool_reserve(partition->map->buckets) +
                           number / part->threads * partition->block_size,
                       NULL};
}

/* The slot of a block that has been used. It has no memory if it is too short, or lost. */
static free_slot slot_left_by(const wave *self, const duo_block *block) {
    const duo_partition *partition = self->partition;
    if (block[1].position - block->position < partition->block_length) {
        return (free_slot){NULL, NULL};
    }
    for (size_t c = 0; c < partition->column_count; c++) {
        const duo_slots *slots = &partition->slots[c];
        const uintptr_t offset = (uintptr_t)block->elements - (uintptr_t)slots->start;
        if (offset < slots->count * partition->block_size) {
            const size_t slot = offset / partition->block_size;
            return (free_slot){slot < self->cleared[c] ? NULL : block->elements,
                               slots->residents + slot};
        }
    }
    return (free_slot){block->elements, NULL};
}

/* Takes exactly `count` slots, so that none is wasted. */
static void take_free_slots(wave *self, free_slot *found, size_t count) {
    while (count > 0) {
        const size_t first = atomic_fetch_add(&self->next_used_block, count);
        if (first >= self->first) {
            break;
        }
        for (size_t block = first, end = duo_min(first + count, self->first); block < end;
             block++) {
            *found = slot_left_by(self, &self->partition->blocks[block]);
            count -= found->memory != NULL;
            found += found->memory != NULL;
        }
    }
    const size_t first = atomic_fetch_add(&self->next_pool_slot, count);
    for (size_t i = 0; i < count; i++) {
        found[i] = pool_slot(self->partition, first + i);
    }
}

static void evict_slots(wave *self, const duo_slots *slots, size_t begin, size_t end) {
    enum { AHEAD = 4 };
    const size_t size = self->partition->block_size;
    size_t occupied[EVICTED_AT_ONCE] = {0};
    free_slot targets[EVICTED_AT_ONCE];
    size_t count = 0;
    for (size_t slot = begin; slot < end; slot++) {
        occupied[count] = slot;
        count += slots->residents[slot] > self->first;
    }
    take_free_slots(self, targets, count);
    for (size_t i = 0; i < count; i++) {
        const uint32_t resident = slots->residents[occupied[i]];
        duo_prefetch(slots->start, (occupied[i] + AHEAD) * size, DUO_BLOCK_SIZE);
        duo_stream(targets[i].memory, slots->start + occupied[i] * size, size);
        self->partition->blocks[resident - 1].elements = targets[i].memory;
        if (targets[i].resident) {
            *targets[i].resident = resident;
        }
    }
}

static void evict_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    wave *self = context;
    const duo_partition *partition = self->partition;
    const unsigned threads = partition->part->threads;
    for (size_t c = 0; c < partition->column_count; c++) {
        const size_t first =
            duo_slots_before(partition, c, partition->blocks[self->first].position);
        const size_t count = self->cleared[c] - first;
        const size_t end = first + duo_part_start(count, thread + 1, threads);
        for (size_t slot = first + duo_part_start(count, thread, threads); slot < end;
             slot += EVICTED_AT_ONCE) {
            evict_slots(self, &partition->slots[c], slot, duo_min(slot + EVICTED_AT_ONCE, end));
        }
    }
    duo_end_streams();
}

static void evict(wave *self) {
    const duo_partition *partition = self->partition;
    for (size_t c = 0; c < partition->column_count; c++) {
        self->cleared[c] = duo_slots_before(partition, c, partition->blocks[self->end].position);
    }
    duo_for_each_thread(partition->part, evict_share, self);
    atomic_store(&self->next_used_block, duo_min(atomic_load(&self->next_used_block), self->first));
}

/* ---- Sorting ---- */

typedef struct {
    size_t first; /* block */
    size_t end;
} bucket_blocks;

static bucket_blocks bucket_with(const duo_partition *partition, size_t block) {
    const size_t *ends = partition->bucket_ends;
    const size_t number = duo_count_up_to(ends, partition->map->buckets, sizeof *ends, block);
    return (bucket_blocks){number == 0 ? 0 : ends[number - 1], ends[number]};
}

static bool fits_a_leaf(const duo_partition *partition, bucket_blocks bucket) {
    const duo_block *blocks = partition->blocks;
    return blocks[bucket.end].position - blocks[bucket.first].position <= DUO_BUCKET_CAPACITY;
}

static void add_upcoming_outputs(const duo_table *table, size_t begin, size_t end,
                                 duo_upcoming *upcoming) {
    for (size_t c = 0; c < table->column_count; c++) {
        const duo_column *column = &table->columns[c];
        if (column->output) {
            upcoming->outputs[upcoming->output_count++] = (duo_upcoming_output){
                column->output + begin * column->width, (end - begin) * column->width, 0};
        }
    }
}

/* A task is an even share of the wave's blocks. It sorts the buckets that start there, and copies
 * its share of any that is too large. */
static void sort_task(void *context, size_t task, unsigned worker) {
    const wave *self = context;
    const duo_partition *partition = self->partition;
    duo_sort sort = *partition->part->sort;
    const bool prefetches_outputs =
        partition->streams && duo_prefetches_stores() && sort.threads <= MOST_PREFETCHING_THREADS;
    char *const scratch = duo_scratch_of(partition->part, worker);
    const duo_block *blocks = partition->blocks;
    const size_t count = self->end - self->first;
    const size_t stop = self->first + duo_part_start(count, task + 1, self->tasks);
    duo_leaf_hints hints = {.prefetch_size = sort.table.element.size > 4 ? DUO_BLOCK_SIZE / 2
                                                                         : DUO_BLOCK_SIZE / 4,
                            .spread = partition->map->shape == DUO_TREE ? DUO_UNEVEN : DUO_EVEN};
    for (size_t next = self->first + duo_part_start(count, task, self->tasks); next < stop;) {
        const bucket_blocks bucket = bucket_with(partition, next);
        if (!fits_a_leaf(partition, bucket)) {
            sort.table.streams = partition->streams;
            duo_copy_blocks(&sort, blocks + next, blocks + duo_min(bucket.end, stop), scratch);
        } else if (bucket.first == next) {
            const size_t next_end =
                bucket.end < stop ? bucket_with(partition, bucket.end).end : bucket.end;
            hints.upcoming = (duo_upcoming){.next = blocks + bucket.end, .end = blocks + next_end};
            if (prefetches_outputs) {
                add_upcoming_outputs(&sort.table, blocks[next].position,
                                     blocks[bucket.end].position, &hints.upcoming);
            }
            sort.table.streams = partition->streams && !prefetches_outputs;
            duo_sort_blocks(&sort, blocks + next, blocks + bucket.end, scratch, &hints);
        }
        next = bucket.end;
    }
    duo_end_streams();
}

/* A wave has the blocks that surely fit, and the rest of the last bucket if a leaf will sort that.
 */
static size_t end_of_wave(const duo_partition *partition, size_t first, size_t last_end) {
    const duo_part *part = partition->part;
    const size_t spare = part->sort->pool_size - 2 * duo_pool_reserve(partition->map->buckets);
    const size_t rest_of_bucket = DUO_BUCKET_CAPACITY * part->sort->table.element.size;
    const size_t size =
        duo_min(part->threads * spare - rest_of_bucket, part->threads * (size_t)WAVE_PER_THREAD);
    const size_t end = first + size / partition->block_size;
    if (end >= last_end) {
        return last_end;
    }
    const bucket_blocks last = bucket_with(partition, end - 1);
    return fits_a_leaf(partition, last) ? last.end : end;
}

/* The first bucket that the outputs have no room for, wholly or in part. */
static bucket_blocks first_left_out(const duo_partition *partition) {
    const size_t *ends = partition->bucket_ends;
    size_t number = partition->map->buckets;
    while (number > 0 &&
           partition->blocks[ends[number - 1]].position > partition->part->sort->kept) {
        number--;
    }
    return (bucket_blocks){number == 0 ? 0 : ends[number - 1],
                           ends[duo_min(number, partition->map->buckets - 1)]};
}

bool duo_sort_buckets(const duo_partition *partition) {
    const unsigned threads = partition->part->threads;
    const bucket_blocks left_out = first_left_out(partition);
    const size_t last_end = left_out.first;
    if (!fits_a_leaf(partition, left_out)) {
        return false;
    }
    if (left_out.first < left_out.end) {
        duo_sort_last_blocks(partition->part->sort, partition->blocks + left_out.first,
                             partition->blocks + left_out.end, duo_scratch_of(partition->part, 0));
    }
    const bool in_place = partition->column_count > 0;
    wave self = {.partition = partition,
                 .tasks = threads == 1 ? 1 : (size_t)threads * TASKS_PER_THREAD};
    for (; self.first < last_end; self.first = self.end) {
        self.end = in_place ? end_of_wave(partition, self.first, last_end) : last_end;
        if (in_place) {
            evict(&self);
        }
        duo_run_tasks(threads, self.tasks, sort_task, &self);
    }
    return true;
}

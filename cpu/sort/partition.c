/* One pass through memory, without a histogram. Each thread collects every bucket's elements in a
 * write-combining buffer, and flushes a full one to a free slot, as a block. The blocks are then
 * listed by bucket in the order of the input, which keeps the partition stable. */
#include "cpu/sort/partition.h"

enum {
    /* Leaves are fastest on small buckets, but scattering slows once the buffers leave the cache.
     * So past USUAL_BUCKETS the buckets grow instead, until they too would leave it. */
    LEAST_BUCKET_LOAD = 1024,
    SMALL_BUCKET = 4096,
    USUAL_BUCKETS = 1024,
    LARGE_BUCKET = 16384,
    LEAST_BUCKETS = DUO_LEAST_PART / LEAST_BUCKET_LOAD,

    SCATTER_GROUP = 4, /* elements whose loads all come before their stores */

    CACHED_BYTES = 8 << 20, /* smaller parts are left in the cache, for the leaves and the caller */

    /* In place, a pool must hold a wave, and twice the scatter's reserve: see waves.c. */
    LEAST_POOL = 8 << 20,
    /* The pools' share of the data. With indices, a counting sort needs the room. */
    POOL_SHARE = 64,
    POOL_SHARE_FOR_INDICES = 8,

    /* A flush is recorded as its bucket, above the column whose slot it took, or IN_POOL. */
    IN_POOL = DUO_MOST_COLUMNS,
    PLACES = IN_POOL + 1
};

size_t duo_buckets_for(size_t count) {
    const size_t buckets =
        duo_max(count / LARGE_BUCKET, duo_min(count / SMALL_BUCKET, USUAL_BUCKETS));
    return duo_min(duo_max(buckets, LEAST_BUCKETS), DUO_MOST_BUCKETS);
}

static unsigned block_bits(const duo_sort *sort) {
    return duo_bit_width(DUO_BLOCK_SIZE / sort->table.element.size / 2);
}

/* A part that one thread partitions gets an entry for each full block, and each bucket's last. */
static size_t first_block(const duo_sort *sort, size_t begin) {
    return (begin >> block_bits(sort)) + begin / LEAST_BUCKET_LOAD + begin / DUO_LEAST_PART;
}

typedef struct {
    uint32_t cursors[DUO_MOST_BUCKETS]; /* each bucket's next element in `buffers` */
    _Alignas(64) char buffers[];
} scatter_buffers;

static size_t largest_pool(const duo_sort *sort, size_t blocks) {
    const duo_table *table = &sort->table;
    const size_t size = sort->count * table->element.size;
    if (size <= sort->most_copied || blocks >= UINT32_MAX) {
        return SIZE_MAX;
    }
    const bool has_indices = !table->columns[table->column_count - 1].input;
    return duo_max(LEAST_POOL,
                   size / (has_indices ? POOL_SHARE_FOR_INDICES : POOL_SHARE) / sort->threads);
}

duo_partition_needs duo_needs_of_partition(const duo_sort *sort) {
    const size_t buckets = duo_buckets_for(sort->count);
    const size_t full_blocks = (sort->count >> block_bits(sort)) + 1;
    const size_t blocks = first_block(sort, sort->count) + buckets * sort->threads + 1;
    /* No share of any part is longer: see duo_threads_for. */
    const size_t share = duo_max(sort->count / sort->threads + 1, 2 * (size_t)DUO_LEAST_SHARE);
    const size_t whole_pool = duo_min(share, sort->count) * sort->table.element.size;
    const size_t pool = duo_min(whole_pool, largest_pool(sort, blocks));
    return (duo_partition_needs){sizeof(scatter_buffers) + buckets * DUO_BLOCK_SIZE, pool,
                                 full_blocks, blocks, pool < whole_pool ? full_blocks : 0};
}

/* ---- Scattering ---- */

typedef struct {
    const duo_partition *partition;
    scatter_buffers *scratch;
    duo_report *report;
    uint16_t *flushes;  /* the next */
    char *next[PLACES]; /* the next slot in each place */
    size_t read;        /* the position before which the columns are free */
} scatterer;

static scatterer scatterer_of(const duo_partition *partition, size_t thread) {
    const duo_part *part = partition->part;
    const size_t begin = duo_share_of(part, thread).begin;
    scatterer self = {.partition = partition,
                      .scratch = duo_scratch_of(part, thread),
                      .report = duo_report_of(part, thread),
                      .flushes = part->sort->flushes + begin / partition->block_length,
                      .next[IN_POOL] = duo_pool_of(part, thread),
                      .read = begin};
    for (size_t c = 0; c < partition->column_count; c++) {
        self.next[c] = partition->slots[c].start +
                       duo_slots_before(partition, c, begin) * partition->block_size;
    }
    return self;
}

static size_t place_with_free_slot(const scatterer *self) {
    const duo_partition *partition = self->partition;
    for (size_t c = 0; c < partition->column_count; c++) {
        const duo_column *column = &partition->part->sort->table.columns[c];
        if (column->output + self->read * column->width - self->next[c] >=
            (ptrdiff_t)partition->block_size) {
            return c;
        }
    }
    return IN_POOL;
}

__attribute__((noinline)) static void flush_buffer(scatterer *self, size_t bucket) {
    const size_t size = self->partition->block_size;
    const size_t place = place_with_free_slot(self);
    const char *const buffer = self->scratch->buffers + bucket * size;
    const duo_column *column = &self->partition->part->sort->table.columns[place % IN_POOL];
    if (self->partition->streams && (place == IN_POOL || column->input != column->output)) {
        duo_stream(self->next[place], buffer, size);
    } else { /* the slot is in the cache, or should be for the leaf */
        memcpy(self->next[place], buffer, size);
        duo_prefetch(self->next[place], 2 * size, DUO_BLOCK_SIZE);
    }
    self->next[place] += size;
    *self->flushes++ = (uint16_t)(bucket * PLACES + place);
    self->scratch->cursors[bucket] -= (uint32_t)self->partition->block_length;
    self->report->blocks[bucket]++;
}

/* Loads come first. Where keys often share a bucket, processors learn to hold each cursor's load
 * until they know where all earlier stores go, which would take the keys one at a time. */
INLINE void scatter_group(scatterer *self, scatter_buffers *scratch, uint32_t mask,
                          const char *elements, const uint32_t *buckets, size_t count,
                          bool prefetches, size_t size, size_t unit) {
    size_t places[SCATTER_GROUP];
    UNROLLED for (size_t i = 0; i < count; i++) { places[i] = buckets[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        places[i] = (*(uint32_t *)duo_plainly_addressed(&scratch->cursors[places[i]]))++;
        if (prefetches) {
            duo_prefetch_element(scratch->buffers, places[i], size);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        duo_move(scratch->buffers + places[i] * size, elements + i * size, size, unit);
        if (__builtin_expect(((places[i] + 1) & mask) == 0, 0)) {
            flush_buffer(self, buckets[i]);
            UNROLLED for (size_t later = 1; later < count; later++) {
                places[later] -= later > i && buckets[later] == buckets[i] ? mask + 1 : 0;
            }
        }
    }
}

INLINE void scatter_as(scatterer *self, const char *elements, const uint32_t *buckets, size_t count,
                       bool prefetches, size_t size, size_t unit) {
    scatter_buffers *const scratch = self->scratch;
    const uint32_t mask = (uint32_t)self->partition->block_length - 1;
    size_t i = 0;
    for (; i + SCATTER_GROUP <= count; i += SCATTER_GROUP) {
        scatter_group(self, scratch, mask, elements + i * size, buckets + i, SCATTER_GROUP,
                      prefetches, size, unit);
    }
    for (; i < count; i++) {
        scatter_group(self, scratch, mask, elements + i * size, buckets + i, 1, false, size, unit);
    }
}

static void scatter_batch(scatterer *self, const char *elements, size_t count) {
    const duo_sort *sort = self->partition->part->sort;
    const duo_element *element = &sort->table.element;
    _Alignas(64) uint32_t buckets[DUO_BATCH];
    sort->leaves->classify(element, elements, count, self->partition->map, buckets);
    if (duo_prefetches_stores()) {
        DUO_FOR_SIZE(element->size, scatter_as, self, elements, buckets, count, true);
    } else {
        DUO_FOR_SIZE(element->size, scatter_as, self, elements, buckets, count, false);
    }
}

static void append_to_bucket(scatterer *self, size_t bucket, const char *elements, size_t count) {
    const size_t size = self->partition->part->sort->table.element.size;
    const size_t full = self->partition->block_length;
    uint32_t *const cursor = &self->scratch->cursors[bucket];
    for (size_t some; count > 0; count -= some, elements += some * size) {
        some = duo_min(count, full - (*cursor & (full - 1)));
        memcpy(self->scratch->buffers + *cursor * size, elements, some * size);
        *cursor += (uint32_t)some;
        if ((*cursor & (full - 1)) == 0) {
            flush_buffer(self, bucket);
        }
    }
}

/* Copies of the frequent key go to their bucket by vectors. `bucket` is SIZE_MAX until the first.
 */
static void scatter_around_frequent(scatterer *self, const char *keys, size_t *bucket) {
    const duo_sort *sort = self->partition->part->sort;
    const duo_element *element = &sort->table.element;
    const duo_bucket_map *map = self->partition->map;
    _Alignas(64) char equal[DUO_BATCH * sizeof(uint64_t)];
    _Alignas(64) char others[DUO_BATCH * sizeof(uint64_t)];
    const size_t copies =
        sort->leaves->set_apart(element, keys, DUO_BATCH, map->frequent, equal, others);
    if (copies > 0 && *bucket == SIZE_MAX) {
        _Alignas(64) uint32_t buckets[DUO_BATCH];
        sort->leaves->classify(element, equal, 1, map, buckets);
        *bucket = buckets[0];
    }
    if (copies > 0) {
        append_to_bucket(self, *bucket, equal, copies);
    }
    if (copies < DUO_BATCH) {
        scatter_batch(self, others, DUO_BATCH - copies);
    }
}

static void scatter_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_partition *partition = context;
    const duo_sort *sort = partition->part->sort;
    const duo_element *element = &sort->table.element;
    const size_t full = partition->block_length;
    scatterer self = scatterer_of(partition, thread);
    for (size_t bucket = 0; bucket < partition->map->buckets; bucket++) {
        self.scratch->cursors[bucket] = (uint32_t)(bucket * full);
        self.report->blocks[bucket] = 0;
    }

    const bool sets_apart =
        partition->map->has_frequent && duo_is_bare(element) && element->size >= 4;
    size_t frequent_bucket = SIZE_MAX;
    duo_reader reader;
    duo_open_reader(&reader, sort, duo_share_of(partition->part, thread));
    while (duo_read_batch(&reader)) {
        self.read = reader.first;
        if (sets_apart && reader.count == DUO_BATCH) {
            scatter_around_frequent(&self, reader.elements, &frequent_bucket);
        } else {
            scatter_batch(&self, reader.elements, reader.count);
        }
    }
    duo_end_streams();

    for (size_t bucket = 0; bucket < partition->map->buckets; bucket++) {
        const size_t rest = self.scratch->cursors[bucket] & (full - 1);
        self.report->keys[bucket] = self.report->blocks[bucket] * full + rest;
        self.report->blocks[bucket] += rest > 0;
    }
    self.report->count = (size_t)(self.flushes - scatterer_of(partition, thread).flushes);
}

/* ---- Listing ---- */

/* Within a bucket the threads' shares follow in order. */
static void sum_reports(const duo_partition *partition) {
    const duo_part *part = partition->part;
    size_t position = part->span.begin;
    size_t block = 0;
    for (size_t bucket = 0; bucket < partition->map->buckets; bucket++) {
        const size_t begin = position;
        for (size_t thread = 0; thread < part->threads; thread++) {
            duo_report *report = duo_report_of(part, thread);
            const size_t keys = report->keys[bucket];
            const size_t blocks = report->blocks[bucket];
            report->keys[bucket] = position;
            report->blocks[bucket] = block;
            position += keys;
            block += blocks;
        }
        if (position - begin > DUO_BUCKET_CAPACITY && position <= part->sort->kept) {
            part->sort->pending[begin / DUO_LEAST_PART] =
                (duo_span){begin, position - begin, part->span.depth + 1};
        }
    }
    partition->blocks[block] = (duo_block){NULL, position};
}

/* Returns the block's number. */
static size_t list_block(scatterer *self, size_t bucket, size_t place, size_t count) {
    const size_t number = self->report->blocks[bucket]++;
    /* Four blocks on is the next cache line. */
    duo_prefetch_element(self->partition->blocks, number + 4, sizeof(duo_block));
    self->partition->blocks[number] = (duo_block){self->next[place], self->report->keys[bucket]};
    self->report->keys[bucket] += count;
    self->next[place] += count * self->partition->part->sort->table.element.size;
    return number;
}

/* Replays the flushes. The buffers that never filled move to the pool, which frees the scratch. */
static void list_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_partition *partition = context;
    scatterer self = scatterer_of(partition, thread);
    uint32_t *residents[DUO_MOST_COLUMNS] = {0};
    for (size_t c = 0; c < partition->column_count; c++) {
        residents[c] = partition->slots[c].residents + duo_slots_before(partition, c, self.read);
    }
    for (size_t i = 0; i < self.report->count; i++) {
        const size_t place = self.flushes[i] % PLACES;
        const size_t number =
            list_block(&self, self.flushes[i] / PLACES, place, partition->block_length);
        if (place < partition->column_count) {
            *residents[place]++ = (uint32_t)number + 1;
        }
    }
    for (size_t bucket = 0; bucket < partition->map->buckets; bucket++) {
        const size_t rest = self.scratch->cursors[bucket] & (partition->block_length - 1);
        if (rest > 0) {
            memcpy(self.next[IN_POOL], self.scratch->buffers + bucket * partition->block_size,
                   rest * partition->part->sort->table.element.size);
            list_block(&self, bucket, IN_POOL, rest);
        }
    }
}

static void cut_outputs_into_slots(duo_partition *partition) {
    const duo_span span = partition->part->span;
    const duo_sort *sort = partition->part->sort;
    uint32_t *residents = sort->residents + span.begin / partition->block_length;
    partition->column_count = sort->table.column_count;
    for (size_t c = 0; c < partition->column_count; c++) {
        const duo_column *column = &sort->table.columns[c];
        char *const first = column->output + span.begin * column->width;
        const size_t misalignment = (0 - (uintptr_t)first) % 64;
        const size_t count = (span.count * column->width - misalignment) / partition->block_size;
        partition->slots[c] = (duo_slots){first + misalignment, count, residents};
        residents = (uint32_t *)memset(residents, 0, count * sizeof *residents) + count;
    }
}

bool duo_sort_by_partition(const duo_part *part, const duo_bucket_map *map) {
    const duo_sort *sort = part->sort;
    const size_t size = sort->table.element.size;
    /* Listing moves the last thread's cursors to the ends of the buckets. */
    duo_partition partition = {.part = part,
                               .map = map,
                               .block_length = (size_t)1 << block_bits(sort),
                               .block_size = size << block_bits(sort),
                               .streams = part->span.count * size > CACHED_BYTES,
                               .blocks = sort->blocks + first_block(sort, part->span.begin),
                               .bucket_ends = duo_report_of(part, part->threads - 1)->blocks};
    if (duo_divide_up(part->span.count, part->threads) * size > sort->pool_size) {
        cut_outputs_into_slots(&partition);
    }
    duo_for_each_thread(part, scatter_share, &partition);
    sum_reports(&partition);
    duo_for_each_thread(part, list_share, &partition);
    return duo_sort_buckets(&partition);
}

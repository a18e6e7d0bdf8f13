/* What the steps of the CPU's sort share: the sort's memory, and the part of it being worked on. */
#ifndef DUOSORT_PART_H
#define DUOSORT_PART_H

#include "cpu/leaves/leaves.h"
#include "lib/core/threads.h"

enum {
    DUO_LEAST_PART = 32768,  /* a part has more keys than this; fewer go straight to a leaf */
    DUO_LEAST_SHARE = 32768, /* keys that repay a thread */
    DUO_MOST_SAMPLE = 16384, /* four keys for each of the most buckets */
    /* The most for a leaf. A packed key then keeps 15 bits of the key. */
    DUO_BUCKET_CAPACITY = 96 * 1024
};

/* Consecutive elements. At depth 0 they lie in the inputs, and after a partition in the outputs. */
typedef struct {
    size_t begin;
    size_t count;
    unsigned depth;
} duo_span;

typedef struct {
    duo_table table;
    const duo_leaves *leaves;
    const duo_leaves *sample_leaves; /* for words of 64 bits */
    size_t count;
    size_t kept; /* how many the outputs take */
    unsigned threads;
    const void *offsets;
    size_t segment_count; /* 0 without segments */
    bool skips_even_segments;

    size_t most_copied; /* bytes; more are partitioned in place */

    /* Each thread has an area: its duo_report, its scratch, and then its pool of blocks. */
    char *thread_areas;
    size_t thread_area_size;
    size_t scratch_size;
    size_t pool_size;

    /* These grow with the data, and a part uses only the entries of its own span. */
    uint16_t *flushes;   /* see partition.c */
    duo_block *blocks;   /* by bucket */
    uint32_t *residents; /* see waves.c */
    duo_span *pending;   /* parts still to be sorted, indexed by begin / DUO_LEAST_PART */
} duo_sort;

/* A span, and the threads that sort it. Each has an even *share* of the span. */
typedef struct {
    const duo_sort *sort;
    duo_span span;
    unsigned first_worker;
    unsigned threads;
} duo_part;

/* What a thread tells the others. */
typedef struct {
    size_t keys[DUO_MOST_BUCKETS];   /* how many it scattered to each bucket; then where they go */
    size_t blocks[DUO_MOST_BUCKETS]; /* the same for its blocks */
    duo_key_range range;
    size_t count; /* a step's own use */
    /* These are for the part whose first thread this is. */
    duo_map_tables map_tables;
    uint64_t sample[DUO_MOST_SAMPLE];
} duo_report;

enum { DUO_SCRATCH_OFFSET = (sizeof(duo_report) + 4095) / 4096 * 4096 };

static inline duo_report *duo_report_of(const duo_part *part, size_t thread) {
    const duo_sort *sort = part->sort;
    return (void *)(sort->thread_areas + (part->first_worker + thread) * sort->thread_area_size);
}

static inline void *duo_scratch_of(const duo_part *part, size_t thread) {
    return (char *)duo_report_of(part, thread) + DUO_SCRATCH_OFFSET;
}

/* The bytes from there that a step may use if it does not partition: the pool too. */
static inline size_t duo_room_of(const duo_part *part) {
    return part->sort->scratch_size + part->sort->pool_size;
}

static inline duo_span duo_share_of(const duo_part *part, size_t thread) {
    const duo_span whole = part->span;
    const size_t begin = duo_part_start(whole.count, thread, part->threads);
    return (duo_span){whole.begin + begin,
                      duo_part_start(whole.count, thread + 1, part->threads) - begin, whole.depth};
}

/* Runs task(context, thread, worker) for each of the part's threads. */
static inline void duo_for_each_thread(const duo_part *part, duo_task *task, void *context) {
    duo_run_tasks(part->threads, part->threads, task, context);
}

/* Reads a span a batch at a time. */
typedef struct {
    duo_table table;
    duo_span left;
    size_t first; /* of the latest batch */
    size_t count;
    const char *elements;
    _Alignas(64) char room[DUO_BATCH * DUO_MOST_ELEMENT];
} duo_reader;

static inline void duo_open_reader(duo_reader *reader, const duo_sort *sort, duo_span span) {
    reader->table = sort->table;
    reader->left = span;
}

/* Reads the keys where they lie if it can, without the other columns. */
static inline void duo_open_key_reader(duo_reader *reader, const duo_sort *sort, duo_span span) {
    duo_open_reader(reader, sort, span);
    const duo_column *keys = &sort->table.columns[0];
    if (span.depth == 0 ? keys->input_stride == keys->width : keys->output != NULL) {
        reader->table.column_count = 1;
        reader->table.element.size = keys->width;
    }
}

static inline bool duo_read_batch(duo_reader *reader) {
    enum { BATCHES_AHEAD = 4 };
    duo_span *left = &reader->left;
    if (left->count == 0) {
        return false;
    }
    reader->first = left->begin;
    reader->count = duo_min(left->count, DUO_BATCH);
    reader->elements =
        duo_pack(&reader->table, left->depth == 0, reader->first, reader->count, reader->room);
    /* The processor's own prefetcher stops while a batch is being worked on. */
    if (left->count > BATCHES_AHEAD * (size_t)DUO_BATCH) {
        duo_prefetch_columns(&reader->table, left->depth == 0,
                             left->begin + BATCHES_AHEAD * (size_t)DUO_BATCH, DUO_BATCH);
    }
    left->begin += reader->count;
    left->count -= reader->count;
    return true;
}

/* ---- local_sort.c: the leaves' work ---- */

size_t duo_local_scratch_size(const duo_sort *sort, size_t count);

/* Sorts at most DUO_BUCKET_CAPACITY elements of the inputs. */
void duo_sort_locally(const duo_sort *sort, size_t begin, size_t count, char *scratch);

/* The same for elements that are packed at the start of the scratch, and go to `span`. */
void duo_sort_packed(const duo_sort *sort, duo_span span, char *scratch, duo_leaf_hints *hints);

/* Sorts the elements of consecutive blocks, as many at most. */
void duo_sort_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch, duo_leaf_hints *hints);

/* The same for the bucket in which the outputs end. */
void duo_sort_last_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                          char *scratch);

/* Writes any number of them to the outputs as they are. */
void duo_copy_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch);

/* ---- sample.c ---- */

typedef struct {
    duo_sample sample;
    bool starts_ascending; /* but perhaps for its last eighth */
    bool descending;
    bool roughly_ascending;
} duo_part_sample;

duo_part_sample duo_take_sample(const duo_part *part);

/* Also leaves the range of each thread's share in its report. */
duo_key_range duo_scan_range(const duo_part *part);

uint64_t duo_radix_key_in(const duo_part *part, size_t position);

/* ---- presorted.c ---- */

/* How many keys at the start are in order, to within a batch. */
size_t duo_count_ascending(const duo_part *part);

/* Writes a part that is in order to the outputs. */
void duo_keep_order(const duo_part *part);

/* Sorts a part whose keys never rise, or returns false. */
bool duo_sort_by_reversing(const duo_part *part);

/* Sorts a part of the inputs that is too short for a sample, if its keys never fall or never rise.
 * It needs no report. */
bool duo_sort_if_monotone(const duo_part *part);

size_t duo_longest_tail(const duo_part *part);

/* Merges a part of the inputs whose first `head` keys are in order with the rest, which has been
 * sorted into the outputs. */
void duo_merge_tail(const duo_part *part, size_t head);

/* ---- merge.c ---- */

/* More would each give a bucket so few elements that a partition is faster. */
enum { DUO_MOST_MERGED = 128 };

/* Merges the segments of a part whose inputs are apart from its outputs. */
void duo_merge_segments(const duo_part *part);

/* ---- quicksort.c ---- */

/* Sorts bare keys where they lie, or returns false if that would be slower or not stable. */
bool duo_sort_by_quicksort(const duo_part *part, duo_sample sample, bool is_uneven);

/* ---- Counting. Both return false if the keys do not suit, and have then written no output. ----
 */

/* counting.c: integers of a narrow range, bare or with their indices. */
bool duo_sort_by_counting(const duo_part *part, const duo_part_sample *sampled);

/* hashing.c: bare keys with many copies of each. */
bool duo_sort_by_hashing(const duo_part *part, duo_sample sample);

/* Sorted keys, as a run of copies for each value. */
typedef struct {
    const uint32_t *ends; /* within the part */
    size_t count;
    const uint64_t *keys; /* or NULL for the integers whose ordered keys count up from `lowest` */
    uint64_t lowest;
} duo_runs;

/* counting.c: writes the keys' column. */
void duo_write_runs(const duo_part *part, const duo_runs *runs);

#endif

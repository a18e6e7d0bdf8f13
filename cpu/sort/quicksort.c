/* A quicksort of bare keys in the outputs. Each of its passes costs a fraction of a scatter and
 * needs no map, so it wins on data that stays in the last-level cache, and on few or very uneven
 * keys. The threads make the first cuts together, at pivots from the sample, and then take the
 * spans as they come free. */
#include "cpu/sort/part.h"

enum {
    /* On even keys it beat a partition at 4 and 8 MB, and lost at 60 MB. */
    MOST_EVEN_BYTES = 24 << 20,
    LEAST_VECTOR_SIZE = 32, /* a pass takes too long with narrower vectors */
    /* More threads make more of the cuts together. On 16 a partition was three times as fast. */
    MOST_THREADS = 4,
    SPANS_PER_THREAD = 4, /* so that threads that finish early find more */
    MOST_SPANS = MOST_THREADS * SPANS_PER_THREAD,
    /* The copies of a frequent key need no sorting, so past this many in the sample they weigh
       little. */
    MOST_WEIGHT = 8
};

/* Span number s has the words from starts[s] on, and they are at least pivots[s]. A round cuts the
 * spans that are `width` of the final ones wide. */
typedef struct {
    duo_part part;
    char *words;
    size_t size;
    size_t spans;
    size_t width;
    size_t starts[MOST_SPANS + 1];
    uint64_t pivots[MOST_SPANS + 1]; /* the last may have wrapped to 0 */
} quicksort;

static void convert_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const duo_table *table = &part->sort->table;
    const duo_span share = duo_share_of(part, thread);
    duo_report_of(part, thread)->range = part->sort->leaves->to_words(
        &table->element, duo_pack(table, share.depth == 0, share.begin, share.count, NULL),
        share.count, table->columns[0].output + share.begin * table->element.size);
}

static duo_key_range convert(duo_part *part) {
    const duo_table *table = &part->sort->table;
    duo_for_each_thread(part, convert_share, part);
    duo_key_range range = duo_no_keys;
    for (size_t thread = 0; thread < part->threads; thread++) {
        range = duo_join_ranges(range, duo_report_of(part, thread)->range);
    }
    for (size_t thread = 0; !range.reversible && thread < part->threads; thread++) {
        const duo_span share = duo_share_of(part, thread);
        if (duo_report_of(part, thread)->range.reversible) {
            part->sort->leaves->from_words(
                table->element.format, table->columns[0].output + share.begin * table->element.size,
                share.count);
        }
    }
    return range;
}

/* Adds up the sample's weight until it passes `limit`, and gives the key at which it did. */
static size_t weigh_up_to(duo_sample sample, size_t limit, uint64_t *key) {
    size_t weight = 0;
    for (size_t begin = 0, end; begin < sample.count && weight <= limit; begin = end) {
        end = duo_end_of_run(sample, begin);
        weight += duo_min(end - begin, MOST_WEIGHT) + (end - begin) / MOST_WEIGHT;
        *key = sample.keys[begin];
    }
    return weight;
}

static void choose_pivots(quicksort *all, duo_sample sample) {
    const size_t total = weigh_up_to(sample, SIZE_MAX, &all->pivots[0]);
    for (size_t span = 1; span < all->spans; span++) {
        weigh_up_to(sample, total * span / all->spans, &all->pivots[span]);
    }
}

/* ---- Cutting ---- */

typedef struct {
    const quicksort *all;
    duo_part part; /* of the words */
    uint64_t pivot;
} cutting;

static void cut_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const cutting *cut = context;
    const duo_span share = duo_share_of(&cut->part, thread);
    duo_report_of(&cut->part, thread)->count = cut->part.sort->leaves->partition_words(
        cut->all->words + share.begin * cut->all->size, share.count, cut->pivot);
}

static void swap_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    char *const *arrays = context;
    for (size_t size; begin < end; begin += size) {
        char held[4096];
        size = duo_min(end - begin, sizeof held);
        memcpy(held, arrays[0] + begin, size);
        memcpy(arrays[0] + begin, arrays[1] + begin, size);
        memcpy(arrays[1] + begin, held, size);
    }
}

/* Each thread partitions its share. Then each share's low words trade places with high ones before
 * them. Returns where the high words start. */
static size_t cut_together(const quicksort *all, duo_span span, uint64_t pivot) {
    cutting cut = {all, all->part, pivot};
    cut.part.span = span;
    cut.part.threads = duo_threads_within(all->part.threads, span.count, DUO_LEAST_SHARE);
    duo_for_each_thread(&cut.part, cut_share, &cut);
    size_t high = span.begin;
    for (size_t thread = 0; thread < cut.part.threads; thread++) {
        const size_t begin = duo_share_of(&cut.part, thread).begin;
        const size_t lows = duo_report_of(&cut.part, thread)->count;
        const size_t count = duo_min(lows, begin - high);
        char *const arrays[] = {all->words + high * all->size,
                                all->words + (begin + lows - count) * all->size};
        duo_run_shares(duo_threads_within(cut.part.threads, count, DUO_LEAST_SHARE / 4),
                       count * all->size, swap_share, arrays);
        high += lows;
    }
    return high;
}

/* A span that is too short to cut goes whole to its upper half, whose bound is lowered for it. */
static void cut_span(quicksort *all, size_t first, bool together) {
    const size_t middle = first + all->width / 2;
    const duo_span span = {all->starts[first], all->starts[first + all->width] - all->starts[first],
                           1};
    if (span.count < DUO_LEAST_PARTITIONED) {
        all->starts[middle] = span.begin;
        all->pivots[middle] = all->pivots[first];
    } else if (together) {
        all->starts[middle] = cut_together(all, span, all->pivots[middle]);
    } else {
        all->starts[middle] =
            span.begin + all->part.sort->leaves->partition_words(
                             all->words + span.begin * all->size, span.count, all->pivots[middle]);
    }
}

static void cut_alone(void *context, size_t task, unsigned worker) {
    (void)worker;
    quicksort *all = context;
    cut_span(all, task * all->width, false);
}

static void sort_span(void *context, size_t span, unsigned worker) {
    const quicksort *all = context;
    const duo_sort *sort = all->part.sort;
    const duo_bucket bucket = {
        &sort->table.element, NULL, all->starts[span + 1] - all->starts[span],
        duo_scratch_of(&all->part, worker), &(duo_leaf_hints){.spread = DUO_UNKNOWN}};
    const uint64_t highest = all->pivots[span + 1] - 1;
    sort->leaves->sort_words(&bucket, all->words + all->starts[span] * all->size, all->pivots[span],
                             highest);
}

bool duo_sort_by_quicksort(const duo_part *part, duo_sample sample, bool is_uneven) {
    const duo_table *table = &part->sort->table;
    const size_t size = table->element.size;
    const bool is_faster = is_uneven || part->span.count * size <= MOST_EVEN_BYTES;
    if (!duo_is_bare(&table->element) || size < 4 || !is_faster || part->threads > MOST_THREADS ||
        part->sort->leaves->vector_size < LEAST_VECTOR_SIZE) {
        return false;
    }
    quicksort all = {*part, table->columns[0].output + part->span.begin * size, size, 1, 0, {0},
                     {0}};
    const duo_key_range range = convert(&all.part);
    if (!range.reversible) {
        return false;
    }
    if (part->threads > 1) {
        all.spans = (size_t)SPANS_PER_THREAD << duo_bit_width(part->threads - 1);
        choose_pivots(&all, sample);
    }
    all.pivots[0] = range.lowest;
    all.pivots[all.spans] = range.highest + 1;
    all.starts[all.spans] = part->span.count;
    for (all.width = all.spans; all.width > 1; all.width /= 2) {
        const size_t count = all.spans / all.width;
        for (size_t span = 0; count < part->threads && span < count; span++) {
            cut_span(&all, span * all.width, true);
        }
        duo_run_tasks(part->threads, count < part->threads ? 0 : count, cut_alone, &all);
    }
    duo_run_tasks(part->threads, all.spans, sort_span, &all);
    return true;
}

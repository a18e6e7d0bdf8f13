/* Merges sorted segments. Binary searches cut them into buckets that fit the cache, so that nothing
 * has to be partitioned, and a leaf sorts each. That is several times faster than a tournament. */
#include "cpu/sort/part.h"

enum { BUCKET_SIZE = 16384 }; /* elements at most, which with a leaf's workspace stay in L2 */

/* A position in each segment. */
typedef struct {
    size_t at[DUO_MOST_MERGED];
} cut;

static size_t segment_start(const duo_sort *sort, size_t segment) {
    return duo_index_at(sort->offsets, segment, sort->table.element.format->index_size);
}

/* The first position from `low` to `high` whose radix key is at least `key`, or with `past` above
 * it. */
static size_t bound(const duo_part *part, size_t low, size_t high, uint64_t key, bool past) {
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const uint64_t found = duo_radix_key_in(part, middle);
        if (found < key || (past && found == key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* ---- The threads' shares ---- */

static cut *start_of_share(const duo_part *part, size_t thread) {
    _Static_assert(sizeof(cut) <= sizeof(duo_report){0}.keys, "a report holds a cut");
    return (cut *)(void *)duo_report_of(part, thread)->keys;
}

/* Moves the cut on from `low` past the keys below `key`, and returns how many elements it passed.
 */
static size_t cut_at_key(const duo_part *part, const cut *low, const cut *high, uint64_t key,
                         cut *to) {
    size_t passed = 0;
    for (size_t s = 0; s < part->sort->segment_count; s++) {
        to->at[s] = bound(part, low->at[s], high->at[s], key, false);
        passed += to->at[s] - low->at[s];
    }
    return passed;
}

/* Bisects the radix keys. Ties go to the earlier segments. Unsorted segments still get a cut. */
static void find_start(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const size_t segments = part->sort->segment_count;
    size_t left = duo_share_of(part, thread).begin;
    cut low;
    cut high;
    for (size_t s = 0; s < segments; s++) {
        low.at[s] = segment_start(part->sort, s);
        high.at[s] = segment_start(part->sort, s + 1);
    }
    uint64_t key = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit > 0 && left > 0; bit /= 2) {
        cut middle;
        const size_t passed = cut_at_key(part, &low, &high, key + bit, &middle);
        if (passed <= left) {
            left -= passed;
            key += bit;
        }
        memcpy((key & bit) != 0 ? low.at : high.at, middle.at, segments * sizeof *middle.at);
    }
    for (size_t s = 0; s < segments; s++) {
        const size_t tied = duo_min(high.at[s] - low.at[s], left);
        start_of_share(part, thread)->at[s] = low.at[s] + tied;
        left -= tied;
    }
}

/* ---- One share ---- */

/* Each segment may give a window of its next elements. The window that ends first in the merged
 * order says where the bucket ends. */
static void cut_bucket(const duo_part *part, const cut *next, const cut *end, cut *stop) {
    const size_t segments = part->sort->segment_count;
    size_t unfinished = 0;
    for (size_t s = 0; s < segments; s++) {
        unfinished += next->at[s] < end->at[s];
    }
    const size_t window = BUCKET_SIZE / duo_max(unfinished, 1);
    size_t first = segments;
    uint64_t last_key = UINT64_MAX;
    for (size_t s = segments; s-- > 0;) {
        stop->at[s] = duo_min(next->at[s] + window, end->at[s]);
        if (stop->at[s] < end->at[s] && duo_radix_key_in(part, stop->at[s] - 1) <= last_key) {
            last_key = duo_radix_key_in(part, stop->at[s] - 1);
            first = s;
        }
    }
    for (size_t s = 0; s < segments && first < segments; s++) {
        if (s != first) {
            stop->at[s] = bound(part, next->at[s], stop->at[s], last_key, s < first);
        }
    }
}

/* Returns how many elements it wrote. */
static size_t merge_bucket(const duo_sort *sort, const cut *next, const cut *stop, size_t position,
                           char *scratch, duo_leaf_hints *hints) {
    const size_t size = sort->table.element.size;
    size_t count = 0;
    size_t sources = 0;
    for (size_t s = 0; s < sort->segment_count; s++) {
        const size_t length = stop->at[s] - next->at[s];
        char *const to = scratch + count * size;
        const char *packed =
            length > 0 ? duo_pack(&sort->table, true, next->at[s], length, to) : to;
        if (packed != to) {
            memcpy(to, packed, length * size);
        }
        count += length;
        sources += length > 0;
    }
    if (sources > 1) {
        duo_sort_packed(sort, (duo_span){position, count, 1}, scratch, hints);
    }
    for (size_t done = 0; sources == 1 && done < count; done += DUO_BATCH) {
        duo_unpack(&sort->table, scratch + done * size, position + done,
                   duo_min(count - done, DUO_BATCH));
    }
    return count;
}

static void merge_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const duo_sort *sort = part->sort;
    cut next = *start_of_share(part, thread);
    cut end;
    size_t position = 0;
    size_t left = 0;
    for (size_t s = 0; s < sort->segment_count; s++) {
        end.at[s] = thread + 1 < part->threads ? start_of_share(part, thread + 1)->at[s]
                                               : segment_start(sort, s + 1);
        position += next.at[s] - segment_start(sort, s);
        left += end.at[s] - next.at[s];
    }
    duo_leaf_hints hints = {.spread = DUO_UNKNOWN};
    for (const size_t last = position + left; position < last;) {
        cut stop;
        cut_bucket(part, &next, &end, &stop);
        position +=
            merge_bucket(sort, &next, &stop, position, duo_scratch_of(part, thread), &hints);
        memcpy(next.at, stop.at, sort->segment_count * sizeof *stop.at);
    }
}

void duo_merge_segments(const duo_part *part) {
    duo_part shared = *part;
    duo_for_each_thread(part, find_start, &shared);
    /* Only unsorted segments could make the cuts cross. */
    for (size_t thread = 1; thread < part->threads; thread++) {
        for (size_t s = 0; s < part->sort->segment_count; s++) {
            size_t *at = &start_of_share(part, thread)->at[s];
            *at = duo_max(*at, start_of_share(part, thread - 1)->at[s]);
        }
    }
    duo_for_each_thread(part, merge_share, &shared);
}

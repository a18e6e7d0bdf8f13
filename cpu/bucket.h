/* The leaf that orders a bucket within the cache. The includer first defines `word`.
 *
 * The top bits of each rank pick a slot, without a histogram: slots hold about twice their average
 * load. What goes there is a 32-bit tag, the next bits of the rank above the key's spot in the
 * bucket, so sorting tags is stable and costs the same for every kind of key. A slot that overflows
 * becomes a smaller bucket of its own. */
#ifndef DUOSORT_BUCKET_H
#define DUOSORT_BUCKET_H

#include "cpu/network.h"
#include "cpu/ranks.h"

enum {
    TAG_RANK_BITS = 32 - DUO_SPOT_BITS,
    INSERTION_LIMIT = 24 /* stretches up to this long are not worth slots */
};

typedef struct {
    uint32_t begin;
    uint32_t end;
} stretch;

typedef struct {
    word *ranks;
    word *inner_ranks; /* of the overflowed slot that is being ordered */
    uint16_t *order;
    uint16_t *inner_order;
    void *tags; /* a row for each depth, with a column for each slot */
    size_t stride;
    uint32_t *counts;  /* of each slot */
    uint32_t *spilled; /* slot above spot, for each key that found its slot full */
    stretch *pending;  /* parts of `order` that are still to be sorted */
    size_t pending_count;
    duo_upcoming upcoming;
} workbench;

/* For an average load between 4.5 and 9, at which a slot overflows less than once in ninety. */
static size_t most_slots(size_t count) { return count * 2 / 9; }

/* Without memory, this only measures. */
static size_t arrange_bench(size_t capacity, char *memory, workbench *bench) {
    /* An odd number of cache lines to a row, so that the rows fall into different sets. */
    const size_t stride = ((most_slots(capacity) / SHELF_SLOTS + 1) | 1) * SHELF_SLOTS;
    const size_t order_size = (capacity + SLOT_DEPTH) * sizeof(uint16_t);
    size_t end = 0;
    const size_t ranks = duo_reserve(&end, capacity * sizeof(word));
    const size_t order = duo_reserve(&end, order_size);
    const size_t tags = duo_reserve(&end, SLOT_DEPTH * stride * sizeof(uint32_t));
    const size_t counts = duo_reserve(&end, stride * sizeof(uint32_t));
    const size_t pending = duo_reserve(&end, (capacity / SLOT_DEPTH + 1) * sizeof(stretch));
    const size_t spilled = duo_reserve(&end, capacity * sizeof(uint32_t));
    const size_t inner_ranks = duo_reserve(&end, (capacity + SLOT_DEPTH) * sizeof(word));
    const size_t inner_order = duo_reserve(&end, order_size);
    if (memory) {
        *bench = (workbench){.ranks = (void *)(memory + ranks),
                             .inner_ranks = (void *)(memory + inner_ranks),
                             .order = (void *)(memory + order),
                             .inner_order = (void *)(memory + inner_order),
                             .tags = (void *)(memory + tags),
                             .stride = stride,
                             .counts = (void *)(memory + counts),
                             .spilled = (void *)(memory + spilled),
                             .pending = (void *)(memory + pending)};
    }
    return end;
}

static size_t bench_size(size_t capacity) { return arrange_bench(capacity, NULL, NULL); }

static void insertion_sort(const word *ranks, uint16_t *order, size_t begin, size_t end) {
    word highest = 0;
    for (size_t next = begin; next < end; next++) {
        const uint16_t spot = order[next];
        if (ranks[spot] >= highest) {
            highest = ranks[spot];
            continue;
        }
        size_t place = next;
        for (; place > begin && ranks[order[place - 1]] > ranks[spot]; place--) {
            order[place] = order[place - 1];
        }
        order[place] = spot;
    }
}

static void keep_order(uint16_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint16_t)i;
    }
}

/* Returns how many keys spilled. */
static size_t fill_slots(const workbench *bench, const word *ranks, size_t count, word lowest,
                         unsigned shift) {
    uint32_t *restrict const counts = bench->counts;
    uint32_t *restrict const cells = bench->tags;
    const size_t stride = bench->stride;
    size_t spills = 0;
    for (size_t first = 0; first < count; first += DUO_BLOCK) {
        _Alignas(64) uint32_t slots[DUO_BLOCK];
        _Alignas(64) uint32_t tags[DUO_BLOCK];
        const uint32_t size = (uint32_t)duo_min(count - first, DUO_BLOCK);
        for (uint32_t i = 0; i < size; i++) {
            const word offset = ranks[first + i] - lowest;
            const word below_slot = offset << (WORD_BITS - 1 - shift) << 1;
            slots[i] = (uint32_t)(offset >> shift);
            tags[i] = (uint32_t)(below_slot >> (WORD_BITS - TAG_RANK_BITS)) << DUO_SPOT_BITS |
                      ((uint32_t)first + i);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < size; i++) {
            const uint32_t slot = slots[i];
            const uint32_t depth = counts[slot]++;
            if (__builtin_expect(depth < SLOT_DEPTH, 1)) {
                cells[depth * stride + slot] = tags[i];
            } else {
                bench->spilled[spills++] = slot << DUO_SPOT_BITS | tags[i] % DUO_BUCKET_CAPACITY;
            }
        }
    }
    return spills;
}

/* The networks leave the memory system idle, so a shelf's worth of what comes next is fetched
 * beside each. */
INLINE void prefetch_some(workbench *bench) {
    duo_upcoming *next = &bench->upcoming;
    const size_t size = duo_min(next->size, sizeof(word) * 9 * SHELF_SLOTS);
    for (size_t at = 0; at < size; at += 64) {
        __builtin_prefetch(next->read + at, 0, 2);
        __builtin_prefetch(next->written + at, 1, 2);
    }
    *next = (duo_upcoming){next->read + size, next->written + size, next->size - size};
}

/* Sorts the slots and packs their spots into `order`. An overflowed slot gets its spilled keys
 * behind the others, and becomes pending. */
static void empty_slots(workbench *bench, size_t shelves, size_t spills, uint16_t *order) {
    uint32_t packed = 0;
    for (size_t s = 0; s < shelves; s++) {
        _Alignas(64) uint16_t spots[SHELF_TAGS];
        uint32_t *counts = bench->counts + s * SHELF_SLOTS;
        sort_shelf((uint32_t *)bench->tags + s * SHELF_SLOTS, sizeof(uint32_t), bench->stride,
                   counts, spots);
        prefetch_some(bench);
#pragma GCC unroll 16
        for (size_t slot = 0; slot < SHELF_SLOTS; slot++) {
            const uint32_t count = counts[slot];
            memcpy(order + packed, spots + slot * SLOT_DEPTH, SLOT_DEPTH * sizeof *spots);
            if (__builtin_expect(count > SLOT_DEPTH, 0)) {
                bench->pending[bench->pending_count++] = (stretch){packed, packed + count};
                counts[slot] = packed + SLOT_DEPTH;
            }
            packed += count;
        }
    }
    for (size_t i = 0; i < spills; i++) {
        order[bench->counts[bench->spilled[i] >> DUO_SPOT_BITS]++] =
            (uint16_t)(bench->spilled[i] % DUO_BUCKET_CAPACITY);
    }
}

/* Orders `ranks`, but for the stretches that it adds to the pending ones. */
static void order_by_slots(workbench *bench, const word *ranks, size_t count, uint16_t *order) {
    const duo_rank_range range = range_of(ranks, count);
    if (range.ascending) {
        keep_order(order, count);
        return;
    }
    const uint64_t spread = range.highest - range.lowest;
    const unsigned shift = duo_bit_width(spread / most_slots(count));
    const size_t shelves = (size_t)(spread >> shift) / SHELF_SLOTS + 1;
    const size_t first_pending = bench->pending_count;
    memset(bench->counts, 0, shelves * SHELF_SLOTS * sizeof *bench->counts);
    empty_slots(bench, shelves, fill_slots(bench, ranks, count, (word)range.lowest, shift), order);

    if (shift == 0) {
        bench->pending_count = first_pending; /* a slot holds one rank */
    } else if (shift > TAG_RANK_BITS) {
        /* Ranks may differ below their tags. That is rare, and stays within a slot. */
        size_t begin = 0;
        for (size_t i = first_pending; i < bench->pending_count; i++) {
            insertion_sort(ranks, order, begin, bench->pending[i].begin);
            begin = bench->pending[i].end;
        }
        insertion_sort(ranks, order, begin, count);
    }
}

static void order_stretch(workbench *bench, stretch part) {
    const size_t count = part.end - part.begin;
    if (count <= INSERTION_LIMIT) {
        insertion_sort(bench->ranks, bench->order, part.begin, part.end);
        return;
    }
    uint16_t *order = bench->order + part.begin;
    for (size_t i = 0; i < count; i++) {
        bench->inner_ranks[i] = bench->ranks[order[i]];
    }
    const size_t first_pending = bench->pending_count;
    order_by_slots(bench, bench->inner_ranks, count, bench->inner_order);
    for (size_t i = first_pending; i < bench->pending_count; i++) {
        bench->pending[i].begin += part.begin;
        bench->pending[i].end += part.begin;
    }
    for (size_t i = 0; i < count; i++) {
        bench->inner_order[i] = order[bench->inner_order[i]];
    }
    memcpy(order, bench->inner_order, count * sizeof *order);
}

static const uint16_t *order_bucket(const duo_format *format, const char *keys, size_t count,
                                    char *memory, duo_upcoming upcoming) {
    workbench bench = {0};
    arrange_bench(count, memory, &bench);
    bench.upcoming = upcoming;
    rank_keys(format, keys, count, bench.ranks);
    if (count <= INSERTION_LIMIT) {
        keep_order(bench.order, count);
        insertion_sort(bench.ranks, bench.order, 0, count);
        return bench.order;
    }
    order_by_slots(&bench, bench.ranks, count, bench.order);
    while (bench.pending_count > 0) {
        order_stretch(&bench, bench.pending[--bench.pending_count]);
    }
    return bench.order;
}

#endif

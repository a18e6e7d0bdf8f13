/* Sorts evenly spread words in one step. A word's value picks its bin, without a histogram: bins
 * hold twice their average load. They lie side by side, so a network sorts a *bin group* of LANES
 * at once with no shuffles. A bin that overflows is sorted again with the words that it spilled. */
#ifndef DUOSORT_BINS_INL_H
#define DUOSORT_BINS_INL_H

#include "cpu/leaves/quicksort-inl.h"

enum {
    FILL_BATCH = 64, /* words between prefetches */
    FILL_GROUP = 4,  /* words whose loads all come before their stores */
    GROUP_WORDS = DUO_BIN_DEPTH * LANES,
    PAGE_WORDS = 4096 / sizeof(word),
    /* Words are cut to so many bits before they are scaled to a bin's number. */
    SCALED_BITS = 17,
    /* The next buckets are likely to overflow too, so this many go straight to the quicksort. */
    SKIPS_AFTER_OVERFLOW = 15
};

typedef struct {
    word cursor; /* the entry that it would have had */
    word value;
} spill;

typedef struct {
    uint32_t begin;
    uint32_t count;
} overflowed_bin;

typedef struct {
    word *entries; /* a row for each depth, with a column for each bin */
    word stride;
    word *cursors; /* each bin's next entry; then its load; then where its next spill goes */
    spill *spills;
    spill *spills_end;
    overflowed_bin *overflowed;
    overflowed_bin *overflowed_end;
} bin_table;

INLINE bin_table arrange_bins(const duo_word_sort *sort) {
    bin_table bins = {.entries = sort->spare, .stride = (word)duo_bin_stride(sort->count)};
    bins.cursors = bins.entries + (size_t)DUO_BIN_DEPTH * bins.stride;
    bins.spills = bins.spills_end = (void *)(bins.cursors + bins.stride);
    bins.overflowed = bins.overflowed_end =
        (void *)(bins.spills + duo_most_spills(sort->count) + DUO_BATCH);
    for (word bin = 0; bin < bins.stride; bin += LANES) {
        store_vector(bins.cursors + bin, lane_numbers() + bin);
    }
    /* Evenly spaced keys never reach the deep rows. Those are read by masked loads, which take
     * hundreds of cycles on a page that has not been touched. */
    for (size_t at = 0; at < (size_t)DUO_BIN_DEPTH * bins.stride; at += PAGE_WORDS) {
        bins.entries[at] = 0;
    }
    return bins;
}

/* Loads come before stores as far as they can, so as not to wait behind them. */
INLINE void fill_group(bin_table *bins, const uint32_t *numbers, const word *words, size_t count,
                       bool prefetches) {
    word entries[FILL_GROUP];
    UNROLLED for (size_t i = 0; i < count; i++) { entries[i] = numbers[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        word *const cursor = duo_plainly_addressed(bins->cursors + entries[i]);
        entries[i] = *cursor;
        *cursor += bins->stride;
        if (prefetches) {
            duo_prefetch_element(bins->entries, entries[i], sizeof(word));
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(entries[i] < DUO_BIN_DEPTH * bins->stride, 1)) {
            bins->entries[entries[i]] = words[i];
        } else {
            *bins->spills_end++ = (spill){entries[i], words[i]};
        }
    }
}

/* Not inlined, so that it has the registers to itself. */
__attribute__((noinline)) static void fill_batch(bin_table *table, const uint32_t *numbers,
                                                 const word *words, size_t count) {
    bin_table bins = *table;
    size_t i = 0;
    const size_t grouped = count / FILL_GROUP * FILL_GROUP;
    for (const size_t end = duo_prefetches_stores() ? grouped : 0; i < end; i += FILL_GROUP) {
        fill_group(&bins, numbers + i, words + i, FILL_GROUP, true);
    }
    for (; i < grouped; i += FILL_GROUP) {
        fill_group(&bins, numbers + i, words + i, FILL_GROUP, false);
    }
    for (; i < count; i++) {
        fill_group(&bins, numbers + i, words + i, 1, false);
    }
    table->spills_end = bins.spills_end;
}

/* Returns false once too many words have spilled. */
INLINE bool fill_bins(const duo_word_sort *sort, const uint32_t *numbers, bin_table *bins) {
    const word lowest = (word)sort->lowest;
    const word spread = (word)sort->highest - lowest;
    const unsigned shift = duo_bit_width(spread >> SCALED_BITS);
    const uint32_t factor = (uint32_t)(((sort->count / DUO_BIN_LOAD << (SCALED_BITS + 1)) - 1) /
                                       ((spread >> shift) + 1));
    for (size_t first = 0; first < sort->count; first += FILL_BATCH) {
        const word *words = (const word *)sort->words + first;
        const size_t count = duo_min(sort->count - first, FILL_BATCH);
        _Alignas(64) uint32_t scaled[FILL_BATCH];
        for (size_t done = 0; !numbers && done < count; done += FILL_BATCH / 2) {
            for (size_t i = done; i < done + FILL_BATCH / 2; i++) {
                scaled[i] = (uint32_t)((words[i] - lowest) >> shift) * factor >> (SCALED_BITS + 1);
            }
        }
        duo_prefetch_upcoming(&sort->hints->upcoming, sort->hints->prefetch_size);
        fill_batch(bins, numbers ? numbers + first : scaled, words, count);
        if ((size_t)(bins->spills_end - bins->spills) > duo_most_spills(sort->count)) {
            return false;
        }
    }
    return true;
}

/* Divides by the stride, of which they are multiples, through the inverse of its odd part. */
INLINE void cursors_to_loads(word *cursors, uint32_t stride) {
    const uint32_t odd = stride / 16;
    uint32_t inverse = odd;
    for (int newton = 0; newton < 4; newton++) {
        inverse *= 2 - odd * inverse;
    }
    for (uint32_t bin = 0; bin < stride; bin++) {
        cursors[bin] = (uint32_t)(((uint32_t)cursors[bin] - bin) / 16 * inverse);
    }
}

/* Leaves the group's bins in `rows` one after another, each sorted and padded to its depth. */
INLINE void sort_bin_group(const bin_table *bins, size_t first, vector *rows) {
    const vector loads = load_vector(bins->cursors + first);
    UNROLLED for (word depth = 0; depth < DUO_BIN_DEPTH; depth++) {
        const vector row = load_vector(bins->entries + (size_t)depth * bins->stride + first);
        rows[depth] = pad_unless_above(row, loads, depth) ^ order_bias;
    }
    sort_columns(rows, DUO_BIN_DEPTH);
    transpose(rows, DUO_BIN_DEPTH);
    convert_rows(rows, DUO_BIN_DEPTH, false, order_bias);
}

/* For a group at the end of the output, or with a bin that overflowed. The words of such a bin
 * gather in the sort's own array. Returns where the group ends. */
static size_t write_group_exactly(const duo_word_sort *sort, bin_table *bins, size_t first,
                                  const word *group, size_t position) {
    for (size_t bin = first; bin < first + LANES; bin++, group += DUO_BIN_DEPTH) {
        const ptrdiff_t load = (ptrdiff_t)bins->cursors[bin];
        UNROLLED for (ptrdiff_t at = 0; at < DUO_BIN_DEPTH; at += LANES) {
            vector keys = load_vector(group + at);
            convert_rows(&keys, 1, sort->floats, (word)sort->flip);
            store_first(row_at((char *)sort->to + position * sizeof(word), (size_t)at / LANES),
                        load - at, keys);
        }
        if (load > DUO_BIN_DEPTH) {
            memcpy((word *)sort->words + position, group, DUO_BIN_DEPTH * sizeof(word));
            bins->cursors[bin] = (word)position + DUO_BIN_DEPTH;
            *bins->overflowed_end++ = (overflowed_bin){(uint32_t)position, (uint32_t)load};
        }
        position += (size_t)load;
    }
    return position;
}

INLINE void empty_bins(const duo_word_sort *sort, bin_table *bins) {
    char *const to = sort->to;
    for (size_t first = 0, position = 0; position < sort->count; first += LANES) {
        const word *const loads = bins->cursors + first;
        const bool exactly = sort->count - position < GROUP_WORDS ||
                             any_bits((vector)(load_vector(loads) > DUO_BIN_DEPTH));
        duo_prefetch_upcoming(&sort->hints->upcoming, sort->hints->prefetch_size);
        vector rows[DUO_BIN_DEPTH];
        sort_bin_group(bins, first, rows);
        if (exactly) {
            _Alignas(64) word group[GROUP_WORDS];
            UNROLLED for (size_t row = 0; row < DUO_BIN_DEPTH; row++) {
                store_vector(group + row * LANES, rows[row]);
            }
            position = write_group_exactly(sort, bins, first, group, position);
            continue;
        }
        convert_rows(rows, DUO_BIN_DEPTH, sort->floats, (word)sort->flip);
        UNROLLED for (size_t row = 0; row < DUO_BIN_DEPTH; row++) {
            const size_t at = row * LANES;
            store_vector(to + (position + at % DUO_BIN_DEPTH) * sizeof(word), rows[row]);
            position += (at + LANES) % DUO_BIN_DEPTH == 0 ? loads[at / DUO_BIN_DEPTH] : 0;
        }
    }
}

/* The entries are free by now, and have room for a quicksort. */
static void sort_overflowed_bins(const duo_word_sort *sort, const bin_table *bins) {
    word *const gathered = sort->words;
    for (const spill *next = bins->spills; next < bins->spills_end; next++) {
        gathered[bins->cursors[(uint32_t)next->cursor % (uint32_t)bins->stride]++] = next->value;
    }
    for (const overflowed_bin *bin = bins->overflowed; bin < bins->overflowed_end; bin++) {
        word *words = gathered + bin->begin;
        if (bin->count > NETWORK_WORDS) {
            words = memcpy(bins->entries, words, bin->count * sizeof(word));
        }
        word_sink sink = sink_at(sort, bin->begin);
        sort_into(&sink, (unsorted){words, bin->count, 0, ~(word)0}, bins->entries + sort->count,
                  0);
    }
}

static bool sort_by_bins(const duo_word_sort *sort, const uint32_t *numbers) {
    bin_table bins = arrange_bins(sort);
    if (!fill_bins(sort, numbers, &bins)) {
        sort->hints->skips = SKIPS_AFTER_OVERFLOW;
        return false;
    }
    cursors_to_loads(bins.cursors, (uint32_t)bins.stride);
    empty_bins(sort, &bins);
    sort_overflowed_bins(sort, &bins);
    return true;
}

#endif

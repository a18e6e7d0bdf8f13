/* Sorts evenly spread keys in one step. A key's radix key picks its bin, without a histogram: bins
 * hold twice their average load. They lie side by side, so a network sorts LANES of them at once
 * with no shuffles. A bin that overflows is sorted again with its spilled packed keys. */
#ifndef DUOSORT_BINS_H
#define DUOSORT_BINS_H

#include "cpu/leaves/workspace-inl.h"

enum { KEYS_PER_PREFETCH = 64, TOGETHER = 4 };

/* Scales a radix key to a *place*: a bin's number above the bits that are left for its packed keys.
 */
typedef struct {
    word lowest;
    unsigned dropped_bits;
    uint32_t factor;
    unsigned place_bits;
    size_t bins;
} bin_scale;

static bin_scale scale_to_bins(const leaf_workspace *workspace) {
    bin_scale scale = {.lowest = workspace->lowest,
                       .place_bits = 32 - duo_bit_width(workspace->count - 1),
                       .bins = workspace->count / BIN_LOAD};
    const uint32_t places = (uint32_t)scale.bins << scale.place_bits;
    /* A factor of 16 or more leaves few bins unused when it is rounded down. */
    scale.dropped_bits = duo_bit_width(workspace->spread / (places / 16));
    scale.factor = places / ((uint32_t)(workspace->spread >> scale.dropped_bits) + 1);
    return scale;
}

INLINE uint32_t place_of(bin_scale scale, word radix_key) {
    return (uint32_t)((radix_key - scale.lowest) >> scale.dropped_bits) * scale.factor;
}

/* Whether 64 of the keys leave no eighth of the range with 20 of them. */
static bool looks_even(const leaf_workspace *workspace) {
    const unsigned shift = duo_bit_width(workspace->spread >> 10);
    const uint32_t factor = (8U << 20) / ((uint32_t)(workspace->spread >> shift) + 1);
    uint64_t eighths = 0; /* a byte for each */
    for (size_t i = 0; i < 64; i++) {
        const word offset = workspace->radix_keys[i * workspace->count / 64] - workspace->lowest;
        eighths += UINT64_C(1) << ((uint32_t)(offset >> shift) * factor >> 20) * 8;
    }
    const uint64_t each = UINT64_MAX / 255;
    return ((eighths + (128 - 20) * each) & 128 * each) == 0;
}

typedef struct {
    uint32_t *cursors; /* each bin's next entry */
    uint32_t *entries;
    uint32_t stride;
    spill *spills; /* the next */
} bin_filler;

/* Loads come before stores as far as they can, so as not to wait behind them. */
INLINE void fill_together(bin_filler *to, const uint32_t *bins, const uint32_t *packed_keys,
                          size_t count, bool prefetches) {
    uint32_t entries[TOGETHER];
    UNROLLED for (size_t i = 0; i < count; i++) { entries[i] = bins[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        uint32_t *const cursor = duo_plainly_addressed(to->cursors + entries[i]);
        entries[i] = *cursor;
        *cursor += to->stride;
        if (prefetches) {
            duo_prefetch_element(to->entries, entries[i], sizeof *to->entries);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(entries[i] < BIN_DEPTH * to->stride, 1)) {
            to->entries[entries[i]] = packed_keys[i];
        } else {
            *to->spills++ = (spill){entries[i] % to->stride, packed_keys[i]};
        }
    }
}

/* Apart, so that it has the registers to itself. */
__attribute__((noinline)) static void fill_batch(bin_filler *filler, const uint32_t *bins,
                                                 const uint32_t *packed_keys, size_t count) {
    bin_filler to = *filler;
    size_t i = 0;
    const size_t grouped = count / TOGETHER * TOGETHER;
    for (const size_t end = duo_prefetches_stores() ? grouped : 0; i < end; i += TOGETHER) {
        fill_together(&to, bins + i, packed_keys + i, TOGETHER, true);
    }
    for (; i < grouped; i += TOGETHER) {
        fill_together(&to, bins + i, packed_keys + i, TOGETHER, false);
    }
    for (; i < count; i++) {
        fill_together(&to, bins + i, packed_keys + i, 1, false);
    }
    filler->spills = to.spills;
}

/* Divides by the stride, of which they are multiples, through the inverse of its odd part. */
static void cursors_to_loads(uint32_t *cursors, uint32_t stride) {
    const uint32_t odd = stride / 16;
    uint32_t inverse = odd;
    for (int newton = 0; newton < 4; newton++) {
        inverse *= 2 - odd * inverse;
    }
    for (uint32_t bin = 0; bin < stride; bin++) {
        cursors[bin] = (cursors[bin] - bin) / 16 * inverse;
    }
}

/* Returns the end of the spills. */
INLINE const spill *fill_bins(const leaf_workspace *workspace, bin_scale scale, bool ordered_keys) {
    const uint32_t stride = (uint32_t)workspace->stride;
    bin_filler filler = {workspace->loads, workspace->entries, stride, workspace->spills};
    for (uint32_t bin = 0; bin < stride; bin++) {
        filler.cursors[bin] = bin;
    }
    for (size_t first = 0; first < workspace->count; first += KEYS_PER_PREFETCH) {
        _Alignas(64) uint32_t bins[KEYS_PER_PREFETCH];
        _Alignas(64) uint32_t made[KEYS_PER_PREFETCH];
        const word *radix_keys = workspace->radix_keys + first;
        for (uint32_t i = 0; i < KEYS_PER_PREFETCH; i++) {
            const uint32_t place = place_of(scale, radix_keys[i]);
            bins[i] = place >> scale.place_bits;
            made[i] = place << (32 - scale.place_bits) | ((uint32_t)first + i);
        }
        duo_prefetch_some(workspace->upcoming);
        fill_batch(&filler, bins, ordered_keys ? (const uint32_t *)radix_keys : made,
                   duo_min(workspace->count - first, KEYS_PER_PREFETCH));
    }
    cursors_to_loads(workspace->loads, stride);
    return filler.spills;
}

/* Sorts LANES bins, and packs them from `packed` on. Returns where they end. */
INLINE size_t sort_bin_group(const leaf_workspace *workspace, size_t first, size_t packed) {
    const uint32_t *const loads = workspace->loads + first;
    const vector load = load_vector(loads);
    vector rows[BIN_DEPTH];
    UNROLLED for (uint32_t depth = 0; depth < BIN_DEPTH; depth++) {
        rows[depth] = load_vector(workspace->entries + depth * workspace->stride + first) |
                      (vector)(load <= depth);
    }
    sort_columns(rows, BIN_DEPTH);
    transpose(rows, BIN_DEPTH);
    uint32_t *const sorted = workspace->sorted;
    UNROLLED for (size_t row = 0; row < BIN_DEPTH; row++) {
        const size_t at = row * LANES;
        store_vector(sorted + packed + at % BIN_DEPTH, rows[row]);
        packed += (at + LANES) % BIN_DEPTH == 0 ? loads[at / BIN_DEPTH] : 0;
    }
    return packed;
}

/* Notes a bin group's overflowed bins, and turns their loads into where their spilled packed keys
 * go. */
static size_t note_overflows(const leaf_workspace *workspace, size_t first, size_t packed,
                             size_t noted) {
    for (uint32_t *load = workspace->loads + first; load < workspace->loads + first + LANES;
         load++) {
        const span bin = {(uint32_t)packed, *load};
        workspace->overflowed[noted] = bin;
        noted += bin.count > BIN_DEPTH;
        *load = bin.begin + BIN_DEPTH;
        packed += bin.count;
    }
    return noted;
}

/* Returns whether the packed keys told all radix keys apart. */
static bool sort_by_bins(const leaf_workspace *workspace) {
    const bin_scale scale = scale_to_bins(workspace);
    const spill *const spills_end = workspace->local_index_bits == 0
                                        ? fill_bins(workspace, scale, true)
                                        : fill_bins(workspace, scale, false);

    size_t overflows = 0;
    for (size_t first = 0, packed = 0; packed < workspace->count; first += LANES) {
        duo_prefetch_some(workspace->upcoming);
        const size_t end = sort_bin_group(workspace, first, packed);
        if (greatest_lane(load_vector(workspace->loads + first)) > BIN_DEPTH) {
            overflows = note_overflows(workspace, first, packed, overflows);
        }
        duo_prefetch_some(workspace->upcoming);
        packed = end;
    }
    for (const spill *next = workspace->spills; next < spills_end; next++) {
        workspace->sorted[workspace->loads[next->bin]++] = next->packed_key;
    }
    for (size_t i = 0; i < overflows; i++) {
        sort_again(workspace, workspace->sorted + workspace->overflowed[i].begin,
                   workspace->overflowed[i].count);
    }
    return workspace->local_index_bits == 0 || scale.dropped_bits == 0;
}

#endif

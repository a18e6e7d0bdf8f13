/* The two passes of a counting sort, for 32-bit words. Equal neighbours would wait for each other
 * at their counter, so where they are common they are taken as one *run*, of a vector at most. */
#ifndef DUOSORT_COUNTING_INL_H
#define DUOSORT_COUNTING_INL_H

#include "cpu/leaves/leaves.h"
#include "cpu/simd/vector.h"

enum { RUN_PROBES = 8 }; /* in a batch; a wrong guess costs only time */

duo_offset_counter ISA_NAME(duo_count_offsets);
duo_number_placer ISA_NAME(duo_place_numbers);

/* Whether over half of some offsets equal the next. Only a whole batch is worth the look. */
INLINE bool has_runs(const uint32_t *offsets, size_t count) {
    size_t equal = 0;
    for (size_t i = 0; count == DUO_BATCH && i < DUO_BATCH; i += DUO_BATCH / RUN_PROBES) {
        equal += offsets[i] == offsets[i + 1];
    }
    return equal > RUN_PROBES / 2;
}

/* Lists where the runs of a whole batch start, and then its end. Returns their number. */
INLINE size_t find_runs(const uint32_t *offsets, uint32_t *starts) {
    size_t runs = 0;
    for (uint32_t done = 0; done < DUO_BATCH; done += LANES) {
        word unused[LANES];
        const vector next = load_vector(offsets + done);
        const vector continues =
            (vector)(next == shuffle(~next, next, (lane_numbers() + LANES - 1) & lanes_from(1)));
        runs += partition_vector(lane_numbers() + done, continues, splat(1), starts + runs, unused);
    }
    starts[runs] = DUO_BATCH;
    return runs;
}

void ISA_NAME(duo_count_offsets)(const uint32_t *offsets, size_t count, uint32_t *counts) {
    if (has_runs(offsets, count)) {
        uint32_t runs[DUO_BATCH + 1];
        for (size_t run = 0, end = find_runs(offsets, runs); run < end; run++) {
            counts[offsets[runs[run]]] += runs[run + 1] - runs[run];
        }
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        counts[offsets[i]]++;
    }
}

void ISA_NAME(duo_place_numbers)(const uint32_t *offsets, size_t count, uint32_t first,
                                 uint32_t *starts, char *to) {
    uint32_t places[DUO_BATCH];
    if (has_runs(offsets, count)) {
        uint32_t runs[DUO_BATCH + 1];
        const size_t end = find_runs(offsets, runs);
        for (size_t run = 0; run < end; run++) {
            uint32_t *const start = &starts[offsets[runs[run]]];
            places[run] = *start;
            *start += runs[run + 1] - runs[run];
            duo_prefetch_element(to, places[run] + (size_t)LANES, sizeof(uint32_t));
        }
        for (size_t run = 0; run < end; run++) {
            store_first(to + places[run] * sizeof(uint32_t), runs[run + 1] - runs[run],
                        lane_numbers() + (first + runs[run]));
        }
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        places[i] = starts[offsets[i]]++;
        duo_prefetch_element(to, places[i], sizeof(uint32_t));
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        duo_store(to + places[i] * sizeof(uint32_t), sizeof(uint32_t), first + i);
    }
}

#endif

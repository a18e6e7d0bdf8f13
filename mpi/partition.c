/* Keys that tie share a bin, so the order within a bin is all that stability needs. */
#include "mpi/partition.h"

#include "mpi/compress.h"

typedef struct {
    const sort_job *job;
    const bin_map *map;
    const lane_tables *lanes; /* NULL unless blocks can be compressed */
} partition;

/* A span's count of each bin, which then becomes its cursor. A histogram to discard follows. */
static uint64_t *table_of(const duosort_mpi_plan *plan, size_t span) {
    return plan->span_tables + span * span_table_length(plan);
}

/* ---- The histogram ---- */

static void count_span(const void *context, size_t first, size_t end, size_t span) {
    const partition *state = context;
    const sort_job *job = state->job;
    uint64_t *histogram = table_of(job->plan, span);
    memset(histogram, 0, job->plan->max_bins * sizeof *histogram);
    for (; first < end; first += BLOCK) {
        uint16_t unkept[BLOCK];
        duo_mpi_find_bins(state->map, first, smaller(BLOCK, end - first),
                          job->bins ? job->bins + first : unkept, histogram);
    }
}

/* Within a bin, the spans follow each other as they do in the input. */
static void place_cursors(const duosort_mpi_plan *plan, size_t bin_count, size_t spans) {
    uint64_t place = 0;
    for (size_t bin = 0; bin < bin_count; bin++) {
        const uint64_t start = place;
        for (size_t span = 0; span < spans; span++) {
            const uint64_t length = table_of(plan, span)[bin];
            table_of(plan, span)[bin] = place;
            place += length;
        }
        plan->own_histogram[bin] = place - start;
    }
}

static void find_candidates(const duosort_mpi_plan *plan, size_t bin_count) {
    MPI_Allreduce(plan->own_histogram, plan->histogram, (int)bin_count, MPI_UINT64_T, MPI_SUM,
                  plan->ranks.comm);
    uint64_t before = 0;
    size_t begin = 0;
    size_t bin = 0;
    for (splitter *cut = plan->splitters; cut < plan->splitters + plan->ranks.size - 1; cut++) {
        for (; bin < bin_count && before + plan->histogram[bin] <= cut->target; bin++) {
            before += plan->histogram[bin];
            begin += (size_t)plan->own_histogram[bin];
        }
        *cut = (splitter){.target = cut->target, .before = before, .begin = begin, .end = begin};
        if (!is_settled(cut)) {
            cut->candidates = plan->histogram[bin];
            cut->end += (size_t)plan->own_histogram[bin];
        }
    }
}

/* ---- The scatter ---- */

typedef struct {
    size_t first;
    size_t count;
    const uint16_t *bins;
} block;

/* As most blocks have where keys are nearly in place. */
static bool has_one_bin(block part) {
    if (part.bins[0] != part.bins[part.count / 2] || part.bins[0] != part.bins[part.count - 1]) {
        return false;
    }
    uint16_t differences = 0;
    for (size_t i = 0; i < part.count; i++) {
        differences |= (uint16_t)(part.bins[i] ^ part.bins[0]);
    }
    return differences == 0;
}

static void copy_block(const moving_column *array, block part, size_t place) {
    if (array->input) {
        memcpy(array->sent + place * array->size, array->input + part.first * array->size,
               part.count * array->size);
        return;
    }
    for (size_t i = 0; i < part.count; i++) {
        ((uint64_t *)array->sent)[place + i] = array->first_index + part.first + i;
    }
}

static void scatter_block(const moving_column *array, block part, const uint64_t *places) {
    if (array->input) {
        duo_mpi_scatter(array->sent, array->input + part.first * array->size, array->size, places,
                        part.count, 1);
        return;
    }
    for (size_t i = 0; i < part.count; i++) {
        ((uint64_t *)array->sent)[places[i]] = array->first_index + part.first + i;
    }
}

static void find_places(block part, uint64_t *cursors, uint64_t *places) {
    size_t first = 0;
    for (; first + BATCH <= part.count; first += BATCH) {
        size_t bins[BATCH];
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++) {
            bins[i] = part.bins[first + i];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++) {
            places[first + i] = cursors[bins[i]]++;
        }
    }
    for (; first < part.count; first++) {
        places[first] = cursors[part.bins[first]]++;
    }
}

/* Fetches the lines that the next block will write, if its elements spread evenly over the ranks.
 * Processors follow only a few streams of stores by themselves. */
static void prefetch_bins(const moving_column *array, const uint64_t *cursors, size_t bin_count,
                          size_t ranks) {
    const size_t share = BLOCK * array->size / ranks;
    for (size_t bin = 0; bin < bin_count && share >= CACHE_LINE; bin++) {
        for (size_t at = 0; at < share; at += CACHE_LINE) {
            __builtin_prefetch(array->sent + cursors[bin] * array->size + share + at, 1);
        }
    }
}

static void move_block(const partition *state, block part, uint64_t *cursors) {
    const sort_job *job = state->job;
    const moving_column *const columns = job->plan->columns;
    if (has_one_bin(part)) {
        for (size_t i = 0; i < job->column_count; i++) {
            copy_block(&columns[i], part, (size_t)cursors[part.bins[0]]);
        }
        cursors[part.bins[0]] += part.count;
        return;
    }
#ifdef HAVE_X86_LEAVES
    if (state->lanes && part.count == BLOCK) {
        duo_mpi_compress(job, state->lanes, part.first, part.bins, state->map->threshold_count + 1,
                         cursors);
        return;
    }
#endif
    uint64_t places[BLOCK];
    find_places(part, cursors, places);
    for (size_t i = 0; i < job->column_count; i++) {
        scatter_block(&columns[i], part, places);
        prefetch_bins(&columns[i], cursors, state->map->threshold_count + 1, job->plan->ranks.size);
    }
}

static void scatter_span(const void *context, size_t first, size_t end, size_t span) {
    const partition *state = context;
    const sort_job *job = state->job;
    uint64_t *cursors = table_of(job->plan, span);
    for (; first < end; first += BLOCK) {
        uint16_t unkept[BLOCK];
        const block part = {first, smaller(BLOCK, end - first),
                            job->bins ? job->bins + first : unkept};
        if (!job->bins) {
            duo_mpi_find_bins(state->map, first, part.count, unkept, cursors + job->plan->max_bins);
        }
        move_block(state, part, cursors);
    }
}

void duo_mpi_partition(const sort_job *job, const bin_map *map) {
    const duosort_mpi_plan *plan = job->plan;
    const size_t bin_count = map->threshold_count + 1;
    partition state = {job, map, NULL};
    lane_tables lanes;
    if (duo_mpi_can_compress(job, bin_count)) {
        duo_mpi_make_lane_tables(&lanes);
        state.lanes = &lanes;
    }
    duo_mpi_run_spans(plan->threads, job->count, count_span, &state);
    place_cursors(plan, bin_count, duo_mpi_span_count(plan->threads, job->count));
    duo_mpi_run_spans(plan->threads, job->count, scatter_span, &state);
    find_candidates(plan, bin_count);
}

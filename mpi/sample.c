/* Chooses the thresholds of the bins. */
#include "mpi/bins.h"
#include "mpi/selection.h"

#include <stdlib.h>

enum {
    /* The share of elements that become candidates is about the square root of 4 * ranks^2 over
     * the number of samples: 2% with so many for each pair of ranks. */
    SAMPLES_PER_PAIR = 8192,
    MIN_STRIDE = 32, /* a larger sample would cost more to sort than it saves */
    MAX_BINS = UINT16_MAX + 1
};

/* A splitter has two ends, and each may be a frequent word that has a threshold on either side. */
size_t duo_mpi_max_bins(size_t ranks) { return (size_t)1 << bit_width(4 * ranks - 1); }

/* One from each stretch of `stride` elements. A multiplicative hash picks it, so that periodic keys
 * do not fool the sample. */
static size_t sampled_element(size_t i, uint64_t stride) {
    return (size_t)(i * stride + (i * UINT64_C(0x9e3779b97f4a7c15) >> 32) % stride);
}

static duosort_status draw_sample(const sort_job *job, const bin_map *map, uint64_t stride,
                                  uint64_t *sample) {
    enum { AHEAD = 16 }; /* cache misses that a core has in flight */
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = (size_t)(job->count / stride);
    arrays.keys = sample;
    for (size_t i = 0; i < arrays.count; i++) {
        const size_t later = sampled_element(smaller(i + AHEAD, arrays.count - 1), stride);
        __builtin_prefetch(map->keys[0] + later * job->plan->columns[0].size);
        sample[i] = word_at(map->words, 0, map->keys, sampled_element(i, stride));
    }
    return duosort_sort(job->plan->sample_plan, &arrays);
}

/* In integers, so that ranks with different rounding modes agree. */
static uint64_t square_root(uint64_t number) {
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 31; bit > 0; bit /= 2) {
        root += (root + bit) * (root + bit) <= number ? bit : 0;
    }
    return root;
}

/* Puts two splitters of the sample around each of the job's, at 2.5 to 3.5 standard deviations. */
static void surround_targets(const sort_job *job, uint64_t stride, uint64_t samples,
                             const selection *search) {
    for (size_t i = 0; i < search->splitter_count; i++) {
        const uint64_t scaled = job->plan->splitters[i / 2].target / stride;
        const uint64_t before = scaled < samples ? scaled : samples - 1;
        const uint64_t after = samples - 1 - before;
        const uint64_t margin = 5 * square_root(before < after ? before : after) / 2;
        const uint64_t low = before > margin ? before - margin : 0;
        const uint64_t high = before + (after > margin ? margin : after);
        search->splitters[i] = (splitter){.target = i % 2 == 0 ? low : high,
                                          .candidates = samples,
                                          .end = (size_t)(job->count / stride)};
    }
}

/* A frequent word gets a bin of its own, which is then quick to sort. */
static size_t list_thresholds(const selection *search, uint64_t *thresholds) {
    size_t count = 0;
    for (size_t i = 0; i < search->splitter_count; i++) {
        const splitter *cut = &search->splitters[i];
        const bool is_frequent = cut->low == cut->high && cut->candidates > search->tolerance;
        if ((i % 2 == 0 || is_frequent || is_settled(cut)) && cut->low > 0) {
            thresholds[count++] = cut->low - 1;
        }
        if (is_frequent || (i % 2 == 1 && !is_settled(cut))) {
            thresholds[count++] = cut->high;
        }
    }
    return count;
}

static int compare_words(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Sorts them, drops repeats, and thins them out if a bin's number could not hold them. */
static size_t order_thresholds(uint64_t *thresholds, size_t count) {
    qsort(thresholds, count, sizeof *thresholds, compare_words);
    size_t kept = 0;
    for (size_t i = 0; i < count; i += count / MAX_BINS + 1) {
        if (kept == 0 || thresholds[i] > thresholds[kept - 1]) {
            thresholds[kept++] = thresholds[i];
        }
    }
    return smaller(kept, MAX_BINS - 1);
}

duosort_status duo_mpi_make_bins(const sort_job *job, bin_map *map) {
    const duosort_mpi_plan *plan = job->plan;
    const size_t ranks = plan->ranks.size;
    *map = (bin_map){.words = &plan->words, .thresholds = plan->thresholds};
    for (size_t i = 0; i < job->key_arrays; i++) {
        map->keys[i] = plan->columns[i].input;
    }
    const uint64_t stride = MIN_STRIDE + job->total / SAMPLES_PER_PAIR / ranks / ranks;
    uint64_t samples = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        samples += plan->requests[rank].count / stride;
    }
    if (samples > 0 && ranks > 1) {
        uint64_t *sample = (uint64_t *)plan->columns[0].sent;
        TRY(agree(&plan->ranks, draw_sample(job, map, stride, sample)));
        const selection search = {.plan = plan,
                                  .splitters = plan->sample_splitters,
                                  .splitter_count = 2 * (ranks - 1),
                                  .tolerance = square_root(samples / ranks) / 2,
                                  .words = sample};
        surround_targets(job, stride, samples, &search);
        duo_mpi_select_by_word(&search);
        map->threshold_count =
            order_thresholds(plan->thresholds, list_thresholds(&search, plan->thresholds));
    }
    for (size_t i = map->threshold_count; i < 2 * plan->max_bins; i++) {
        plan->thresholds[i] = UINT64_MAX;
    }
    duo_mpi_prepare_search(map);
    return DUOSORT_OK;
}

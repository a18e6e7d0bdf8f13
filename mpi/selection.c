/* A radix select for all splitters at once. Word by word, global histograms of a digit narrow the
 * candidates, until a target falls between two digits or the candidates all tie. Every decision
 * comes from reduced numbers, so all ranks take the same rounds. */
#include "mpi/selection.h"

/* Latency outweighs the bytes of a reduction up to about 4096 counts. Below 4 bits, the further
 * rounds would cost more than the shorter ones save. */
unsigned duo_mpi_digit_bits(size_t ranks) { return ranks <= 16 ? 8 : ranks <= 64 ? 6 : 4; }

static uint64_t word_of(const selection *state, size_t element) {
    return state->words ? state->words[element]
                        : word_at(&state->plan->words, state->word, state->keys, element);
}

/* One round, which is the only one for a word in which the candidates tie. */
static void find_ranges(const selection *state) {
    splitter *cuts = state->splitters;
    uint64_t *maxima = state->plan->histogram;
    for (size_t i = 0; i < state->splitter_count; i++) {
        const bool has_any = cuts[i].begin < cuts[i].end;
        maxima[2 * i] = has_any ? ~word_of(state, cuts[i].begin) : 0;
        maxima[2 * i + 1] = has_any ? word_of(state, cuts[i].end - 1) : 0;
    }
    duo_mpi_find_maxima(&state->plan->ranks, maxima, 2 * state->splitter_count);
    for (size_t i = 0; i < state->splitter_count; i++) {
        cuts[i].low = ~maxima[2 * i];
        cuts[i].high = maxima[2 * i + 1];
    }
}

/* The bits below the digit, which is taken from a word's distance to `low`. */
static unsigned shift_of(const selection *state, const splitter *cut) {
    const unsigned width = bit_width(cut->high - cut->low);
    return width > state->plan->digit_bits ? width - state->plan->digit_bits : 0;
}

/* One binary search for each digit that occurs. */
static void count_digits(const selection *state, const splitter *cut, uint64_t *counts) {
    const unsigned shift = shift_of(state, cut);
    memset(counts, 0, sizeof *counts << state->plan->digit_bits);
    for (size_t first = cut->begin; first < cut->end;) {
        const uint64_t digit = (word_of(state, first) - cut->low) >> shift;
        size_t past = first + 1;
        for (size_t limit = cut->end; past < limit;) {
            const size_t middle = past + (limit - past) / 2;
            if ((word_of(state, middle) - cut->low) >> shift == digit) {
                past = middle + 1;
            } else {
                limit = middle;
            }
        }
        counts[digit] = past - first;
        first = past;
    }
}

static void keep_digit_of_target(const selection *state, splitter *cut, const uint64_t *own_counts,
                                 const uint64_t *counts) {
    const unsigned shift = shift_of(state, cut);
    uint64_t digit = 0;
    for (; cut->before + counts[digit] <= cut->target; digit++) {
        cut->before += counts[digit];
        cut->begin += (size_t)own_counts[digit];
    }
    cut->candidates = counts[digit];
    cut->end = cut->begin + (size_t)own_counts[digit];
    cut->low += digit << shift;
    if (cut->high - cut->low > low_ones(shift)) {
        cut->high = cut->low + low_ones(shift);
    }
}

static bool is_narrowing(const selection *state, const splitter *cut) {
    return !is_settled(cut) && cut->candidates > state->tolerance && cut->low < cut->high;
}

/* One round for the splitters that need it. Returns false if none does. */
static bool narrow(const selection *state) {
    const duosort_mpi_plan *plan = state->plan;
    const size_t digits = (size_t)1 << plan->digit_bits;
    splitter *const last = state->splitters + state->splitter_count;
    size_t length = 0;
    for (const splitter *cut = state->splitters; cut < last; cut++) {
        if (is_narrowing(state, cut)) {
            count_digits(state, cut, plan->own_histogram + length);
            length += digits;
        }
    }
    if (length == 0) {
        return false;
    }
    MPI_Allreduce(plan->own_histogram, plan->histogram, (int)length, MPI_UINT64_T, MPI_SUM,
                  plan->ranks.comm);
    size_t start = 0;
    for (splitter *cut = state->splitters; cut < last; cut++) {
        if (is_narrowing(state, cut)) {
            keep_digit_of_target(state, cut, plan->own_histogram + start, plan->histogram + start);
            start += digits;
        }
    }
    return true;
}

void duo_mpi_select_by_word(const selection *state) {
    find_ranges(state);
    while (narrow(state)) {
    }
}

static bool all_are_settled(const selection *state) {
    for (size_t i = 0; i < state->splitter_count; i++) {
        if (!is_settled(&state->splitters[i])) {
            return false;
        }
    }
    return true;
}

/* Of candidates that tie, those on lower ranks go first. */
static void cut_ties(const selection *state) {
    const duosort_mpi_plan *plan = state->plan;
    uint64_t *own = plan->own_histogram;
    uint64_t *on_lower_ranks = plan->histogram;
    for (size_t i = 0; i < state->splitter_count; i++) {
        own[i] = state->splitters[i].end - state->splitters[i].begin;
    }
    MPI_Exscan(own, on_lower_ranks, (int)state->splitter_count, MPI_UINT64_T, MPI_SUM,
               plan->ranks.comm);
    for (size_t i = 0; i < state->splitter_count; i++) {
        splitter *cut = &state->splitters[i];
        const uint64_t before = cut->before + (plan->ranks.rank > 0 ? on_lower_ranks[i] : 0);
        const uint64_t missing = cut->target > before ? cut->target - before : 0;
        cut->begin += (size_t)(missing < own[i] ? missing : own[i]);
    }
}

void duo_mpi_find_cuts(const sort_job *job) {
    const duosort_mpi_plan *plan = job->plan;
    selection state = {plan, plan->splitters, .splitter_count = plan->ranks.size - 1};
    for (size_t i = 0; i < job->key_arrays; i++) {
        state.keys[i] = plan->columns[i].sent;
    }
    for (; state.word < plan->words.count && !all_are_settled(&state); state.word++) {
        duo_mpi_select_by_word(&state);
    }
    if (!all_are_settled(&state)) {
        cut_ties(&state);
    }
    uint64_t *sent = plan->pattern.sent;
    sent[0] = 0;
    for (size_t i = 0; i < state.splitter_count; i++) {
        sent[i + 1] = plan->splitters[i].begin;
    }
    sent[plan->ranks.size] = job->count;
}

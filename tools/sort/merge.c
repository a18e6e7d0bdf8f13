/* Each run has a *window* of its next records in memory. Of the runs that have more on disk, the
 * one whose window ends first gives the *bound*: nothing that is still on disk comes before that
 * record. So each round takes all records up to the bound from every window, and has the library
 * merge them. Every comparison is the library's too, so the order is stated only once. */
#include "tools/sort/merge.h"

#include "tools/progress.h"
#include "tools/sort/encoding.h"
#include "tools/sort/sorter.h"

#include <stdlib.h>

enum {
    BATCHES = 3,                  /* the windows, and the two of the pipeline */
    GOOD_WINDOW_SIZE = 256 << 10, /* with fewer bytes, seeks cost more than another pass would */
    GOOD_WINDOW_COUNT = 8,        /* with fewer records, finding the bound does */
    ONE_PASS_RATIO = 100          /* but the manual promises one pass to so many times the memory */
};

typedef struct {
    uint64_t next; /* the part that is still on disk */
    uint64_t end;
    size_t start; /* the window, in the batch of all windows */
    size_t stop;
    size_t cut;      /* what lies before this is within the bound */
    size_t searched; /* what lies from this on is not */
} cursor;

typedef struct {
    const sort_job *job;
    sorter merger;
    duosort_plan *ranker; /* of the keys alone, for the thread that fills batches */
    batch windows;

    const run_list *runs;
    cursor *cursors;
    size_t run_count;
    uint32_t *ranks; /* of each probe */
    uint64_t wanted; /* how many more records --top keeps */
    batch_sink sink;
} merge;

/* ---- Windows ---- */

/* Only a window that is half empty is refilled, so that reads stay large. */
static void refill(merge *state, size_t run) {
    cursor *at = &state->cursors[run];
    const size_t room = state->windows.capacity / state->run_count;
    const size_t left = at->stop - at->start;
    if (left > room / 2 || at->next == at->end) {
        return;
    }
    const size_t count = lesser(room - left, at->end - at->next);
    move_elements(&state->windows, run * room, &state->windows, at->start, left);
    at->start = run * room;
    read_runs(state->runs, at->next, count, &state->windows, at->start + left);
    at->stop = at->start + left + count;
    at->next += count;
}

/* ---- The bound. A *probe* is a copy of one key, in a batch that is about to be filled. ---- */

static void set_probe(const merge *state, batch *probes, size_t probe, size_t index) {
    const column keys = key_column_of(state->job);
    memcpy(element_at(probes, keys, probe), element_at(&state->windows, keys, index),
           state->job->widths[keys]);
}

static void rank_probes(const merge *state, const batch *probes, size_t count) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = count;
    arrays.keys = probes->columns[key_column_of(state->job)];
    arrays.inverse = state->ranks;
    require_ok(duosort_sort(state->ranker, &arrays));
}

static bool has_more(const cursor *at) { return at->next < at->end; }

/* The run count if no run has more. */
static size_t find_bounding_run(const merge *state, batch *probes) {
    size_t count = 0;
    for (size_t run = 0; run < state->run_count; run++) {
        if (has_more(&state->cursors[run])) {
            set_probe(state, probes, count++, state->cursors[run].stop - 1);
        }
    }
    rank_probes(state, probes, count);
    size_t run = 0;
    for (size_t probe = 0; run < state->run_count; run++) {
        if (has_more(&state->cursors[run]) && state->ranks[probe++] == 0) {
            break;
        }
    }
    return run;
}

static bool is_searching(const cursor *at) { return at->cut < at->searched; }

static size_t middle(const cursor *at) { return at->cut + (at->searched - at->cut) / 2; }

/* One step of a binary search in every window. The sort is stable, so the records that tie with the
 * bound are within it in the runs up to `last_tied`. False once all searches are done. */
static bool narrow_cuts(merge *state, batch *probes, size_t bound, size_t last_tied) {
    size_t count = 0;
    size_t bound_probe = 0;
    for (size_t run = 0; run < state->run_count; run++) {
        if (is_searching(&state->cursors[run])) {
            set_probe(state, probes, count++, middle(&state->cursors[run]));
        }
        if (run == last_tied) {
            bound_probe = count++;
            set_probe(state, probes, bound_probe, bound);
        }
    }
    rank_probes(state, probes, count);
    for (size_t run = 0, probe = 0; run < state->run_count; probe += run++ == last_tied) {
        cursor *at = &state->cursors[run];
        if (is_searching(at) && state->ranks[probe++] < state->ranks[bound_probe]) {
            at->cut = middle(at) + 1;
        } else if (is_searching(at)) {
            at->searched = middle(at);
        }
    }
    return count > 1;
}

static void find_cuts(merge *state, batch *probes) {
    const size_t bounding = find_bounding_run(state, probes);
    const bool is_bounded = bounding < state->run_count;
    for (size_t run = 0; run < state->run_count; run++) {
        cursor *at = &state->cursors[run];
        at->cut = is_bounded && run != bounding ? at->start : at->stop;
        at->searched = at->stop;
    }
    /* With --unique no run has a key twice, so all that tie with the bound are in the windows. They
     * are taken together, and then no group spans two rounds. */
    const size_t last_tied = state->job->options->unique ? state->run_count - 1 : bounding;
    while (is_bounded && narrow_cuts(state, probes, state->cursors[bounding].stop - 1, last_tied)) {
    }
}

/* ---- Rounds ---- */

static void fill_round(void *argument, batch *part) {
    merge *state = argument;
    part->count = part->segment_count = 0;
    if (state->wanted == 0) {
        return;
    }
    for (size_t run = 0; run < state->run_count; run++) {
        refill(state, run);
    }
    find_cuts(state, part);
    if (!part->segment_offsets) {
        part->segment_offsets = allocate(state->run_count + 1, sizeof *part->segment_offsets);
    }
    for (cursor *at = state->cursors; at < state->cursors + state->run_count; at++) {
        if (at->cut > at->start) {
            move_elements(part, part->count, &state->windows, at->start, at->cut - at->start);
            part->count += at->cut - at->start;
            part->segment_offsets[++part->segment_count] = (uint32_t)part->count;
            at->start = at->cut;
        }
    }
}

static void order_round(void *argument, batch *part) {
    merge_batch(&((const merge *)argument)->merger, part);
}

static void put_round(void *argument, const batch *part) {
    merge *state = argument;
    batch wanted = *part;
    wanted.count = lesser(part->count, state->wanted);
    state->wanted -= wanted.count;
    state->sink.put(state->sink.state, &wanted);
}

static void merge_some(merge *state, size_t first, size_t count, batch_sink sink) {
    state->run_count = count;
    state->wanted = state->job->options->top;
    state->sink = sink;
    state->cursors = allocate(count, sizeof *state->cursors);
    state->ranks = allocate(count + 1, sizeof *state->ranks);
    for (size_t i = 0; i < count; i++) {
        state->cursors[i].next = run_start(state->runs, first + i);
        state->cursors[i].end = run_start(state->runs, first + i + 1);
    }
    run_pipeline(&(pipeline){fill_round, order_round, state, {put_round, state}}, state->job,
                 state->windows.capacity);
    free(state->cursors);
    free(state->ranks);
}

/* ---- Passes ---- */

/* How many runs are merged at once. Each needs room for a record, and the bound for one more. */
static size_t choose_fan_in(const sort_job *job, size_t runs, size_t capacity) {
    /* A run is at least as long as a batch of the merge. */
    const size_t promised = (job->bound / job->widths[RECORDS] / capacity + 1) * ONE_PASS_RATIO;
    if (runs <= promised && runs < capacity) {
        return runs;
    }
    const size_t for_disk = greater(promised, capacity * stored_width(job) / GOOD_WINDOW_SIZE);
    return greater(lesser(for_disk, capacity / GOOD_WINDOW_COUNT), 2);
}

static unsigned count_passes(size_t runs, size_t fan_in) {
    unsigned passes = 1;
    for (; runs > fan_in; runs = (runs - 1) / fan_in + 1) {
        passes++;
    }
    return passes;
}

/* Merges neighbours, which keeps records that tie in order, into as few runs as the fan-in allows.
 */
static void merge_to_longer_runs(merge *state, run_list *runs, size_t fan_in) {
    run_list longer = no_runs(state->job);
    for (size_t first = 0; first < runs->count; first += fan_in) {
        merge_some(state, first, lesser(fan_in, runs->count - first), open_run(&longer));
        end_run(&longer, state->job);
    }
    discard_runs(runs);
    *runs = longer;
}

static duosort_plan *make_ranker(const sort_job *job) {
    duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS];
    duosort_desc desc = describe_keys(&job->contents->keys, job->widths[RECORDS], later_keys);
    desc.flags = DUOSORT_KEEP_KEYS;
    duosort_plan *plan;
    require_ok(duosort_plan_create(job->cpu_context, &desc, &plan));
    return plan;
}

void merge_runs(const sort_job *job, run_list *runs, batch_sink sink, double later_work) {
    merge state = {
        .job = job, .merger = open_merger(job), .ranker = make_ranker(job), .runs = runs};
    state.windows = make_batch(job, batch_capacity(&state.merger, BATCHES));
    const size_t fan_in = choose_fan_in(job, runs->count, state.windows.capacity);
    const unsigned passes = count_passes(runs->count, fan_in);
    job->report->runs += runs->count;
    job->report->merge_passes = (unsigned)greater(job->report->merge_passes, passes);
    progress_phase("merging runs");
    progress_expect(2.0 * passes * (double)(run_start(runs, runs->count) * stored_width(job)) +
                    later_work);
    for (unsigned pass = 1; pass < passes; pass++) {
        merge_to_longer_runs(&state, runs, fan_in);
    }
    merge_some(&state, 0, runs->count, sink);

    free_batch(&state.windows);
    duosort_plan_destroy(state.ranker);
    close_sorter(&state.merger);
    discard_runs(runs);
}

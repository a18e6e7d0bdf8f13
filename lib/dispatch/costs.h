/* Predicts how long each backend takes over a sort of host arrays, learns from the sorts that are
 * timed, and decides between them.
 *
 * Starting a GPU is a ski-rental problem: it is started once the sorts that went without it have
 * lost as much time as starting takes. Whatever the program does next, that loses at most twice
 * what foresight would. Allocating a plan's buffers is decided in the same way. */
#ifndef DUOSORT_COSTS_H
#define DUOSORT_COSTS_H

#include "lib/core/backend.h"
#include "lib/dispatch/key_class.h"

#include <stdatomic.h>

enum {
    DUO_MIN_TIMED = 4096, /* fewer keys take less than a trip to a device, and go untimed */
    DUO_SORT_KINDS = 32, /* wide keys, floats, a payload, segments and several parts, each or not */
    DUO_COUNT_CLASSES = 40 /* one for each power of two, past any memory */
};

typedef struct {
    _Atomic float correction;   /* measured over modelled time; 0 before the first */
    _Atomic float latest;       /* seconds */
    _Atomic float latest_ratio; /* the same over the modelled time */
    _Atomic float late_seconds; /* of timings that were taken again, since the last trial */
    atomic_uint timings;
    atomic_uint sorts_since_timed; /* sorts since the last timing */
} duo_timings;

/* What a context has learnt. Threads may lose each other's updates, which only delays the learning.
 */
typedef struct {
    duo_timings cpu[DUO_SORT_KINDS][DUO_KEY_CLASSES][DUO_COUNT_CLASSES];
    duo_timings gpu[DUO_SORT_KINDS][DUO_COUNT_CLASSES];
    _Atomic float lost; /* seconds that a started GPU would have saved */
    atomic_bool has_sorted;
} duo_costs;

typedef struct {
    size_t room; /* the most keys that the plan has had buffers for */
    double lost; /* seconds that larger buffers would have saved */
    /* Keys of one class still differ, so a plan that repeats a sort times the CPU for itself. */
    const duo_timings *repeated; /* the context's entry for that sort */
    unsigned repeats;
    duo_timings own;
    unsigned quick_sorts; /* its latest in a row that were quicker than any trip to a GPU */
    size_t quick_count;   /* the keys of the last one */
} duo_plan_costs;

typedef struct {
    duo_costs *context;
    duo_plan_costs *plan;
    const duo_job *job;
    unsigned threads;
    unsigned key_class;
} duo_cost_query;

typedef enum { DUO_GPU_CLOSED, DUO_GPU_OPEN, DUO_GPU_READY } duo_gpu_state;

typedef struct {
    duosort_backend backend;
    const char *reason;
} duo_choice;

/* Whether the plan's sorts of this count keep being so quick on the CPU that a decision would add a
 * tenth to them. */
bool duo_stays_quick(const duo_plan_costs *plan, size_t count);

void duo_note_time(duo_plan_costs *plan, size_t count, double seconds);

/* Whether a GPU could be the faster for some keys, so that they are worth a sample. */
bool duo_keys_matter(duo_cost_query at);

/* The seconds that the job takes once everything is started and allocated. */
double duo_predict(duo_cost_query at, duosort_backend backend);

void duo_learn(duo_cost_query at, duosort_backend backend, double seconds);

duo_choice duo_decide(duo_cost_query at, duo_gpu_state state);

#endif

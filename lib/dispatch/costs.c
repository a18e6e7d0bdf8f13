#include "lib/dispatch/costs.h"

#include "lib/core/base.h"

/* Seconds, and bytes a second, on a recent server. They only have to be right to a factor of two.
 */
static const double opening_seconds = 1.0;
static const double building_seconds = 2.0;
static const double allocating_seconds = 500e-6;
static const double allocating_rate = 2e9;
static const double round_trip = 80e-6;
static const double bus_rate = 45e9;
static const double copying_rate = 9e9; /* of one thread */
static const double gpu_sorting_rate = 200e9;
static const double cpu_per_key = 0.8e-9;
static const double cpu_per_byte = 0.55e-9;
static const double ordered_share = 0.2; /* of the time for other keys */
static const double thread_gain = 0.7;   /* what each further thread adds to the speed of one */
static const double bus_crossings = 1.5; /* there and back, in part hidden behind the copies */
static const double timing_noise =
    10e-3; /* what a first launch or a lost time slice adds to a timing */

/* Ratios of predicted times. Within the first, noise could reverse the order. Within the second,
 * the model's error could. */
static const double close_ratio = 1.5;
static const double possible_ratio = 3;

enum {
    KEYS_PER_THREAD = 65536, /* for a further thread to pay in full */
    BORROWING_DISTANCE = 4,  /* classes of count, past which caches make timings unlike */
    OUTLIER_RATIO = 3,       /* a longer timing counts as only so many times the estimate... */
    SMOOTHING = 8,           /* ...and moves it by one part in so many */
    REPEATS = 3,             /* a plan that is made for a sort or two would spend them on trials */
    QUICK_SORTS = 8,         /* in a row, so that keys which alternate are still looked at */
    COPYING_THREADS = 6,     /* enough to fill the memory bus */
    FIRST_TRIALS = 2,  /* a backend that may be the faster gets so many sorts to prove it... */
    CLOSE_TRIALS = 8,  /* ...or so many where noise could decide... */
    RETRIAL_SHARE = 64 /* ...and then one part in so many of the time, as things may change */
};

static size_t payload_size(const duo_job *job) {
    const bool indexed = job->arrays[DUO_PERMUTATION].memory || job->arrays[DUO_INVERSE].memory;
    size_t later_keys = 0;
    for (duo_role role = DUO_ROLES; role < job->array_count; role++) {
        later_keys += job->widths[role];
    }
    return job->format->record_size - job->format->key_size + later_keys + job->format->value_size +
           (indexed ? job->format->index_size : 0);
}

static double data_size(const duo_job *job) {
    return (double)job->count * (double)(job->format->key_size + payload_size(job));
}

static double modelled(duo_cost_query at, duosort_backend backend) {
    const double bytes = data_size(at.job);
    if (backend == DUOSORT_BACKEND_CPU) {
        const double threads = (double)duo_min(at.threads, at.job->count / KEYS_PER_THREAD + 1);
        return (at.key_class & DUO_KEYS_ORDERED ? ordered_share : 1) *
               (cpu_per_key * (double)at.job->count + cpu_per_byte * bytes) /
               (1 + thread_gain * (threads - 1));
    }
    const double copiers = (double)duo_min(at.threads, COPYING_THREADS);
    return round_trip +
           bytes * (bus_crossings / bus_rate + 2 / (copiers * copying_rate) + 1 / gpu_sorting_rate);
}

static duo_timings *timings_of(duo_cost_query at, duosort_backend backend) {
    const duo_format *format = at.job->format;
    const int kind = (format->key_size > 4) | format->is_float << 1 |
                     (payload_size(at.job) > 0) << 2 | (at.job->segment_count > 0) << 3 |
                     !format->is_simple << 4;
    return backend == DUOSORT_BACKEND_CPU ? at.context->cpu[kind][at.key_class]
                                          : at.context->gpu[kind];
}

static size_t count_class(duo_cost_query at) {
    return duo_min(duo_bit_width(at.job->count), DUO_COUNT_CLASSES - 1);
}

/* The plan's own timings of this sort on the CPU. NULL unless it keeps repeating it. */
static duo_timings *own_timings(duo_cost_query at, duosort_backend backend) {
    return backend == DUOSORT_BACKEND_CPU && at.plan->repeats >= REPEATS &&
                   at.plan->repeated == &timings_of(at, backend)[count_class(at)]
               ? &at.plan->own
               : NULL;
}

static void count_repeat(duo_cost_query at) {
    const duo_timings *entry = &timings_of(at, DUOSORT_BACKEND_CPU)[count_class(at)];
    if (at.plan->repeated != entry) {
        at.plan->repeated = entry;
        at.plan->repeats = 0;
        at.plan->own = (duo_timings){0};
    }
    at.plan->repeats += at.plan->repeats < REPEATS;
}

bool duo_stays_quick(const duo_plan_costs *plan, size_t count) {
    return plan->quick_sorts == QUICK_SORTS && count <= plan->quick_count;
}

void duo_note_time(duo_plan_costs *plan, size_t count, double seconds) {
    const bool is_quick = seconds < round_trip / 2;
    plan->quick_sorts = is_quick ? (unsigned)duo_min(plan->quick_sorts + 1, QUICK_SORTS) : 0;
    plan->quick_count = count;
}

bool duo_keys_matter(duo_cost_query at) {
    return possible_ratio * modelled(at, DUOSORT_BACKEND_CPU) > round_trip;
}

/* A count that has not been timed borrows from the nearest that has. */
double duo_predict(duo_cost_query at, duosort_backend backend) {
    const duo_timings *known = timings_of(at, backend);
    const size_t here = count_class(at);
    const duo_timings *own = own_timings(at, backend);
    float correction = own ? own->correction : 0;
    for (size_t distance = 0; distance <= BORROWING_DISTANCE && correction == 0; distance++) {
        correction = known[duo_min(here + distance, DUO_COUNT_CLASSES - 1)].correction;
        correction = correction > 0 ? correction : known[here - duo_min(distance, here)].correction;
    }
    return modelled(at, backend) * (correction > 0 ? correction : 1);
}

/* Whatever disturbs a timing makes it longer, so a shorter one is believed at once, and a longer
 * one only after another. A device's first sort after a pause is often slow. */
static void add_timing(duo_timings *here, double seconds, double modelled_seconds) {
    const float before = here->correction;
    const float ratio = (float)(seconds / modelled_seconds);
    const float latest = here->latest_ratio;
    const float now = latest > 0 && latest < ratio ? latest : ratio;
    const float capped = now < OUTLIER_RATIO * before ? now : OUTLIER_RATIO * before;
    here->correction = before == 0 || now < before ? now : before + (capped - before) / SMOOTHING;
    here->timings++;
    here->latest = (float)seconds;
    here->latest_ratio = ratio;
    here->sorts_since_timed = 0;
}

void duo_learn(duo_cost_query at, duosort_backend backend, double seconds) {
    count_repeat(at);
    add_timing(&timings_of(at, backend)[count_class(at)], seconds, modelled(at, backend));
    if (own_timings(at, backend)) {
        add_timing(own_timings(at, backend), seconds, modelled(at, backend));
    }
    at.context->has_sorted = true;
    if (backend == DUOSORT_BACKEND_OPENCL) {
        at.plan->room = duo_max(at.plan->room, at.job->count);
    }
}

/* Whether the backend that is predicted to be slower is due to be timed again. */
static bool is_due(duo_timings *slower, double its_seconds, double best_seconds) {
    const bool too_close_to_call =
        its_seconds < close_ratio * best_seconds && its_seconds < timing_noise;
    const bool may_win = its_seconds < possible_ratio * best_seconds + timing_noise;
    if (may_win && slower->timings < (too_close_to_call ? CLOSE_TRIALS : FIRST_TRIALS)) {
        return true;
    }
    /* It may have lost only by starting late, as it would again after any pause. */
    if (too_close_to_call && slower->sorts_since_timed == 0 &&
        slower->latest_ratio > close_ratio * slower->correction) {
        slower->late_seconds = slower->late_seconds + slower->latest;
        return true;
    }
    const double trial = slower->timings > 0 ? slower->late_seconds + slower->latest : its_seconds;
    if (++slower->sorts_since_timed * best_seconds < RETRIAL_SHARE * trial) {
        return false;
    }
    slower->late_seconds = 0;
    return true;
}

static duo_choice choose_when_warm(duo_cost_query at, double cpu, double gpu) {
    const duosort_backend slower = gpu < cpu ? DUOSORT_BACKEND_CPU : DUOSORT_BACKEND_OPENCL;
    duo_timings *own = own_timings(at, slower);
    if (is_due(own ? own : &timings_of(at, slower)[count_class(at)], gpu < cpu ? cpu : gpu,
               gpu < cpu ? gpu : cpu)) {
        return (duo_choice){slower, "this backend is due to be timed"};
    }
    return gpu < cpu ? (duo_choice){DUOSORT_BACKEND_OPENCL, "the GPU is faster, transfers included"}
                     : (duo_choice){DUOSORT_BACKEND_CPU, "the CPU is faster than a trip to a GPU"};
}

duo_choice duo_decide(duo_cost_query at, duo_gpu_state state) {
    const double cpu = duo_predict(at, DUOSORT_BACKEND_CPU);
    const double gpu = duo_predict(at, DUOSORT_BACKEND_OPENCL);
    const bool has_room = at.plan->room >= at.job->count;
    if (state == DUO_GPU_READY && has_room) {
        return choose_when_warm(at, cpu, gpu);
    }
    if (cpu <= gpu) {
        return (duo_choice){DUOSORT_BACKEND_CPU, "the CPU is faster than a trip to a GPU"};
    }
    at.plan->lost += cpu - gpu;
    if (!has_room && at.plan->lost < allocating_seconds + data_size(at.job) / allocating_rate) {
        return (duo_choice){DUOSORT_BACKEND_CPU, "a GPU would not yet repay its buffers"};
    }
    /* A program that sorts once never starts OpenCL, however large the array. */
    const float lost = at.context->lost;
    const double start_up = building_seconds + (state == DUO_GPU_CLOSED ? opening_seconds : 0);
    if (state != DUO_GPU_READY && (!at.context->has_sorted || lost + cpu - gpu < start_up)) {
        at.context->lost = lost + (float)(cpu - gpu);
        return (duo_choice){DUOSORT_BACKEND_CPU, "a GPU would not yet repay its start-up"};
    }
    at.context->lost = state == DUO_GPU_READY ? lost : 0;
    at.plan->lost = 0;
    return (duo_choice){DUOSORT_BACKEND_OPENCL, "the GPU has become worth starting"};
}

#include "lib/dispatch/costs.h"

#include "lib/core/base.h"

/* Seconds, and bytes a second, on a recent server. They only have to be right to a factor of two.
 */
static const double opening = 1.0;
static const double building = 2.0;
static const double allocating_rate = 2e9;
static const double round_trip = 80e-6;
static const double bus_rate = 45e9;
static const double copying_rate = 9e9; /* of one thread */
static const double gpu_sorting_rate = 200e9;
static const double hiccup = 10e-3; /* what a first launch or a lost time slice adds to a timing */

enum {
    COPYING_THREADS = 6, /* fill the memory bus */
    FIRST_TRIALS = 2,    /* a backend that may be the faster gets so many sorts to prove it... */
    CLOSE_TRIALS = 8,    /* ...or so many where noise could decide... */
    RETRIAL_SHARE = 64   /* ...and then one part in so many of the time, as things may change */
};

static size_t payload_size(const duo_job *job) {
    const bool indexed = job->arrays[DUO_PERMUTATION].memory || job->arrays[DUO_INVERSE].memory;
    return job->format->record_size - job->format->key_size + job->format->value_size +
           (indexed ? job->format->index_size : 0);
}

static double data_size(const duo_job *job) {
    return (double)job->count * (double)(job->format->key_size + payload_size(job));
}

static double modelled(duo_cost_query at, duosort_backend backend) {
    const double bytes = data_size(at.job);
    if (backend == DUOSORT_BACKEND_CPU) {
        const double threads = (double)duo_min(at.threads, at.job->count / 65536 + 1);
        return (0.8e-9 * (double)at.job->count + 0.55e-9 * bytes) / (0.3 + 0.7 * threads);
    }
    const double copiers = (double)duo_min(at.threads, COPYING_THREADS);
    return round_trip +
           bytes * (1.5 / bus_rate + 2 / (copiers * copying_rate) + 1 / gpu_sorting_rate);
}

static duo_timings *timings_of(duo_cost_query at, duosort_backend backend) {
    const duo_format *format = at.job->format;
    const int kind = (format->key_size > 4) | format->is_float << 1 |
                     (payload_size(at.job) > 0) << 2 | (at.job->segment_count > 0) << 3;
    return at.context->of[kind][backend == DUOSORT_BACKEND_OPENCL];
}

static size_t magnitude(duo_cost_query at) {
    return duo_min(duo_bit_width(at.job->count), DUO_MAGNITUDES - 1);
}

/* A count that has not been timed borrows from the nearest that has. */
double duo_predict(duo_cost_query at, duosort_backend backend) {
    const duo_timings *known = timings_of(at, backend);
    const size_t here = magnitude(at);
    float correction = 0;
    for (size_t distance = 0; distance <= 4 && correction == 0; distance++) {
        correction = known[duo_min(here + distance, DUO_MAGNITUDES - 1)].correction;
        correction = correction > 0 ? correction : known[here - duo_min(distance, here)].correction;
    }
    return modelled(at, backend) * (correction > 0 ? correction : 1);
}

/* Whatever disturbs a timing makes it longer, so a shorter one is believed at once. */
void duo_learn(duo_cost_query at, duosort_backend backend, double seconds) {
    duo_timings *here = &timings_of(at, backend)[magnitude(at)];
    const float before = here->correction;
    const float now = (float)(seconds / modelled(at, backend));
    const float capped = now < 3 * before ? now : 3 * before;
    here->correction = before == 0 || now < before ? now : before + (capped - before) / 8;
    here->timings++;
    here->latest = (float)seconds;
    here->passed_over = 0;
    at.context->has_sorted = true;
    if (backend == DUOSORT_BACKEND_OPENCL) {
        at.plan->room = duo_max(at.plan->room, at.job->count);
    }
}

/* Whether the backend that is behind gets a turn. */
static bool is_due(duo_timings *rival, double its_seconds, double best_seconds) {
    const bool too_close_to_call = its_seconds < 1.5 * best_seconds && its_seconds < hiccup;
    const bool may_win = its_seconds < 3 * best_seconds + hiccup;
    if (may_win && rival->timings < (too_close_to_call ? CLOSE_TRIALS : FIRST_TRIALS)) {
        return true;
    }
    const double turn = rival->timings > 0 ? rival->latest : its_seconds;
    return ++rival->passed_over * best_seconds >= RETRIAL_SHARE * turn;
}

static duo_choice choose_when_warm(duo_cost_query at, double cpu, double gpu) {
    const duosort_backend rival = gpu < cpu ? DUOSORT_BACKEND_CPU : DUOSORT_BACKEND_OPENCL;
    if (is_due(&timings_of(at, rival)[magnitude(at)], gpu < cpu ? cpu : gpu,
               gpu < cpu ? gpu : cpu)) {
        return (duo_choice){rival, "this backend is due to be timed"};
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
    if (!has_room && at.plan->lost < 500e-6 + data_size(at.job) / allocating_rate) {
        return (duo_choice){DUOSORT_BACKEND_CPU, "a GPU would not yet repay its buffers"};
    }
    /* A program that sorts once never starts OpenCL, however large the array. */
    const float lost = at.context->lost;
    const double start_up = building + (state == DUO_GPU_CLOSED ? opening : 0);
    if (state != DUO_GPU_READY && (!at.context->has_sorted || lost + cpu - gpu < start_up)) {
        at.context->lost = lost + (float)(cpu - gpu);
        return (duo_choice){DUOSORT_BACKEND_CPU, "a GPU would not yet repay its start-up"};
    }
    at.context->lost = state == DUO_GPU_READY ? lost : 0;
    at.plan->lost = 0;
    return (duo_choice){DUOSORT_BACKEND_OPENCL, "the GPU has become worth starting"};
}

/* Runs the planner for a real device, and builds the programs that it asks for. */
#include "lib/opencl/runtime/plan.h"

#include <stdio.h>
#include <stdlib.h>

/* A device with short loops gets work-groups as if it had this many compute units, so that each has
 * little to do. duo_longest_array rests on it. */
enum { SHORT_LOOP_UNITS = 1024 };

static void add_job_steps(duo_planner *planner, const void *job) { duo_plan_job(planner, job); }

duo_work duo_work_of(const duo_job *job) {
    duo_work work = {add_job_steps, job, job->format, .operation = job->operation,
                     .segment_count = job->segment_count};
    for (duo_role role = 0; role < job->array_count; role++) {
        if (job->arrays[role].memory) {
            work.longest_array = duo_max(work.longest_array, job->sizes[role] / job->widths[role]);
        }
    }
    return work;
}

static duo_planner run_planner(const duo_device *device, duo_work work, bool is_clean,
                               uint32_t seed, duo_sequence *sequence) {
    const bool has_short_loops = device->loops == DUO_LOOPS_SHORT;
    duo_planner planner = {.target = &device->target,
                           .programs = device->programs,
                           .units = has_short_loops ? SHORT_LOOP_UNITS : device->facts.units,
                           .has_short_loops = has_short_loops,
                           .seed = seed,
                           .scratch_at_hand = work.scratch_at_hand,
                           .is_prepared = work.is_prepared};
    duo_start_sequence(&planner, is_clean, sequence);
    work.add_steps(&planner, work.context);
    return planner;
}

void duo_free_sequence(duo_sequence *sequence) {
    if (sequence->steps != sequence->usual_steps) {
        free(sequence->steps);
    }
}

static duosort_status make_room(duo_sequence *sequence) {
    duo_step *steps = calloc(sequence->length, sizeof *steps);
    if (!steps) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for %zu launches", sequence->length);
    }
    duo_free_sequence(sequence);
    sequence->steps = steps;
    sequence->room = sequence->length;
    return DUOSORT_OK;
}

duosort_status duo_make_sequence(duo_device *device, duo_work work, bool is_clean, uint32_t seed,
                                 duo_sequence *sequence) {
    for (;;) {
        const duo_planner planner = run_planner(device, work, is_clean, seed, sequence);
        if (!planner.lacks_program && sequence->length <= sequence->room) {
            return DUOSORT_OK;
        }
        DUO_TRY(planner.lacks_program ? duo_build_program(device, &planner.lacking)
                                      : make_room(sequence));
    }
}

bool duo_device_is_ready(duo_device *device, const duo_job *job) {
    DUO_SEQUENCE(sequence);
    return !run_planner(device, duo_work_of(job), true, 0, &sequence).lacks_program;
}

duosort_status duo_device_outline(duo_device_plan *plan, const duo_job *job, duo_outline *outline) {
    DUO_SEQUENCE(sequence);
    DUO_TRY(duo_make_sequence(plan->device, duo_work_of(job), true, 0, &sequence));
    *outline = (duo_outline){.scratch_size = sequence.scratch_size};
    for (size_t i = 0, used = 0; i < sequence.length && used < sizeof outline->steps; i++) {
        used += (size_t)snprintf(outline->steps + used, sizeof outline->steps - used, "%s%s",
                                 i > 0 ? " " : "", duo_kernels[sequence.steps[i].kernel].name);
    }
    return DUOSORT_OK;
}

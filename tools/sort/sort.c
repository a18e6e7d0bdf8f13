/* duosort sort */
#include "tools/progress.h"
#include "tools/sort/encoding.h"
#include "tools/sort/endpoints.h"
#include "tools/sort/memory.h"
#include "tools/sort/passes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MEMORY_PER_THREAD = 8 << 20
}; /* so that their stacks take no more addresses than the data */

/* The transposers get up to three quarters. */
static void divide_memory(sort_job *job) {
    job->bound = job->options->memory ? job->options->memory : default_memory();
    job->memory = job->bound;
    if (job->contents->is_transposed) {
        const size_t width = job->widths[RECORDS] + stored_width(job); /* in, and out */
        job->transposed_count = lesser(job->bound / 4 * 3 / width, job->contents->count);
        job->memory -= job->transposed_count * width;
    }
}

static bool forces_opencl(const sort_options *chosen) {
    const char *variable = getenv("DUOSORT_BACKEND");
    return chosen->backend == DUOSORT_BACKEND_OPENCL ||
           (variable && strcmp(variable, "opencl") == 0);
}

static duosort_context *open_context(duosort_backend backend, size_t bound) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = backend;
    duosort_context *context;
    require_ok(duosort_context_create(&config, &context));
    const size_t threads = greater(bound / MEMORY_PER_THREAD, 1);
    if (duosort_context_threads(context) > threads) {
        duosort_context_destroy(context);
        config.threads = (unsigned)threads;
        require_ok(duosort_context_create(&config, &context));
    }
    return context;
}

/* Nothing bounds the memory of a driver, so one starts within a bound only if it is asked for. */
static void open_contexts(sort_job *job) {
    const sort_options *chosen = job->options;
    const duosort_backend bounded =
        forces_opencl(chosen) ? DUOSORT_BACKEND_OPENCL : DUOSORT_BACKEND_CPU;
    job->whole_context = open_context(chosen->memory ? bounded : chosen->backend, job->bound);
    job->cpu_context = open_context(DUOSORT_BACKEND_CPU, job->bound);
    job->part_context = bounded == DUOSORT_BACKEND_CPU ? job->cpu_context : job->whole_context;
}

static void print_report(const sort_job *job, uint64_t count) {
    const sort_report *report = job->report;
    fprintf(stderr, "duosort: sorted %" PRIu64 " keys in %.3f s on %s\n", count, report->seconds,
            report->place);
    if (report->runs > 0) {
        fprintf(stderr,
                "duosort: merged %" PRIu64 " runs in %u pass%s, in %s, within %zuK of memory\n",
                report->runs, report->merge_passes, report->merge_passes == 1 ? "" : "es",
                job->temp_folder, job->bound >> 10);
    }
}

static void run_job(sort_job *job, input *in, output *outputs) {
    divide_memory(job);
    open_contexts(job);
    source from = open_source(job, in);
    result to;
    open_result(&to, job, in, outputs);
    sort_source(job, &from, &to);
    progress_stop();
    if (job->options->verbose) {
        print_report(job, from.taken);
    }
    close_source(&from);
    duosort_context_destroy(job->whole_context);
    duosort_context_destroy(job->cpu_context);
}

int run_sort(int argc, char **argv) {
    const sort_options chosen = parse_sort_options(argc, argv);
    limit_allocator();
    const sort_endpoints ends = checked_endpoints(&chosen);
    char folder[PATH_MAX];
    const char *temp_folder = choose_temp_folder(&chosen, &ends, folder);
    output outputs[MAX_OUTPUTS];
    for (size_t i = 0; i < ends.output_count; i++) {
        prepare_output(&outputs[i], &ends.outputs[i], temp_folder);
    }

    progress_start();
    input in = input_open(&ends.input);
    contents found = examine_input(&in, &chosen);
    if (!found.is_npy && !chosen.raw) {
        warn_if_named_npy(&ends, 0, "only a .npy IN gives a .npy OUT");
    }
    if (chosen.permutation && !chosen.npy_permutation) {
        warn_if_named_npy(&ends, 1, "--npy-permutation makes it a .npy file");
    }
    sort_report report = {0};
    sort_job job = {.options = &chosen,
                    .contents = &found,
                    .widths = {[RECORDS] = found.record_size,
                               [POSITIONS] = chosen.permutation ? chosen.index_size : 0,
                               [CODES] = code_size(&found.keys)},
                    .temp_folder = temp_folder,
                    .report = &report};
    run_job(&job, &in, outputs);
    free_contents(&found);
    input_close(&in);
    return EXIT_SUCCESS;
}

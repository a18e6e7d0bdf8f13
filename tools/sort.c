/* duosort sort */
#include "tools/command.h"
#include "tools/descriptors.h"
#include "tools/input.h"
#include "tools/output.h"
#include "tools/progress.h"
#include "tools/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    duosort_config config;
    duosort_desc desc;
    const char *input;
    const char *output;
    const char *permutation;
    bool verbose;
} sort_options;

static void check_options(const sort_options *chosen) {
    if (chosen->desc.key_type == 0) {
        fail_usage("sort needs --type");
    }
    if (chosen->desc.index_size != 4 && chosen->desc.index_size != 8) {
        fail_usage("--index-size is %zu, not 4 or 8", chosen->desc.index_size);
    }
}

static sort_options parse_options(int argc, char **argv) {
    static const struct option options[] = {
        {"type", required_argument, NULL, 't'},        {"backend", required_argument, NULL, 'b'},
        {"descending", no_argument, NULL, 'd'},        {"total-order", no_argument, NULL, 'o'},
        {"permutation", required_argument, NULL, 'p'}, {"index-size", required_argument, NULL, 'i'},
        {"verbose", no_argument, NULL, 'v'},           {0}};
    sort_options chosen = {.config = DUOSORT_CONFIG_INIT,
                           .desc = {.struct_size = sizeof(duosort_desc), .index_size = 4}};
    for (int option; (option = next_option(argc, argv, options)) != -1;) {
        switch (option) {
        case 't':
            chosen.desc.key_type = parse_type(optarg);
            break;
        case 'b':
            chosen.config.backend = parse_backend(optarg);
            unsetenv("DUOSORT_BACKEND"); /* so that --backend auto wins too */
            break;
        case 'd':
            chosen.desc.order = DUOSORT_DESCENDING;
            break;
        case 'o':
            chosen.desc.float_order = DUOSORT_FLOAT_TOTAL;
            break;
        case 'p':
            chosen.permutation = optarg;
            break;
        case 'i':
            chosen.desc.index_size = parse_number("--index-size", optarg, 4, 8);
            break;
        default:
            chosen.verbose = true;
        }
    }
    if (argc - optind != 2) {
        fail_usage("sort takes two files, IN and OUT");
    }
    chosen.input = argv[optind];
    chosen.output = argv[optind + 1];
    check_options(&chosen);
    return chosen;
}

typedef struct {
    endpoint input;
    endpoint outputs[MAX_OUTPUTS]; /* OUT, and then the permutation */
    size_t output_count;
} sort_endpoints;

static sort_endpoints locate_endpoints(const sort_options *chosen, const endpoint *errors) {
    sort_endpoints ends = {.input = locate_input(chosen->input)};
    /* Even a refusal would be written into the keys. */
    if (changes_input(errors, &ends.input)) {
        disable_descriptor(STDERR_FILENO);
    }
    ends.outputs[ends.output_count++] = locate_output(chosen->output, &ends.input);
    if (chosen->permutation) {
        ends.outputs[ends.output_count++] = locate_output(chosen->permutation, &ends.input);
    }
    return ends;
}

static void check_permutation(const sort_endpoints *ends) {
    const endpoint *keys = &ends->outputs[0];
    const endpoint *positions = &ends->outputs[1];
    const bool same_descriptor = keys->kind == ENDPOINT_DESCRIPTOR &&
                                 positions->kind == ENDPOINT_DESCRIPTOR &&
                                 keys->descriptor == positions->descriptor;
    if (same_descriptor || outputs_collide(positions, keys)) {
        fail_usage("--permutation and OUT are both %s", keys->name);
    }
    if (changes_input(positions, &ends->input)) {
        fail_usage("--permutation would overwrite IN, %s", ends->input.name);
    }
}

static bool logs(const sort_options *chosen) {
    const char *level = getenv("DUOSORT_VERBOSE");
    return chosen->verbose || (level && *level && strcmp(level, "0") != 0);
}

static void check_log(const sort_endpoints *ends, const endpoint *errors) {
    for (size_t i = 0; i < ends->output_count; i++) {
        if (outputs_collide(&ends->outputs[i], errors)) {
            fail_usage("the log on standard error would be written into %s", ends->outputs[i].name);
        }
    }
    if (changes_input(errors, &ends->input)) {
        exit(EXIT_USAGE); /* standard error is disabled */
    }
}

static sort_endpoints checked_endpoints(const sort_options *chosen) {
    const endpoint errors = locate_standard_error();
    const sort_endpoints ends = locate_endpoints(chosen, &errors);
    /* An input has no end while the command itself holds it open for writing. */
    if (S_ISFIFO(ends.input.facts.st_mode) && changes_input(&ends.outputs[0], &ends.input)) {
        fail_usage("IN and OUT are the same FIFO, %s", ends.input.name);
    }
    if (chosen->permutation) {
        check_permutation(&ends);
    }
    if (logs(chosen)) {
        check_log(&ends, &errors);
    }
    return ends;
}

static void sort_arrays(const sort_options *chosen, const duosort_arrays *arrays) {
    progress_stage("sorting", 0);
    duosort_context *context;
    duosort_plan *plan;
    require_ok(duosort_context_create(&chosen->config, &context));
    require_ok(duosort_plan_create(context, &chosen->desc, &plan));
    require_ok(duosort_sort(plan, arrays));
    duosort_plan_destroy(plan);
    duosort_context_destroy(context);
}

static void report(size_t count) {
    duosort_run run = DUOSORT_RUN_INIT;
    require_ok(duosort_last_run(&run));
    fprintf(stderr, "duosort: sorted %zu keys in %.3f s on ", count, run.seconds);
    if (run.backend == DUOSORT_BACKEND_CPU) {
        fprintf(stderr, "%u CPU thread%s: %s\n", run.threads, run.threads == 1 ? "" : "s",
                run.reason);
    } else {
        fprintf(stderr, "%s: %s\n", run.device, run.reason);
    }
}

int run_sort(int argc, char **argv) {
    const sort_options chosen = parse_options(argc, argv);
    const size_t key_size = key_size_of(chosen.desc.key_type);
    const size_t index_size = chosen.desc.index_size;
    const sort_endpoints ends = checked_endpoints(&chosen);
    output outputs[MAX_OUTPUTS];
    for (size_t i = 0; i < ends.output_count; i++) {
        prepare_output(&outputs[i], &ends.outputs[i]);
    }

    progress_start();
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = read_keys(&ends.input, key_size, &arrays.count);
    if (chosen.permutation && index_size == 4 && arrays.count > (uint64_t)UINT32_MAX + 1) {
        fail("%zu keys are too many for 4-byte positions: use --index-size 8", arrays.count);
    }
    arrays.permutation = chosen.permutation ? allocate(arrays.count, index_size) : NULL;
    sort_arrays(&chosen, &arrays);

    outputs[0].data = arrays.keys;
    outputs[0].size = arrays.count * key_size;
    outputs[1].data = arrays.permutation;
    outputs[1].size = arrays.count * index_size;
    write_outputs(outputs, ends.output_count);
    progress_stop();
    if (chosen.verbose) {
        report(arrays.count);
    }
    free(arrays.keys);
    free(arrays.permutation);
    return EXIT_SUCCESS;
}

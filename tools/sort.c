/* duosort sort */
#include "tools/command.h"
#include "tools/files.h"
#include "tools/progress.h"
#include "tools/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    if (chosen->permutation && same_file(chosen->permutation, chosen->output)) {
        fail_usage("--permutation and OUT are both %s", chosen->output);
    }
    if (chosen->permutation && strcmp(chosen->input, "-") != 0 &&
        same_file(chosen->permutation, chosen->input)) {
        fail_usage("--permutation would overwrite IN, %s", chosen->input);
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
    output_file outputs[MAX_OUTPUTS] = {open_output(chosen.output)};
    if (chosen.permutation) {
        outputs[1] = open_output(chosen.permutation);
    }

    progress_start();
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = read_keys(chosen.input, key_size, &arrays.count);
    if (chosen.permutation && index_size == 4 && arrays.count > (uint64_t)UINT32_MAX + 1) {
        fail("%zu keys are too many for 4-byte positions: use --index-size 8", arrays.count);
    }
    arrays.permutation = chosen.permutation ? allocate(arrays.count, index_size) : NULL;
    sort_arrays(&chosen, &arrays);

    outputs[0].data = arrays.keys;
    outputs[0].size = arrays.count * key_size;
    outputs[1].data = arrays.permutation;
    outputs[1].size = arrays.count * index_size;
    write_outputs(outputs, chosen.permutation ? 2 : 1);
    progress_stop();
    if (chosen.verbose) {
        report(arrays.count);
    }
    free(arrays.keys);
    free(arrays.permutation);
    return EXIT_SUCCESS;
}

#include "tools/timing.h"

#include "tools/workload.h"

#include <stdlib.h>
#include <string.h>

static void parse_options(int argc, char **argv, bool takes_values, timed_input *input) {
    const struct option options[] = {
        {"type", required_argument, NULL, 't'},
        {"count", required_argument, NULL, 'c'},
        {"rounds", required_argument, NULL, 'r'},
        {takes_values ? "value-size" : NULL, required_argument, NULL, 'v'},
        {0}};
    for (int option; (option = next_option(argc, argv, options)) != -1;) {
        if (option == 't') {
            input->desc.key_type = parse_type(optarg);
        } else if (option == 'c') {
            input->count = parse_number("--count", optarg, 1, SIZE_MAX / 1024);
        } else if (option == 'r') {
            input->rounds = parse_number("--rounds", optarg, 1, MAX_ROUNDS);
        } else {
            input->desc.value_size = parse_number("--value-size", optarg, 0, 256);
        }
    }
    if (optind < argc) {
        fail_usage("%s takes only options, not \"%s\"", argv[0], argv[optind]);
    }
}

timed_input make_timed_input(int argc, char **argv, size_t usual_count, bool takes_values) {
    timed_input input = {.desc = DUOSORT_DESC_INIT, .count = usual_count, .rounds = 5};
    parse_options(argc, argv, takes_values, &input);
    const size_t key_size = key_size_of(input.desc.key_type);
    const size_t value_size = input.desc.value_size;
    input.keys = allocate(input.count, key_size);
    input.keys_out = allocate(input.count, key_size);
    input.right_keys = allocate(input.count, key_size);
    input.values = allocate(input.count, value_size);
    input.values_out = allocate(input.count, value_size);
    input.right_values = allocate(input.count, value_size);
    make_keys(input.keys, input.desc.key_type, input.count, PATTERN_UNIFORM, 1);
    make_keys(input.values, DUOSORT_U8, input.count * value_size, PATTERN_BITS, 2);
    return input;
}

void free_timed_input(timed_input *input) {
    free(input->keys);
    free(input->keys_out);
    free(input->right_keys);
    free(input->values);
    free(input->values_out);
    free(input->right_values);
}

duosort_status make_plan(const timed_input *input, duosort_backend backend, const char *target,
                         duosort_plan **plan) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = backend;
    config.target = target;
    duosort_context *context;
    duosort_status status = duosort_context_create(&config, &context);
    *plan = NULL;
    if (status == DUOSORT_OK) {
        status = duosort_plan_create(context, &input->desc, plan);
    }
    duosort_context_destroy(context);
    return status;
}

duosort_arrays fresh_call(const timed_input *input) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = input->count;
    arrays.keys = input->keys;
    arrays.keys_out = memset(input->keys_out, 0, input->count * key_size_of(input->desc.key_type));
    if (input->desc.value_size > 0) {
        arrays.values = input->values;
        arrays.values_out = memset(input->values_out, 0, input->count * input->desc.value_size);
    }
    return arrays;
}

bool outputs_are_right(const timed_input *input) {
    const size_t keys_size = input->count * key_size_of(input->desc.key_type);
    return memcmp(input->keys_out, input->right_keys, keys_size) == 0 &&
           memcmp(input->values_out, input->right_values, input->count * input->desc.value_size) ==
               0;
}

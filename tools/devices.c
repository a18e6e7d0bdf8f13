/* duosort devices */
#include "tools/command.h"

#include <stdio.h>
#include <stdlib.h>

int run_devices(int argc, char **argv) {
    if (next_option(argc, argv, (const struct option[]){{0}}) != -1 || optind < argc) {
        fail_usage("devices takes no arguments");
    }
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    duosort_context *context;
    require_ok(duosort_context_create(&config, &context));
    const unsigned threads = duosort_context_threads(context);
    duosort_context_destroy(context);
    printf("cpu: %u thread%s\n", threads, threads == 1 ? "" : "s");

    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    size_t index = 0;
    for (; duosort_device_describe(index, &info) == DUOSORT_OK; index++) {
        printf("opencl %zu: %s (%s)\n  %s, %u compute units, %.1f GiB\n  target %s\n", index,
               info.name, info.platform, info.is_gpu ? "GPU" : "not a GPU", info.compute_units,
               (double)info.memory_size / (1 << 30), info.target);
    }
    if (index == 0) {
        printf("opencl: %s\n", duosort_last_error());
    }
    return EXIT_SUCCESS;
}

/* Contexts: the configuration, completed from the environment, and the devices. */
#include "lib/api/api.h"
#include "lib/core/threads.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_THREADS = 4096 }; /* past any machine, so that a larger number is a mistake */

static duosort_status resolve_backend(duosort_backend *backend) {
    static const char *const names[] = {"auto", "cpu", "opencl"};
    if ((size_t)*backend >= DUO_LENGTH(names)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "config.backend is %d, not a DUOSORT_BACKEND_ constant", (int)*backend);
    }
    const char *name = duo_variable("DUOSORT_BACKEND");
    if (*backend != DUOSORT_BACKEND_AUTO || !name) {
        return DUOSORT_OK;
    }
    for (size_t i = 0; i < DUO_LENGTH(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *backend = (duosort_backend)i;
            return DUOSORT_OK;
        }
    }
    return DUO_FAIL(DUOSORT_ERROR_INVALID, "DUOSORT_BACKEND is \"%s\", not auto, cpu or opencl",
                    name);
}

static duosort_status resolve_threads(unsigned *threads) {
    if (*threads > MAX_THREADS) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "config.threads is %u; the limit is %d", *threads,
                        MAX_THREADS);
    }
    const char *text = duo_variable("DUOSORT_THREADS");
    if (*threads == 0 && text) {
        char *end;
        const long number = strtol(text, &end, 10);
        if (*end != '\0' || number < 0 || number > MAX_THREADS) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID,
                            "DUOSORT_THREADS is \"%s\", not a number from 0 to %d", text,
                            MAX_THREADS);
        }
        *threads = (unsigned)number;
    }
    *threads = duo_usable_threads(*threads);
    return DUOSORT_OK;
}

static duosort_status resolve_memory(size_t *bytes) {
    static const char units[] = "KMGT";
    const char *text = duo_variable("DUOSORT_DEVICE_MEMORY");
    if (*bytes != 0 || !text) {
        return DUOSORT_OK;
    }
    char *end;
    errno = 0;
    const unsigned long long number = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    if (*text < '0' || *text > '9' || errno != 0 || end[unit != NULL] != '\0' ||
        __builtin_mul_overflow(number, unit ? UINT64_C(1) << 10 * (unit - units + 1) : 1, bytes)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "DUOSORT_DEVICE_MEMORY is \"%s\", not a number of bytes such as 512M",
                        text);
    }
    return DUOSORT_OK;
}

static duosort_status keep_setting(const char *given, const char *variable, char **kept) {
    const char *text = given && *given ? given : duo_variable(variable);
    if (text && !(*kept = strdup(text))) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a context");
    }
    return DUOSORT_OK;
}

static duosort_status configure(duosort_context *context, const duosort_config *config) {
    duosort_config asked = DUOSORT_CONFIG_INIT;
    if (config) {
        DUO_TRY(duo_read_struct("config", config, &asked, sizeof asked));
    }
    duo_device_settings *settings = &context->settings;
    context->backend = asked.backend;
    context->threads = asked.threads;
    settings->memory_limit = asked.device_memory;
    DUO_TRY(resolve_backend(&context->backend));
    DUO_TRY(resolve_threads(&context->threads));
    DUO_TRY(resolve_memory(&settings->memory_limit));
    DUO_TRY(keep_setting(asked.device, "DUOSORT_DEVICE", &settings->selector));
    DUO_TRY(keep_setting(asked.target, "DUOSORT_TARGET", &settings->target));
    DUO_TRY(keep_setting(asked.cache_folder, "DUOSORT_CACHE_FOLDER", &settings->cache_folder));
    DUO_TRY(duo_target_check(settings->target));
    return duo_cpu_choose_isa(duo_variable("DUOSORT_ISA"), &context->isa);
}

static duosort_status discard_on_failure(duosort_status status, duosort_context **context) {
    if (status != DUOSORT_OK) {
        duosort_context_destroy(*context);
        *context = NULL;
    }
    return status;
}

duosort_status duo_context_new(const duosort_config *config, duosort_context **context) {
    if (!context) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "context is NULL");
    }
    *context = calloc(1, sizeof **context);
    if (!*context) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a context");
    }
    (*context)->users = 1;
    duo_stay_loaded();
    return discard_on_failure(configure(*context, config), context);
}

duosort_status duosort_context_create(const duosort_config *config, duosort_context **context) {
    DUO_ENTER_LIBRARY();
    DUO_TRY(duo_context_new(config, context));
    return (*context)->backend == DUOSORT_BACKEND_OPENCL
               ? discard_on_failure(duo_open_context_devices(*context, false), context)
               : DUOSORT_OK;
}

void duosort_context_destroy(duosort_context *context) {
    DUO_ENTER_LIBRARY();
    if (!context || atomic_fetch_sub(&context->users, 1) > 1) {
        return;
    }
    for (size_t i = 0; i < context->device_count; i++) {
        duo_device_close(context->devices[i]);
    }
    free(context->settings.selector);
    free(context->settings.target);
    free(context->settings.cache_folder);
    free(context);
}

duosort_status duosort_device_describe(size_t index, duosort_device_info *info) {
    DUO_ENTER_LIBRARY();
    duosort_device_info found = DUOSORT_DEVICE_INFO_INIT;
    DUO_TRY(duo_device_describe_nth(index, &found));
    return duo_write_struct("info", info, &found, sizeof found);
}

unsigned duosort_context_threads(const duosort_context *context) {
    return context ? context->threads : 0;
}

duosort_status duosort_context_device(duosort_context *context, duosort_device_info *info) {
    DUO_ENTER_LIBRARY();
    if (!context) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "context is NULL");
    }
    if (context->backend == DUOSORT_BACKEND_AUTO) {
        duo_open_gpus(context);
    }
    if (context->device_count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "%s",
                        context->no_gpu ? context->no_gpu_reason
                                        : "the context's backend is the CPU");
    }
    duosort_device_info found = DUOSORT_DEVICE_INFO_INIT;
    duo_device_describe(context->devices[0], &found);
    return duo_write_struct("info", info, &found, sizeof found);
}

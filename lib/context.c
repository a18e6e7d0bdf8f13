/* Contexts: the configuration, completed from the environment, and the device. */
#include "lib/front.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 4096 };

static const char *setting(const char *given, const char *variable) {
    const char *text = given && *given ? given : getenv(variable);
    return text && *text ? text : NULL;
}

static duosort_status resolve_backend(duosort_backend *backend) {
    static const char *const names[] = {"auto", "cpu", "opencl"};
    if ((size_t)*backend >= DUO_LENGTH(names)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "config.backend is %d, not a DUOSORT_BACKEND_ constant", (int)*backend);
    }
    const char *name = setting(NULL, "DUOSORT_BACKEND");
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
    const char *text = setting(NULL, "DUOSORT_THREADS");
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
    *threads = duo_cpu_threads(*threads);
    return DUOSORT_OK;
}

duosort_status duo_context_new(const duosort_config *config, duosort_context **context) {
    if (!context) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "context is NULL");
    }
    *context = NULL;
    duosort_config settings = DUOSORT_CONFIG_INIT;
    if (config) {
        DUO_TRY(duo_read_struct("config", config, &settings, sizeof settings));
    }
    DUO_TRY(resolve_backend(&settings.backend));
    DUO_TRY(resolve_threads(&settings.threads));
    const char *selector = setting(settings.device, "DUOSORT_DEVICE");
    const char *target = setting(settings.target, "DUOSORT_TARGET");
    DUO_TRY(duo_target_check(target));
    duo_isa isa;
    DUO_TRY(duo_cpu_choose_isa(setting(NULL, "DUOSORT_ISA"), &isa));

    duosort_context *made = calloc(1, sizeof *made);
    if (made) {
        atomic_init(&made->users, 1);
        atomic_init(&made->device, NULL);
        pthread_mutex_init(&made->lock, NULL);
        made->backend = settings.backend;
        made->threads = settings.threads;
        made->isa = isa;
        made->device_selector = selector ? strdup(selector) : NULL;
        made->target = target ? strdup(target) : NULL;
    }
    if (!made || (selector && !made->device_selector) || (target && !made->target)) {
        duosort_context_destroy(made);
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a context");
    }
    *context = made;
    return DUOSORT_OK;
}

static duosort_status open_device(duosort_context *context, bool gpu_only) {
    duo_device *device;
    DUO_TRY(duo_device_open(context->device_selector, context->target, gpu_only, &device));
    context->device = device;
    return DUOSORT_OK;
}

duosort_status duosort_context_create(const duosort_config *config, duosort_context **context) {
    DUO_TRY(duo_context_new(config, context));
    const duosort_status status =
        (*context)->backend == DUOSORT_BACKEND_OPENCL ? open_device(*context, false) : DUOSORT_OK;
    if (status != DUOSORT_OK) {
        duosort_context_destroy(*context);
        *context = NULL;
    }
    return status;
}

void duosort_context_destroy(duosort_context *context) {
    if (!context || atomic_fetch_sub(&context->users, 1) > 1) {
        return;
    }
    duo_device_close(context->device);
    pthread_mutex_destroy(&context->lock);
    free(context->device_selector);
    free(context->target);
    free(context->no_gpu_reason);
    free(context);
}

duo_device *duo_context_gpu(duosort_context *context, const char **reason) {
    pthread_mutex_lock(&context->lock);
    if (!context->device && !context->no_gpu_reason && open_device(context, true) != DUOSORT_OK) {
        context->no_gpu_reason = strdup(duosort_last_error());
    }
    duo_device *device = context->device;
    *reason = context->no_gpu_reason ? context->no_gpu_reason : "the context has no GPU";
    pthread_mutex_unlock(&context->lock);
    return device && duo_device_is_gpu(device) ? device : NULL;
}

duosort_status duosort_describe_device(size_t index, duosort_device_info *info) {
    duosort_device_info found = DUOSORT_DEVICE_INFO_INIT;
    DUO_TRY(duo_device_describe_nth(index, &found));
    return duo_write_struct("info", info, &found, sizeof found);
}

unsigned duosort_context_threads(const duosort_context *context) {
    return context ? context->threads : 0;
}

duosort_status duosort_context_device(duosort_context *context, duosort_device_info *info) {
    if (!context) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "context is NULL");
    }
    const char *reason = "the context's backend is the CPU";
    if (context->backend == DUOSORT_BACKEND_AUTO) {
        duo_context_gpu(context, &reason);
    }
    if (!context->device) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "%s", reason);
    }
    duosort_device_info found = DUOSORT_DEVICE_INFO_INIT;
    duo_device_describe(context->device, &found);
    return duo_write_struct("info", info, &found, sizeof found);
}

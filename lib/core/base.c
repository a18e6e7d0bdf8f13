#include "lib/core/base.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static _Thread_local char last_error[DUO_MESSAGE_SIZE];

void duo_set_error(const char *format, ...) {
    char message[sizeof last_error];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(last_error, message, strlen(message) + 1);
}

const char *duosort_last_error(void) { return last_error; }

const char *duosort_strerror(duosort_status status) {
    switch (status) {
    case DUOSORT_OK:
        return "success";
    case DUOSORT_ERROR_INVALID:
        return "invalid argument";
    case DUOSORT_ERROR_TOO_LARGE:
        return "count too large";
    case DUOSORT_ERROR_NO_MEMORY:
        return "out of memory";
    case DUOSORT_ERROR_NO_DEVICE:
        return "no OpenCL device";
    case DUOSORT_ERROR_OPENCL:
        return "OpenCL failure";
    case DUOSORT_ERROR_UNSUPPORTED:
        return "not supported";
    }
    return "unknown status";
}

const char *duosort_version(void) { return PACKAGE_VERSION; }

const char *duo_variable(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

int duo_verbosity(void) {
    static atomic_int known = -1;
    if (known < 0) {
        const char *setting = duo_variable("DUOSORT_VERBOSE");
        known = !setting || strcmp(setting, "0") == 0 ? 0 : 1 + (strcmp(setting, "2") == 0);
    }
    return known;
}

void duo_log(const char *format, ...) {
    if (duo_verbosity() == 0) {
        return;
    }
    char line[DUO_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "duosort: %s\n", line);
}

double duo_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void duo_share_out(size_t count, const double *weights, size_t parts, size_t *starts) {
    double total = 0;
    for (size_t i = 0; i < parts; i++) {
        total += weights[i];
    }
    double before = 0;
    for (size_t i = 0; i < parts; i++) {
        starts[i] = i + duo_min((size_t)(before / total * (double)(count - parts)), count - parts);
        before += weights[i];
    }
    starts[parts] = count;
}

void duosort_set_last_error(const char *message) { duo_set_error("%s", message ? message : ""); }

#include "tools/command.h"

#include "tools/progress.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments) {
    /* Two threads can fail at once, and only one may end the program. */
    static pthread_mutex_t exiting = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&exiting);
    progress_stop();
    fputs("duosort: ", stderr);
    vfprintf(stderr, format, arguments);
}

/* exit would run the destructors of an OpenCL driver in which another thread is still working. */
static _Noreturn void give_up(int status) {
    fflush(stdout);
    quick_exit(status);
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    give_up(EXIT_FAILURE);
}

void fail_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    fputs(" (see duosort --help)\n", stderr);
    give_up(EXIT_USAGE);
}

void require_ok(duosort_status status) {
    if (status != DUOSORT_OK) {
        fail("%s", duosort_last_error());
    }
}

static void *require_memory(void *memory, size_t count, size_t size) {
    if (!memory) {
        fail("no memory for %zu elements of %zu bytes", count, size);
    }
    return memory;
}

void *allocate(size_t count, size_t size) {
    return require_memory(calloc(greater(count, 1), greater(size, 1)), count, size);
}

void *reallocate(void *memory, size_t count, size_t size) {
    size_t bytes;
    const bool overflows = __builtin_mul_overflow(count, size, &bytes);
    return require_memory(overflows ? NULL : realloc(memory, greater(bytes, 1)), count, size);
}

int next_option(int argc, char **argv, const struct option *options) {
    const int option = getopt_long(argc, argv, ":h", options, NULL);
    if (option == 'h' || (option == '?' && strcmp(argv[optind - 1], "--help") == 0)) {
        show_help();
    }
    if (option == ':') {
        fail_usage("%s needs a value", argv[optind - 1]);
    }
    if (option == '?' && optopt != 0 && strncmp(argv[optind - 1], "--", 2) != 0) {
        fail_usage("%s has no option -%c", argv[0], optopt);
    }
    if (option == '?') {
        fail_usage("%s has no option %s", argv[0], argv[optind - 1]);
    }
    return option;
}

static const char *const type_names[] = {"u8",  "i8",  "u16", "i16",  "u32",  "i32",  "u64",  "i64",
                                         "f32", "f64", "f16", "bf16", "u128", "i128", "bytes"};

duosort_key_type parse_type(const char *text) {
    for (duosort_key_type type = DUOSORT_U8; type <= DUOSORT_F64; type++) {
        if (strcmp(text, type_name(type)) == 0) {
            return type;
        }
    }
    fail_usage("--type is \"%s\", not u8, i8, u16, i16, u32, i32, u64, i64, f32 or f64", text);
}

const char *type_name(duosort_key_type type) { return type_names[type - DUOSORT_U8]; }

duosort_backend parse_backend(const char *text) {
    static const char *const names[] = {"auto", "cpu", "opencl"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        if (strcmp(text, names[i]) == 0) {
            return (duosort_backend)i;
        }
    }
    fail_usage("--backend is \"%s\", not auto, cpu or opencl", text);
}

size_t parse_number(const char *option, const char *text, size_t lowest, size_t highest) {
    const bool is_power = strncmp(text, "2^", 2) == 0;
    const char *digits = is_power ? text + 2 : text;
    char *end;
    errno = 0;
    unsigned long long number = strtoull(digits, &end, 10);
    const bool valid = *digits >= '0' && *digits <= '9' && *end == '\0' && errno == 0 &&
                       (!is_power || number < 64);
    number = valid && is_power ? 1ULL << number : number;
    if (!valid || number < lowest || number > highest) {
        fail_usage("%s is \"%s\", not a number from %zu to %zu", option, text, lowest, highest);
    }
    return (size_t)number;
}

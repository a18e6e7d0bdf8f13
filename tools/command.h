/* What the subcommands of duosort share. */
#ifndef DUOSORT_COMMAND_H
#define DUOSORT_COMMAND_H

#include "duosort.h"

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2 };

/* Print one line, and exit. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Unless `succeeded`, fails with errno's text after `name`. */
static inline void require(bool succeeded, const char *name) {
    if (!succeeded) {
        fail("%s: %s", name, strerror(errno));
    }
}

void require_ok(duosort_status status);

void *allocate(size_t count, size_t size);

_Noreturn void show_help(void);

/* getopt_long for long options alone. It answers --help and reports mistakes itself. */
int next_option(int argc, char **argv, const struct option *options);

duosort_key_type parse_type(const char *text);
const char *type_name(duosort_key_type type);
duosort_backend parse_backend(const char *text);

/* Takes decimal or 2^N. */
size_t parse_number(const char *option, const char *text, size_t least, size_t most);

int run_sort(int argc, char **argv);
int run_devices(int argc, char **argv);
int run_selftest(int argc, char **argv);
int run_bench(int argc, char **argv);
int run_tune(int argc, char **argv);

#endif

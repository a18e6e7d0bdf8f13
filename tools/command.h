/* What the subcommands of duosort share. */
#ifndef DUOSORT_COMMAND_H
#define DUOSORT_COMMAND_H

#include "duosort.h"

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2 };

static inline uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t greater(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* Print one line, and exit. Any thread may call them. */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Unless `succeeded`, fails with errno's text after `name`. */
static inline void require(bool succeeded, const char *name) {
    if (!succeeded) {
        fail("%s: %s", name, strerror(errno));
    }
}

void require_ok(duosort_status status);

/* As calloc and reallocarray, but a failure ends the program. */
void *allocate(size_t count, size_t size);
void *reallocate(void *memory, size_t count, size_t size);

_Noreturn void show_help(void);

/* getopt_long for long options alone. It answers --help and reports mistakes itself. */
int next_option(int argc, char **argv, const struct option *options);

/* The types of up to 8 bytes that C has, which bench and tune take. */
duosort_key_type parse_type(const char *text);
const char *type_name(duosort_key_type type);
duosort_backend parse_backend(const char *text);

/* Takes decimal or 2^N. */
size_t parse_number(const char *option, const char *text, size_t lowest, size_t highest);

int run_sort(int argc, char **argv);
int run_devices(int argc, char **argv);
int run_selftest(int argc, char **argv);
int run_bench(int argc, char **argv);
int run_tune(int argc, char **argv);

#endif

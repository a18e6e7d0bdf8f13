/* What every layer uses: failures with their cause, the verbose log, a clock and some arithmetic.
 */
#ifndef DUOSORT_BASE_H
#define DUOSORT_BASE_H

#include "duosort.h"

#include <stdbool.h>

enum { DUO_MESSAGE_SIZE = 4096 }; /* room for the start of a build log */

/* Sets what duosort_last_error returns. The arguments may include the current message. */
void duo_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define DUO_FAIL(status, ...) (duo_set_error(__VA_ARGS__), (duosort_status)(status))

#define DUO_TRY(call)                                                                              \
    do {                                                                                           \
        const duosort_status tried = (call);                                                       \
        if (tried != DUOSORT_OK) {                                                                 \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#define DUO_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* DUOSORT_VERBOSE as it was at the first call: 0 if unset, 2 to time each step, otherwise 1. */
int duo_verbosity(void);

void duo_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

double duo_seconds(void);

/* Whether this process was forked from the one that loaded the library. */
bool duo_forked(void);

static inline size_t duo_min(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t duo_max(size_t a, size_t b) { return a > b ? a : b; }

static inline size_t duo_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }

static inline size_t duo_round_up(size_t a, size_t b) { return duo_divide_up(a, b) * b; }

static inline unsigned duo_bit_width(uint64_t x) {
    return x == 0 ? 0 : 64 - (unsigned)__builtin_clzll(x);
}

/* Lays regions out one after another: returns where `size` more bytes start, aligned for any use.
 */
static inline size_t duo_reserve(size_t *end, size_t size) {
    const size_t start = duo_round_up(*end, 256);
    *end = start + size;
    return start;
}

#endif

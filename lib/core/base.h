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

/* An environment variable; NULL if it is unset or empty. */
const char *duo_variable(const char *name);

enum { DUO_ALIGNMENT = 256 }; /* of scratch: whole cache lines, and whole transactions on a GPU */

/* Host memory that is kept between calls. The struct starts as zeros. */
typedef struct {
    char *memory;
    size_t size;
    void *block; /* as it was allocated */
} duo_scratch;

/* Makes it at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_grow_scratch(duo_scratch *scratch, size_t size);
void duo_free_scratch(duo_scratch *scratch);

static inline size_t duo_min(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t duo_max(size_t a, size_t b) { return a > b ? a : b; }

static inline size_t duo_divide_up(size_t a, size_t b) { return a / b + (a % b != 0); }

static inline size_t duo_round_up(size_t a, size_t b) { return duo_divide_up(a, b) * b; }

static inline unsigned duo_bit_width(uint64_t x) {
    return x == 0 ? 0 : 64 - (unsigned)__builtin_clzll(x);
}

/* An element of an array of indices, offsets or bounds, which have 4 or 8 bytes. */
static inline uint64_t duo_index_at(const void *array, size_t i, size_t size) {
    return size == 4 ? ((const uint32_t *)array)[i] : ((const uint64_t *)array)[i];
}

static inline void duo_set_index(void *array, size_t i, size_t size, uint64_t index) {
    if (size == 4) {
        ((uint32_t *)array)[i] = (uint32_t)index;
    } else {
        ((uint64_t *)array)[i] = index;
    }
}

/* The upper bound of `limit` among sorted indices: how many are at most that. */
static inline size_t duo_count_up_to(const void *array, size_t count, size_t size, uint64_t limit) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (duo_index_at(array, middle, size) <= limit) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

/* Cuts `count` into parts by their weights, each of 1 or more. `starts` gets parts + 1 entries. */
void duo_share_out(size_t count, const double *weights, size_t parts, size_t *starts);

/* Lays regions out one after another, and returns where `size` more bytes start.
 */
static inline size_t duo_reserve(size_t *end, size_t size) {
    const size_t start = duo_round_up(*end, DUO_ALIGNMENT);
    *end = start + size;
    return start;
}

#endif

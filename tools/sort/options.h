/* The command line of duosort sort. A mistake in it ends the program. */
#ifndef DUOSORT_OPTIONS_H
#define DUOSORT_OPTIONS_H

#include "tools/command.h"

enum { MAX_KEY_OPTIONS = 1 + DUOSORT_MAX_LATER_KEYS };

typedef struct {
    duosort_key_type id;
    size_t size;
} sized_type;

typedef struct {
    const char *input;
    const char *output;
    const char *permutation; /* NULL for none */
    size_t index_size;
    bool npy_permutation;

    bool raw;
    const char *type_name; /* NULL without --type */
    sized_type type;
    size_t record_size; /* 0 without --record-size */
    const char *keys[MAX_KEY_OPTIONS];
    size_t key_count;
    duosort_order order;
    duosort_float_order float_order;
    bool unique;
    uint64_t top; /* UINT64_MAX for all */

    size_t memory;           /* 0 without --memory */
    const char *temp_folder; /* NULL without --temp-folder */
    duosort_backend backend;
    bool verbose;
} sort_options;

sort_options parse_sort_options(int argc, char **argv);

/* Takes every key type. `option` is for the message. */
sized_type parse_sized_type(const char *option, const char *text);

#endif

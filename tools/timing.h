/* What bench and tune share: their options, and one input whose right result is known. */
#ifndef DUOSORT_TIMING_H
#define DUOSORT_TIMING_H

#include "tools/command.h"

enum { MAX_ROUNDS = 1000 };

typedef struct {
    duosort_desc desc;
    size_t count;
    size_t rounds;
    void *keys;
    void *values;
    void *keys_out;
    void *values_out;
    void *right_keys;
    void *right_values;
} timed_input;

/* Reads the options, and makes uniform keys. The right result is still to be filled in. */
timed_input make_timed_input(int argc, char **argv, size_t usual_count, bool takes_values);

void free_timed_input(timed_input *input);

/* A plan that holds its own context. */
duosort_status make_plan(const timed_input *input, duosort_backend backend, const char *target,
                         duosort_plan **plan);

/* Clears keys_out and values_out, and returns the call that sorts into them. */
duosort_arrays fresh_call(const timed_input *input);

bool outputs_are_right(const timed_input *input);

#endif

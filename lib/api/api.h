/* What the library's public entry points share. */
#ifndef DUOSORT_API_LAYER_H
#define DUOSORT_API_LAYER_H

#include "lib/core/float_env.h"
#include "lib/dispatch/dispatch.h"

#include <string.h>

/* ---- structs.c: the caller's struct may be older or newer than the library's ---- */

duosort_status duo_adapt_struct(const char *name, const void *theirs, void *ours, size_t our_size);
duosort_status duo_write_struct(const char *name, void *theirs, const void *ours, size_t our_size);

static inline duosort_status duo_read_struct(const char *name, const void *theirs, void *ours,
                                             size_t our_size) {
    if (theirs && *(const size_t *)theirs == our_size) {
        memcpy(ours, theirs, our_size);
        return DUOSORT_OK;
    }
    return duo_adapt_struct(name, theirs, ours, our_size);
}

/* ---- context.c ---- */

/* A context without a device yet. */
duosort_status duo_context_new(const duosort_config *config, duosort_context **context);

/* ---- plan.c ---- */

/* For a plan that does not outlive its context. */
duosort_status duo_plan_init(duosort_context *context, const duosort_desc *desc,
                             duosort_plan *plan);
void duo_plan_release(duosort_plan *plan);

/* ---- desc.c ---- */

enum { DUO_MAX_ELEMENT_SIZE = 1 << 30 }; /* so that sums of a few sizes fit 32 bits */

/* Checks a description, and gives its format and the workload that its plan is prepared for. */
duosort_status duo_resolve_desc(const duosort_desc *desc, duo_format *format, duo_workload *most);

/* Refuses a count whose arrays and scratch could not be addressed. */
duosort_status duo_check_count(const char *name, size_t count, size_t element_size);

duosort_status duo_check_choice(const char *field, unsigned value, unsigned last);
duosort_status duo_check_word_size(const char *field, size_t size);
duosort_status duo_check_element_size(const char *field, size_t size);

#endif

/* What the parts of `duosort selftest` share. */
#ifndef DUOSORT_SELFTEST_H
#define DUOSORT_SELFTEST_H

#include "duosort.h"

#include <stdbool.h>

/* Prints the check's line, and returns whether it passed. `fault` is NULL or what went wrong. */
bool report_check(const char *check, const char *fault);

/* selftest_tables.c: the other key types, later keys, selection, merges, groups and sums. */
bool check_table_operations(duosort_context *context);

#endif

/* Tells numbers in text from raw numbers. */
#ifndef DUOSORT_TEXT_H
#define DUOSORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* How much of a file's start is looked at. It leaves room for comments above the numbers. */
enum { TEXT_SAMPLE_SIZE = 16 << 10 };

/* Whether a file that starts so holds lines of decimal numbers, perhaps below a heading or beside
 * other columns. */
bool is_decimal_text(const char *bytes, size_t size);

#endif

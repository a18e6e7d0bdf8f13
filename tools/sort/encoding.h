/* The library compares up to 16 keys in the host's byte order. For any others, such as big-endian
 * numbers, times or Unicode strings, each record gets a *code*: a number or a string of bytes that
 * sorts as its keys do. The records themselves never change. */
#ifndef DUOSORT_ENCODING_H
#define DUOSORT_ENCODING_H

#include "tools/sort/keys.h"

/* 0 if the records need no codes. */
size_t code_size(const key_list *list);

/* Describes what the library is to compare: the codes, or else the records. The result points to
 * `later_keys`. */
duosort_desc describe_keys(const key_list *list, size_t record_size,
                           duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS]);

void encode_keys(const key_list *list, const char *records, size_t record_size, size_t count,
                 char *codes);

#endif

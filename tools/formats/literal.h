/* Reads the Python literals that a .npy header is made of. The first mistake is kept, and ends the
 * text, so a caller needs to look for it only in its loops and when it is done. */
#ifndef DUOSORT_LITERAL_H
#define DUOSORT_LITERAL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *at;
    const char *end;
    bool is_utf8;      /* else Latin-1 */
    char *strings;     /* where the next string goes; needs twice as many bytes as the text has */
    const char *error; /* NULL while all is well */
} literal_reader;

void literal_fail(literal_reader *reader, const char *error);

/* The next character after any white space, which stays unread. 0 at the end. */
char literal_peek(literal_reader *reader);

/* Reads `word` if it comes next. */
bool literal_accept(literal_reader *reader, const char *word);
void literal_expect(literal_reader *reader, const char *word);

/* Whether a tuple, list or dictionary has an item after the `count` that were read. Reads the comma
 * before it, or else the bracket `closing`. */
bool literal_next_item(literal_reader *reader, const char *closing, uint64_t count);

/* In UTF-8, with its escapes resolved. Never NULL. */
const char *literal_string(literal_reader *reader);

/* From 0 to INT64_MAX. */
uint64_t literal_number(literal_reader *reader);

#endif

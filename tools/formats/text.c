#include "tools/formats/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A longer string of digits is rather raw numbers that all have such bytes. */
    LONGEST_NUMBER = 64,
    /* Raw numbers of a narrow range can pass for lines, but few of those for numbers. */
    LEAST_PERCENT = 75
};

static const char line_ends[] = "\r\n";
static const char separators[] = " \t,;:=|\"'[](){}";

/* Copies the characters after any byte order mark. Those of UTF-16 that are not ASCII become '?'.
 * False if there is a control character that text does not have. */
static bool decode(const char *bytes, size_t size, char text[TEXT_SAMPLE_SIZE + 1]) {
    const bool is_utf8 = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0;
    const bool is_little = size >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0;
    const bool is_big = size >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0;
    const size_t step = is_little || is_big ? 2 : 1;
    for (size_t at = is_utf8 ? 3 : 2 * (step - 1); at + step <= size; at += step) {
        const bool is_wide = step == 2 && bytes[at + is_little] != 0;
        const unsigned char character = is_wide ? '?' : (unsigned char)bytes[at + is_big];
        if (iscntrl(character) && !isspace(character) && character != '\x1A') { /* DOS's end */
            return false;
        }
        *text++ = (char)character;
    }
    *text = '\0';
    return true;
}

static bool is_number(char *word) {
    char *end;
    (void)strtod(word, &end);
    if (end != word && toupper((unsigned char)*end) == 'D') { /* Fortran's exponent */
        *end = 'E';
        (void)strtod(word, &end);
    }
    return end != word && end - word <= LONGEST_NUMBER && end[strspn(end, "%\x1A")] == '\0';
}

static size_t numbers_in(char *line) {
    size_t count = 0;
    for (char *word; (word = strtok_r(line, separators, &line));) {
        count += is_number(word);
    }
    return count;
}

bool is_decimal_text(const char *bytes, size_t size) {
    char text[TEXT_SAMPLE_SIZE + 1];
    if (!decode(bytes, size < TEXT_SAMPLE_SIZE ? size : TEXT_SAMPLE_SIZE, text)) {
        return false;
    }
    const bool has_line_end = strpbrk(text, line_ends);
    size_t numbers = 0;
    size_t numeric_lines = 0;
    size_t lines = 0; /* from the first that has a number */
    for (char *rest = text, *line; (line = strtok_r(rest, line_ends, &rest));) {
        if (*line == '#' ||
            line[strspn(line, separators)] == '\0') { /* a comment, or an empty row */
            continue;
        }
        const size_t found = numbers_in(line);
        numbers += found;
        numeric_lines += found > 0;
        lines += numeric_lines > 0;
    }
    return numbers > (has_line_end ? 0 : 1) && 100 * numeric_lines >= LEAST_PERCENT * lines;
}

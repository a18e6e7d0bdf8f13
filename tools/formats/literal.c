#include "tools/formats/literal.h"

#include <ctype.h>
#include <string.h>

static const char bad_syntax[] = "it is not the Python dictionary that NumPy writes";

void literal_fail(literal_reader *reader, const char *error) {
    reader->error = reader->error ? reader->error : error;
    reader->at = reader->end;
}

static unsigned char current(const literal_reader *reader) {
    return reader->at < reader->end ? (unsigned char)*reader->at : 0;
}

static unsigned char take(literal_reader *reader) {
    const unsigned char character = current(reader);
    if (character == 0) {
        literal_fail(reader, bad_syntax);
    } else {
        reader->at++;
    }
    return character;
}

char literal_peek(literal_reader *reader) {
    while (isspace(current(reader))) {
        reader->at++;
    }
    return (char)current(reader);
}

bool literal_accept(literal_reader *reader, const char *word) {
    const size_t size = strlen(word);
    literal_peek(reader);
    const bool found =
        (size_t)(reader->end - reader->at) >= size && memcmp(reader->at, word, size) == 0;
    reader->at += found ? size : 0;
    return found;
}

void literal_expect(literal_reader *reader, const char *word) {
    if (!literal_accept(reader, word)) {
        literal_fail(reader, bad_syntax);
    }
}

bool literal_next_item(literal_reader *reader, const char *closing, uint64_t count) {
    if (count > 0 && !literal_accept(reader, ",")) {
        literal_expect(reader, closing);
        return false;
    }
    return !literal_accept(reader, closing) && !reader->error;
}

uint64_t literal_number(literal_reader *reader) {
    if (!isdigit((unsigned char)literal_peek(reader))) {
        literal_fail(reader, "a length is not a whole number of 0 or more");
    }
    int64_t number = 0;
    while (isdigit(current(reader))) {
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, take(reader) - '0', &number)) {
            literal_fail(reader, "a length is past 2^63");
            return 0;
        }
    }
    literal_accept(reader, "L"); /* Python 2's mark of a long integer */
    return (uint64_t)number;
}

/* ---- Strings ---- */

static uint32_t read_hexadecimal(literal_reader *reader, unsigned digits) {
    uint32_t number = 0;
    while (digits-- > 0) {
        const int digit = tolower(take(reader));
        if (!isxdigit(digit)) {
            literal_fail(reader, bad_syntax);
            return 0;
        }
        number = number * 16 + (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    return number;
}

/* Those that Python's repr writes. */
static uint32_t read_escape(literal_reader *reader) {
    const unsigned char letter = take(reader);
    switch (letter) {
    case 'n':
        return '\n';
    case 'r':
        return '\r';
    case 't':
        return '\t';
    case 'x':
        return read_hexadecimal(reader, 2);
    case 'u':
        return read_hexadecimal(reader, 4);
    case 'U':
        return read_hexadecimal(reader, 8);
    default:
        return letter;
    }
}

static void put_utf8(literal_reader *reader, uint32_t code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *reader->strings++ = (char)(leads[trailing] | code >> 6 * trailing);
    while (trailing-- > 0) {
        *reader->strings++ = (char)(0x80 | (code >> 6 * trailing & 0x3F));
    }
}

const char *literal_string(literal_reader *reader) {
    literal_accept(reader, "u"); /* Python 2's mark of a Unicode string */
    const unsigned char quote = take(reader);
    if (quote != '\'' && quote != '"') {
        literal_fail(reader, bad_syntax);
        return "";
    }
    const char *string = reader->strings;
    for (unsigned char next = take(reader); next != quote && !reader->error; next = take(reader)) {
        if (next == '\\') {
            put_utf8(reader, read_escape(reader));
        } else if (reader->is_utf8) {
            *reader->strings++ = (char)next;
        } else {
            put_utf8(reader, next);
        }
    }
    *reader->strings++ = '\0';
    return string;
}

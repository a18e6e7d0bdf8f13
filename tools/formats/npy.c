#include "tools/formats/npy.h"

#include "tools/formats/literal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 /* of the data, as NumPy writes it */ };

static const char host_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

static size_t little_endian(const char *bytes, size_t size) {
    size_t number = 0;
    while (size-- > 0) {
        number = number << 8 | (unsigned char)bytes[size];
    }
    return number;
}

/* ---- The prefix: the magic, two bytes of version, and the length of the text ---- */

static char version_of(const char *prefix) { return prefix[NPY_MAGIC_SIZE]; }

static size_t text_offset(const char *prefix) { return version_of(prefix) == 1 ? 10 : 12; }

const char *npy_header_size(const char prefix[NPY_PREFIX_SIZE], size_t *size) {
    enum { LENGTH_OFFSET = NPY_MAGIC_SIZE + 2 };
    if (version_of(prefix) < 1 || version_of(prefix) > 3 || prefix[NPY_MAGIC_SIZE + 1] != 0) {
        return "its version is not 1.0, 2.0 or 3.0";
    }
    const size_t offset = text_offset(prefix);
    const size_t length = little_endian(prefix + LENGTH_OFFSET, offset - LENGTH_OFFSET);
    if (length > NPY_MAX_HEADER - offset) {
        return "it is larger than the limit of 1 MiB";
    }
    *size = offset + length;
    return NULL;
}

/* ---- Types ---- */

typedef struct {
    literal_reader reader;
    npy_array *array;
    size_t type_count;
} header_parser;

/* NumPy holds an element's size in an int. */
static size_t checked_size(header_parser *parser, uint64_t size, uint64_t factor) {
    if (__builtin_mul_overflow(size, factor, &size) || size > INT32_MAX) {
        literal_fail(&parser->reader, "its type takes 2 GiB or more");
        return 0;
    }
    return (size_t)size;
}

/* A byte order, a letter, a size and, for times, a unit: "<M8[ns]". */
static void parse_code(header_parser *parser, npy_type *type) {
    const char *code = type->code = literal_string(&parser->reader);
    if (*code && strchr("<>|=", *code)) {
        type->is_swapped = strchr("<>", *code) && *code != host_order;
        code++;
    }
    type->kind = *code;
    if (type->kind == 'O') {
        literal_fail(&parser->reader, "it describes an object array, whose data is a pickle");
        return;
    }
    char *unit = NULL;
    if (type->kind && strchr("biufcmMSUV", type->kind) && isdigit((unsigned char)code[1])) {
        type->size = checked_size(parser, strtoull(code + 1, &unit, 10), type->kind == 'U' ? 4 : 1);
    }
    if (!unit || (*unit && !(*unit == '[' && tolower(type->kind) == 'm'))) {
        literal_fail(&parser->reader, "it has an unknown type");
    }
}

static void parse_sub_shape(header_parser *parser, npy_type *type) {
    literal_reader *reader = &parser->reader;
    type->is_sub_array = true;
    if (!literal_accept(reader, "(")) {
        type->count = checked_size(parser, type->count, literal_number(reader));
        return;
    }
    for (size_t i = 0; literal_next_item(reader, ")", i); i++) {
        type->count = checked_size(parser, type->count, literal_number(reader));
    }
}

/* The end of a tuple that began with a type: an optional shape, and the bracket. */
static void parse_tuple_end(header_parser *parser, npy_type *type) {
    if (literal_next_item(&parser->reader, ")", 1)) {
        parse_sub_shape(parser, type);
        literal_accept(&parser->reader, ",");
        literal_expect(&parser->reader, ")");
    }
}

/* NAME or (TITLE, NAME), and the comma after it. */
static void parse_names(literal_reader *reader, npy_type *field) {
    if (literal_accept(reader, "(")) {
        field->title = literal_string(reader);
        literal_expect(reader, ",");
    }
    field->name = literal_string(reader);
    if (field->title) {
        literal_expect(reader, ")");
    }
    literal_expect(reader, ",");
}

static npy_type *new_type(header_parser *parser) {
    npy_type *type = &parser->array->types[parser->type_count++];
    *type = (npy_type){.name = "", .kind = 'V', .count = 1};
    return type;
}

/* CODE, (TYPE, SHAPE), or a list of fields, each (NAMES, TYPE) or (NAMES, TYPE, SHAPE). */
/* NOLINTNEXTLINE(misc-no-recursion): NPY_MAX_NESTING bounds it */
static void parse_type(header_parser *parser, npy_type *type, unsigned depth) {
    literal_reader *reader = &parser->reader;
    if (depth > NPY_MAX_NESTING) {
        literal_fail(reader, "its types are nested deeper than the limit of 32");
    } else if (literal_accept(reader, "(")) {
        parse_type(parser, type, depth + 1);
        parse_tuple_end(parser, type);
    } else if (literal_accept(reader, "[")) {
        const size_t types_before = parser->type_count;
        for (size_t i = 0; literal_next_item(reader, "]", i); i++) {
            npy_type *field = new_type(parser);
            literal_expect(reader, "(");
            parse_names(reader, field);
            parse_type(parser, field, depth + 1);
            parse_tuple_end(parser, field);
            field->offset = type->size;
            type->size = checked_size(parser, type->size + (uint64_t)field->size * field->count, 1);
        }
        type->descendants = parser->type_count - types_before;
    } else {
        parse_code(parser, type);
    }
}

/* ---- The dictionary ---- */

static void parse_descr(header_parser *parser) {
    npy_type *type = new_type(parser);
    parse_type(parser, type, 0);
    if (type->is_sub_array) {
        literal_fail(&parser->reader, "its type is a bare sub-array, which belongs in the shape");
    }
}

static void parse_order(header_parser *parser) {
    parser->array->is_fortran = literal_accept(&parser->reader, "True");
    if (!parser->array->is_fortran) {
        literal_expect(&parser->reader, "False");
    }
}

static void parse_shape(header_parser *parser) {
    literal_reader *reader = &parser->reader;
    npy_array *array = parser->array;
    literal_expect(reader, "(");
    while (literal_next_item(reader, ")", array->dimensions)) {
        if (array->dimensions == NPY_MAX_DIMENSIONS) {
            literal_fail(reader, "it has more dimensions than the limit of 64");
            return;
        }
        array->header.length_offset = (size_t)(reader->at - array->header.bytes);
        array->shape[array->dimensions++] = literal_number(reader);
    }
}

static void parse_dictionary(header_parser *parser) {
    enum { ENTRIES = 3 };
    static const struct {
        const char *key;
        void (*parse)(header_parser *parser);
    } entries[ENTRIES] = {
        {"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    static const char wrong_keys[] = "its keys are not descr, fortran_order and shape, once each";
    literal_reader *reader = &parser->reader;
    bool seen[ENTRIES] = {false};
    size_t count = 0;
    for (literal_expect(reader, "{"); literal_next_item(reader, "}", count); count++) {
        const char *key = literal_string(reader);
        literal_expect(reader, ":");
        size_t i = 0;
        while (i < ENTRIES && (seen[i] || strcmp(key, entries[i].key) != 0)) {
            i++;
        }
        if (i == ENTRIES) {
            break;
        }
        seen[i] = true;
        entries[i].parse(parser);
    }
    literal_peek(reader);
    if (count < ENTRIES || reader->at != reader->end) {
        literal_fail(reader, wrong_keys);
    }
}

/* As in NumPy, the dimensions that are not 0 must fit even if the array is empty. */
static const char *count_elements(npy_array *array) {
    int64_t bytes = array->types->size > 0 ? (int64_t)array->types->size : 1;
    array->count = 1;
    for (unsigned i = 0; i < array->dimensions; i++) {
        if (array->shape[i] > 0 && __builtin_mul_overflow(bytes, array->shape[i], &bytes)) {
            return "its shape takes 2^63 bytes or more";
        }
        array->count *= array->shape[i];
    }
    return NULL;
}

const char *npy_parse(const char *bytes, size_t size, npy_array *array) {
    enum { SHORTEST_FIELD = sizeof "('',[])" - 3 }; /* up to where the next one can begin */
    *array = (npy_array){.header = {malloc(size), size, 0},
                         .types = calloc(size / SHORTEST_FIELD + 1, sizeof(npy_type)),
                         .strings = malloc(2 * size)};
    if (!array->header.bytes || !array->types || !array->strings) {
        return "there is no memory for it";
    }
    const char *copy = memcpy(array->header.bytes, bytes, size);
    header_parser parser = {.reader = {.at = copy + text_offset(copy),
                                       .end = copy + size,
                                       .is_utf8 = version_of(copy) == 3,
                                       .strings = array->strings},
                            .array = array};
    parse_dictionary(&parser);
    return parser.reader.error ? parser.reader.error : count_elements(array);
}

void npy_free(npy_array *array) {
    free(array->header.bytes);
    free(array->types);
    free(array->strings);
}

/* ---- Writing ---- */

void npy_shorten(npy_header *header, uint64_t length) {
    char digits[sizeof "18446744073709551615"];
    const size_t new_size = (size_t)snprintf(digits, sizeof digits, "%" PRIu64, length);
    char *at = header->bytes + header->length_offset;
    const size_t old_size = strspn(at, "0123456789");
    char *end = header->bytes + header->size;
    end -= end[-1] == '\n';
    memcpy(at, digits, new_size); /* NOLINT(bugprone-not-null-terminated-result): within text */
    memmove(at + new_size, at + old_size, (size_t)(end - at) - old_size);
    memset(end - (old_size - new_size), ' ', old_size - new_size);
}

/* Indices of 8 bytes are signed, as those of numpy.argsort are. */
npy_header npy_index_header(const npy_array *array, size_t index_size,
                            char room[NPY_INDEX_HEADER_ROOM]) {
    static const char prefix[] = NPY_MAGIC "\1\0\0"; /* with its NUL, 10 bytes */
    npy_header header = {.bytes = memcpy(room, prefix, sizeof prefix)};
    char *at = room + sizeof prefix;
    at += sprintf(at, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (", host_order,
                  index_size == 4 ? "u4" : "i8", array->is_fortran ? "True" : "False");
    for (unsigned i = 0; i < array->dimensions; i++) {
        at = stpcpy(at, i > 0 ? ", " : "");
        header.length_offset = (size_t)(at - room);
        at += sprintf(at, "%" PRIu64, array->shape[i]);
    }
    at = stpcpy(at, array->dimensions == 1 ? ",), }" : "), }");
    header.size = ((size_t)(at - room) / ALIGNMENT + 1) * ALIGNMENT;
    memset(at, ' ', (size_t)(room + header.size - at));
    room[header.size - 1] = '\n';
    room[sizeof prefix - 2] = (char)((header.size - sizeof prefix) & 0xFF);
    room[sizeof prefix - 1] = (char)((header.size - sizeof prefix) >> 8);
    return header;
}

/* ---- Archives ---- */

/* Raw keys may begin as a ZIP file does, so the name of the first member has to agree. */
bool npy_is_archive(const char *bytes, size_t size) {
    enum { NAME_SIZE_OFFSET = 26, NAME_OFFSET = 30 };
    static const char empty[22] = "PK\5\6";
    if (size < NAME_OFFSET || memcmp(bytes, "PK\3\4", 4) != 0) {
        return size == sizeof empty && memcmp(bytes, empty, size) == 0;
    }
    const size_t name_end = NAME_OFFSET + little_endian(bytes + NAME_SIZE_OFFSET, 2);
    return name_end <= size && memcmp(bytes + name_end - 4, ".npy", 4) == 0;
}

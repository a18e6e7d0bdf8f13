#include "tools/sort/keys.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

/* What the library's keys add up to. */
enum { MAX_KEY_BYTES = MAX_KEY_OPTIONS * DUOSORT_MAX_KEY_SIZE };

static void add_key(key_list *list, sort_key key) {
    list->size += compared_size(&key);
    if (list->size > MAX_KEY_BYTES) {
        fail("the keys take more than the limit of %d bytes: name smaller fields with --key",
             MAX_KEY_BYTES);
    }
    list->keys = reallocate(list->keys, list->count + 1, sizeof key);
    list->keys[list->count++] = key;
}

void free_keys(key_list *list) { free(list->keys); }

/* A copy of a --key without its direction, for the caller to free. */
static char *split_order(const char *text, duosort_order *order) {
    char *name = strcpy(allocate(strlen(text) + 1, 1), text); /* NOLINT(*strcpy): it has room */
    char *colon = strrchr(name, ':');
    if (colon && (strcmp(colon, ":asc") == 0 || strcmp(colon, ":desc") == 0)) {
        *order = colon[1] == 'a' ? DUOSORT_ASCENDING : DUOSORT_DESCENDING;
        *colon = '\0';
    }
    return name;
}

/* ---- Raw records ---- */

static void add_raw_key(key_list *list, sized_type type, size_t offset, duosort_order order,
                        size_t record_size) {
    if (record_size != 0 && offset + type.size > record_size) {
        fail_usage("a key of %zu bytes at offset %zu is not within --record-size %zu", type.size,
                   offset, record_size);
    }
    add_key(list,
            (sort_key){
                .type = type.id, .order = order, .offset = offset, .size = type.size, .count = 1});
}

static void add_raw_option(key_list *list, const char *text, const sort_options *chosen) {
    duosort_order order = chosen->order;
    char *type = split_order(text, &order);
    char *offset = strchr(type, '@');
    if (!offset) {
        fail_usage("--key is \"%s\", but raw records need TYPE@OFFSET, such as f32@8:desc", text);
    }
    *offset++ = '\0';
    if (chosen->record_size == 0) {
        fail_usage("--key needs --record-size for raw records");
    }
    add_raw_key(list, parse_sized_type("the type in --key", type),
                parse_number("the offset in --key", offset, 0, INT32_MAX), order,
                chosen->record_size);
    free(type);
}

key_list raw_keys(const sort_options *chosen) {
    key_list list = {.float_order = chosen->float_order};
    if (chosen->type_name && chosen->key_count > 0) {
        fail_usage("--type and --key exclude each other, as each key has its own type");
    }
    if (chosen->type_name) {
        add_raw_key(&list, chosen->type, 0, chosen->order, chosen->record_size);
    }
    for (size_t i = 0; i < chosen->key_count; i++) {
        add_raw_option(&list, chosen->keys[i], chosen);
    }
    return list;
}

/* ---- NumPy's types ---- */

typedef struct {
    const npy_type *type;
    size_t offset; /* in the record */
    bool is_whole_sub_array;
} field;

typedef struct {
    key_list list;
    const char *file_name;
    duosort_order order;
    bool sub_arrays_are_bytes; /* as numpy.sort compares them */
} key_builder;

/* 0 if there is none. */
static duosort_key_type number_type(char kind, size_t size) {
    static const duosort_key_type unsigned_types[] = {
        [1] = DUOSORT_U8, [2] = DUOSORT_U16, [4] = DUOSORT_U32, [8] = DUOSORT_U64};
    static const duosort_key_type signed_types[] = {
        [1] = DUOSORT_I8, [2] = DUOSORT_I16, [4] = DUOSORT_I32, [8] = DUOSORT_I64};
    static const duosort_key_type float_types[] = {
        [2] = DUOSORT_F16, [4] = DUOSORT_F32, [8] = DUOSORT_F64};
    if (size >= LENGTH(float_types)) {
        return 0;
    }
    return (strchr("fc", kind)    ? float_types
            : strchr("imM", kind) ? signed_types
                                  : unsigned_types)[size];
}

static void add_bytes(key_builder *builder, size_t offset, size_t size) {
    add_key(&builder->list, (sort_key){.type = DUOSORT_BYTES,
                                       .order = builder->order,
                                       .offset = offset,
                                       .size = size,
                                       .count = 1});
}

/* One element of a type that is not structured. */
static void add_element(key_builder *builder, const npy_type *type, size_t offset) {
    if (strchr("SV", type->kind)) {
        add_bytes(builder, offset, type->size);
        return;
    }
    const size_t size = type->kind == 'U' ? 4 : type->kind == 'c' ? type->size / 2 : type->size;
    sort_key key = {.type = number_type(type->kind, size),
                    .role = tolower(type->kind) == 'm' ? KEY_TIME : KEY_VALUE,
                    .order = builder->order,
                    .is_swapped = type->is_swapped && size > 1,
                    .offset = offset,
                    .size = size};
    if (key.type == 0) {
        fail("%s: %s cannot be a key%s", builder->file_name, type->code,
             strchr("fc", type->kind) ? ", as a long double's format depends on the machine" : "");
    }
    key.count = type->size / size;
    if (type->kind == 'c' && builder->list.float_order == DUOSORT_FLOAT_NUMERIC) {
        sort_key nan_parts = key;
        nan_parts.role = KEY_NAN_PARTS;
        add_key(&builder->list, nan_parts);
    }
    add_key(&builder->list, key);
}

static const npy_type *after(const npy_type *type) { return type + 1 + type->descendants; }

static field member_of(field parent, const npy_type *member) {
    return (field){member, parent.offset + member->offset, member->is_sub_array};
}

static field element_of(field sub_array, size_t index) {
    return (field){sub_array.type, sub_array.offset + index * sub_array.type->size, false};
}

/* NOLINTNEXTLINE(misc-no-recursion): NPY_MAX_NESTING bounds it */
static void add_field(key_builder *builder, field whole) {
    const npy_type *type = whole.type;
    if (type->size == 0 || type->count == 0) {
        return;
    }
    if (whole.is_whole_sub_array && builder->sub_arrays_are_bytes) {
        add_bytes(builder, whole.offset, type->count * type->size);
    } else if (whole.is_whole_sub_array) {
        for (size_t i = 0; i < type->count; i++) {
            add_field(builder, element_of(whole, i));
        }
    } else if (type->code) {
        add_element(builder, type, whole.offset);
    } else {
        for (const npy_type *member = type + 1; member < after(type); member = after(member)) {
            if (*member->name) { /* else it is padding */
                add_field(builder, member_of(whole, member));
            }
        }
    }
}

/* ---- Naming a field ---- */

/* The length of `name` if `path` starts with it as a whole, or else 0. */
static size_t match(const char *path, const char *name) {
    const size_t length = name ? strlen(name) : 0;
    return length > 0 && strncmp(path, name, length) == 0 && strchr(".[", path[length]) ? length
                                                                                        : 0;
}

/* A name may itself hold a dot or a bracket, so the longest wins. NULL if there is none. */
static const char *follow_name(field *at, const char *path) {
    const field parent = *at;
    size_t longest = 0;
    for (const npy_type *member = parent.type + 1; member < after(parent.type);
         member = after(member)) {
        const size_t length = greater(match(path, member->name), match(path, member->title));
        if (length > longest) {
            longest = length;
            *at = member_of(parent, member);
        }
    }
    return longest > 0 && !parent.is_whole_sub_array ? path + longest : NULL;
}

static const char *follow_index(field *at, const char *path) {
    char *end;
    const unsigned long index = strtoul(path, &end, 10);
    if (!at->is_whole_sub_array || end == path || *end != ']' || index >= at->type->count) {
        return NULL;
    }
    *at = element_of(*at, index);
    return end + 1;
}

/* Takes a path such as "body.position[2]". */
static bool find_field(const npy_type *type, const char *path, field *found) {
    *found = (field){.type = type};
    path = follow_name(found, path);
    while (path && (*path == '.' || *path == '[')) {
        path = *path == '.' ? follow_name(found, path + 1) : follow_index(found, path + 1);
    }
    return path && *path == '\0';
}

static _Noreturn void refuse_field(const npy_type *type, const char *path, const char *file_name) {
    if (type->code) {
        fail_usage(
            "--key needs a structured array, but %s holds %s; each row of it is sorted on its own",
            file_name, type->code);
    }
    char names[200] = "";
    size_t size = 0;
    for (const npy_type *member = type + 1; member < after(type) && size < sizeof names;
         member = after(member)) {
        if (*member->name) {
            size += (size_t)snprintf(names + size, sizeof names - size, "%s%s", size ? ", " : "",
                                     member->name);
        }
    }
    fail_usage("%s has no field \"%s\"; it has %s%s%s%s", file_name, path, size ? names : "none",
               size < sizeof names ? "" : "...",
               strchr(path, '[') ? "; a sub-array takes one index, from 0 and below its size" : "",
               strchr(path, ':') ? "; a direction is :asc or :desc" : "");
}

static void add_npy_option(key_builder *builder, const npy_type *type, const char *text) {
    field found;
    if (!find_field(type, text, &found)) {
        char *path = split_order(text, &builder->order);
        if (!find_field(type, path, &found)) {
            refuse_field(type, path, builder->file_name);
        }
        free(path);
    }
    add_field(builder, found);
}

/* NumPy saves the types that it lacks, such as bf16, as opaque bytes. */
static bool agrees(const npy_type *type, sized_type given) {
    const duosort_key_type own = type->kind == 'S'           ? DUOSORT_BYTES
                                 : strchr("uif", type->kind) ? number_type(type->kind, type->size)
                                                             : 0;
    const bool is_foreign = given.id >= DUOSORT_BF16 && type->kind == 'V' && !type->is_swapped;
    return type->code && given.size == type->size && (given.id == own || is_foreign);
}

key_list npy_keys(const npy_type *type, const sort_options *chosen, const char *file_name) {
    key_builder builder = {.list = {.float_order = chosen->float_order},
                           .file_name = file_name,
                           .order = chosen->order,
                           .sub_arrays_are_bytes = chosen->key_count == 0};
    if (chosen->type_name && !agrees(type, chosen->type)) {
        fail_usage("--type is %s, but %s holds %s; a .npy file needs no --type", chosen->type_name,
                   file_name, type->code ? type->code : "a structured type");
    }
    for (size_t i = 0; i < chosen->key_count; i++) {
        builder.order = chosen->order;
        add_npy_option(&builder, type, chosen->keys[i]);
    }
    if (chosen->type_name && type->kind == 'V') {
        add_raw_key(&builder.list, chosen->type, 0, chosen->order, 0);
    } else if (chosen->key_count == 0) {
        add_field(&builder, (field){.type = type});
    }
    if (builder.list.count == 0) {
        fail("%s: the keys have no bytes to compare", file_name);
    }
    return builder.list;
}

/* A libFuzzer target for what the command makes of a file's first bytes. A .npy header that is
 * accepted must describe fields within their records, and survive being shortened. */
#include "tools/formats/npy.h"
#include "tools/formats/text.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void demand(bool condition) {
    if (!condition) {
        abort();
    }
}

static void check_types(const npy_type *types) {
    for (const npy_type *type = types; type <= types + types->descendants; type++) {
        demand(type->size <= INT32_MAX && (!type->code || strchr(type->code, type->kind)));
        size_t end = 0;
        for (const npy_type *member = type + 1; member <= type + type->descendants;
             member += 1 + member->descendants) {
            demand(member->offset == end && strlen(member->name) < 2 * (size_t)NPY_MAX_HEADER);
            end += member->size * member->count;
        }
        demand(type->code ? type->descendants == 0 : end == type->size);
    }
}

static void check_shortened(npy_header header, const npy_array *array) {
    const unsigned last = array->dimensions - 1;
    npy_shorten(&header, array->shape[last] / 1000);
    size_t size;
    npy_array again;
    demand(!npy_header_size(header.bytes, &size) && size == header.size);
    demand(!npy_parse(header.bytes, size, &again));
    demand(again.dimensions == array->dimensions && again.is_fortran == array->is_fortran &&
           memcmp(again.shape, array->shape, last * sizeof *again.shape) == 0 &&
           again.shape[last] == array->shape[last] / 1000);
    npy_free(&again);
}

static void check_header(const char *bytes, size_t size) {
    npy_array array;
    if (!npy_parse(bytes, size, &array)) {
        check_types(array.types);
        if (array.dimensions > 0) {
            check_shortened(array.header, &array);
        }
        if (array.dimensions > 0 && array.types->size >= sizeof(uint32_t)) {
            char room[NPY_INDEX_HEADER_ROOM];
            check_shortened(npy_index_header(&array, sizeof(uint32_t), room), &array);
        }
    }
    npy_free(&array);
}

/* The input is tried as a file, and as the text of a header, whose length is then always right. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data;
    is_decimal_text(bytes, size);
    npy_is_archive(bytes, size);
    size_t header_size;
    if (size >= NPY_PREFIX_SIZE && !npy_header_size(bytes, &header_size) && header_size <= size) {
        check_header(bytes, header_size);
    }
    char *file = size <= UINT16_MAX ? calloc(NPY_PREFIX_SIZE + size, 1) : NULL;
    if (file) {
        const uint8_t prefix[] = {size % 2 ? 3 : 2, 0, (uint8_t)size, (uint8_t)(size >> 8)};
        memcpy(file + NPY_MAGIC_SIZE, prefix, sizeof prefix);
        memcpy(file + NPY_PREFIX_SIZE, data, size);
        check_header(file, NPY_PREFIX_SIZE + size);
        free(file);
    }
    return 0;
}

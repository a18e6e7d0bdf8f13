/* Public structs start with their size, so that programs and libraries of different ages fit. */
#include "lib/api/api.h"

#include <string.h>

enum { MAX_STRUCT_SIZE = 4096 }; /* anything more is an uninitialized size */

static duosort_status read_size(const char *name, const void *theirs, size_t *size) {
    if (!theirs) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", name);
    }
    memcpy(size, theirs, sizeof *size);
    if (*size < sizeof *size || *size > MAX_STRUCT_SIZE) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "%s.struct_size is %zu: start the struct from its _INIT macro", name,
                        *size);
    }
    return DUOSORT_OK;
}

duosort_status duo_adapt_struct(const char *name, const void *theirs, void *ours, size_t our_size) {
    size_t their_size;
    DUO_TRY(read_size(name, theirs, &their_size));
    for (size_t i = our_size; i < their_size; i++) {
        if (((const unsigned char *)theirs)[i] != 0) {
            return DUO_FAIL(DUOSORT_ERROR_UNSUPPORTED,
                            "%s sets a field at byte %zu that duosort %s does not know", name, i,
                            PACKAGE_VERSION);
        }
    }
    memset(ours, 0, our_size);
    memcpy(ours, theirs, duo_min(their_size, our_size));
    return DUOSORT_OK;
}

duosort_status duo_write_struct(const char *name, void *theirs, const void *ours, size_t our_size) {
    size_t their_size;
    DUO_TRY(read_size(name, theirs, &their_size));
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, duo_min(their_size, our_size));
    memcpy(theirs, &their_size, sizeof their_size);
    return DUOSORT_OK;
}

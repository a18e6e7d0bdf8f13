/* The keys that --type and --key name. A mistake in them ends the program. */
#ifndef DUOSORT_KEYS_H
#define DUOSORT_KEYS_H

#include "tools/formats/npy.h"
#include "tools/sort/options.h"

typedef enum {
    KEY_VALUE,
    KEY_TIME,     /* an I64 whose least value, NaT, comes last in either direction */
    KEY_NAN_PARTS /* which parts of a complex number are NaN, as NumPy compares that first */
} key_role;

typedef struct {
    duosort_key_type type;
    key_role role;
    duosort_order order;
    bool is_swapped; /* whether its byte order is not the host's */
    size_t offset;   /* in the record */
    size_t size;
    size_t count; /* of such keys in a row, as the characters of a Unicode string */
} sort_key;

static inline size_t compared_size(const sort_key *key) {
    return key->role == KEY_NAN_PARTS ? 1 : key->size * key->count;
}

/* A key decides only where all before it tie. */
typedef struct {
    sort_key *keys;
    size_t count;
    size_t size; /* of all that is compared */
    duosort_float_order float_order;
} key_list;

key_list raw_keys(const sort_options *chosen);
key_list npy_keys(const npy_type *type, const sort_options *chosen, const char *file_name);
void free_keys(key_list *list);

#endif

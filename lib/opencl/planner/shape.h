/* A *program* is one build of the kernels. Its *variant* says what data it is for, and its *shape*
 * is the target row cut to that data and to the limits of the device. */
#ifndef DUOSORT_SHAPE_H
#define DUOSORT_SHAPE_H

#include "lib/opencl/planner/facts.h"

typedef enum {
    DUO_PROGRAM_MERGE,
    DUO_PROGRAM_RADIX,
    DUO_PROGRAM_LOCAL_SORT, /* apart from the passes, as it needs another register limit */
    DUO_PROGRAM_PRESORTED,
    DUO_PROGRAM_SEGMENTS,
    DUO_PROGRAM_SHORT_SEGMENTS, /* apart for its register limit too */
    DUO_PROGRAM_MERGE_PATH,
    DUO_PROGRAM_OPS, /* from here on they are *generic*: one build serves all formats */
    DUO_PROGRAM_KEYS,
    DUO_PROGRAM_UNIQUE,
    DUO_PROGRAM_SELECT,
    DUO_PROGRAM_NUMBERS, /* one build for each size of number */
    DUO_PROGRAM_KINDS
} duo_program_kind;

/* Where a key lies in what is moved as one: itself, or a record of one word. */
typedef struct {
    unsigned size;
    unsigned key_size;
    unsigned key_offset;
    unsigned is_float;
} duo_key_shape;

/* What a program is specialised for. The key order is an argument instead. */
typedef struct {
    duo_program_kind kind;
    unsigned wide; /* positions have 64 bits */
    duo_key_shape key;
    unsigned word_size; /* of the payload, which is `words` of them */
    unsigned words;
    unsigned short_tiles; /* radix passes over few keys */
    unsigned always_bare; /* integers with no payload or bit range: tied keys are identical */
} duo_variant;

/* `size` is that of the kernels' `word`: 8, except for numbers of 4 bytes. */
static inline duo_variant duo_generic_variant(duo_program_kind kind, unsigned size) {
    return (duo_variant){kind, true, {size, size, 0, false}, 1, 0, false, false};
}

/* kernels/common/types.cl says what these mean. */
typedef struct {
    unsigned layer;
    unsigned lanes;
    unsigned group;
    unsigned tile_rows;
    unsigned batch_rows;
    unsigned chunk;
    unsigned copies;
    unsigned lookback;
    unsigned atomic_rank;
    unsigned resident; /* work-groups that a compute unit is meant to hold at once */
} duo_shape;

typedef struct duo_program {
    const struct duo_program *next; /* in a device's list */
    duo_variant variant;
    duo_shape shape;
} duo_program;

/* NULL if the list has none for the variant. */
const duo_program *duo_find_program(const duo_program *list, const duo_variant *variant);

/* They start as the device's and the row's, and are lowered if a built kernel reports less. */
typedef struct {
    size_t group;
    size_t local_size;
    unsigned layer;
    unsigned lanes;
} duo_limits;

duo_limits duo_initial_limits(const duo_device_facts *facts, const duo_target *target);

/* Sets the shape of a program that has its variant. */
duosort_status duo_fit_shape(const duo_target *target, const duo_limits *limits,
                             duo_program *program);

#endif

/* Shapes: a target row cut to one program, and to the limits of its device and kernels. */
#ifndef DUOSORT_SHAPE_H
#define DUOSORT_SHAPE_H

#include "lib/opencl/runtime/device.h"

typedef enum {
    DUO_PROGRAM_MERGE,
    DUO_PROGRAM_RADIX,
    DUO_PROGRAM_LOCAL_SORT, /* the radix route's second, which has a register limit of its own */
    DUO_PROGRAM_SEGMENTS,
    DUO_PROGRAM_OPS
} duo_program_kind;

/* Where a key lies in what is moved as one: itself, or a record of one word. */
typedef struct {
    unsigned size;
    unsigned key_size;
    unsigned key_offset;
    unsigned is_float;
} duo_key_shape;

/* What a program is specialised for. The key order is not: it is an argument. */
typedef struct {
    duo_program_kind kind;
    unsigned wide; /* positions have 64 bits */
    duo_key_shape key;
    unsigned word_size; /* of the payload, which is `words` of them */
    unsigned words;
} duo_variant;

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
    unsigned resident; /* work-groups that a compute unit is meant to hold at once */
} duo_shape;

/* Starts as the device's and the row's, and is lowered if a built kernel turns out to want less. */
typedef struct {
    size_t group;
    size_t local_size;
    unsigned layer;
    unsigned lanes;
} duo_limits;

duo_limits duo_initial_limits(const duo_device *device);

duosort_status duo_fit_shape(const duo_target *target, const duo_variant *variant,
                             const duo_limits *limits, duo_shape *shape);

#endif

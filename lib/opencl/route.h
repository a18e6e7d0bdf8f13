/* Routes: which program sorts a job, what travels with the keys, and how the scratch is laid out.
 */
#ifndef DUOSORT_ROUTE_H
#define DUOSORT_ROUTE_H

#include "lib/opencl/shape.h"

typedef struct {
    duo_variant variant;
    bool finishes; /* the passes are followed by the launches of the finish */
    /* Each key carries its index rather than its value, and values are gathered afterwards. */
    bool indexed;
    size_t payload_size;
} duo_route;

/* Byte offsets. The control block of the radix route is at 0. */
typedef struct {
    size_t table;
    size_t order;       /* the sorted indices, if the caller takes no permutation */
    size_t sorted_keys; /* if the caller takes no keys */
    size_t spare_keys;
    size_t spare_payload; /* unless the caller's inverse can serve */
    size_t gathered;      /* values on their way back in place; reuses what the sort is done with */
    size_t size;
    unsigned pass_spans;
    unsigned finish_spans;
} duo_layout;

duo_route duo_choose_route(const duo_target *target, const duo_format *format, duo_demand demand);

/* The variants that a route needs. Returns how many: the second is its finish. */
enum { DUO_ROUTE_PROGRAMS = 2 };
size_t duo_route_variants(const duo_route *route, duo_variant variants[DUO_ROUTE_PROGRAMS]);

duo_layout duo_lay_out(const duo_device *device, const duo_format *format, duo_demand demand,
                       const duo_route *route, const duo_shape *const shapes[DUO_ROUTE_PROGRAMS]);

enum { DUO_MAX_EXTREMES = 16 };

/* Lists demands that between them need every program, and as much scratch, as any within `most`. */
size_t duo_extreme_demands(const duo_target *target, duo_demand most,
                           duo_demand extremes[DUO_MAX_EXTREMES]);

/* The widest word, up to 8 bytes, that an element of this size consists of. */
static inline size_t duo_word_size(size_t element_size) {
    return duo_min(element_size & (0 - element_size), 8);
}

#endif

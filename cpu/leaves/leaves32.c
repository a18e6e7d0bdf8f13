/* The leaves for keys of up to 32 bits. */
#include <stdint.h>

typedef uint32_t word;
typedef float real;

#include "cpu/leaves/few-inl.h"

const duo_leaves LEAVES_NAME(32) = {wide_radix_keys, scan_range, classify, workspace_size,
                                    order_bucket,    decode,     sort_few};

/* The leaves for keys of 64 bits. */
#include <stdint.h>

typedef uint64_t word;
typedef double real;

#include "cpu/leaves/few-inl.h"

const duo_leaves LEAVES_NAME(64) = {wide_radix_keys, scan_range, classify, workspace_size,
                                    order_bucket,    decode,     sort_few};

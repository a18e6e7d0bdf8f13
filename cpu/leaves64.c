/* The leaves for keys of 64 bits. */
#include <stdint.h>

typedef uint64_t word;

#include "cpu/bare.h"

const duo_leaves LEAVES_NAME(64, LEAVES_ISA) = {survey, classify, bench_size, order_bucket,
                                                sort_bare};

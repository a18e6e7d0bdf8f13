/* The leaves for keys of 64 bits. */
#include <stdint.h>

typedef uint64_t word;
typedef double real;

#include "cpu/leaves/few-inl.h"

const duo_leaves LEAVES_NAME(64) = {rank_widely,  survey, classify, bench_size,
                                    order_bucket, decode, sort_few};

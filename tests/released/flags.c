/* The released values of duosort_desc.flags. No function's type leads to them, so they are not in
 * libduosort.abi. */
#include "duosort.h"

#define RELEASED_AS(flag, value) _Static_assert((flag) == (value), #flag " has changed")

RELEASED_AS(DUOSORT_KEEP_KEYS, 1);
RELEASED_AS(DUOSORT_ONE_BASED, 2);
RELEASED_AS(DUOSORT_PREPARE_PERMUTATION, 4);
RELEASED_AS(DUOSORT_PREPARE_INVERSE, 8);
RELEASED_AS(DUOSORT_PREPARE_SEGMENTS, 16);
RELEASED_AS(DUOSORT_PREPARE_TOP, 32);

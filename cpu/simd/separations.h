/* Lane permutations for instruction sets that cannot compress a vector. */
#ifndef DUOSORT_SEPARATIONS_H
#define DUOSORT_SEPARATIONS_H

#include <stdint.h>

/* For each set of eight lanes: a nibble for every lane, with those of the set last. */
extern uint32_t duo_separations[256];

#endif

/* The leaves for keys of 64 bits. */
#include <stdint.h>

typedef uint64_t word;
typedef double real;
#define LEAVES ISA_NAME(duo_leaves_64)
#define WORD_SORTER ISA_NAME(duo_words_64)

#include "cpu/leaves/leaves-inl.h"

/* The leaves for keys of up to 32 bits. */
#include <stdint.h>

typedef uint32_t word;
typedef float real;
#define LEAVES ISA_NAME(duo_leaves_32)
#define WORD_SORTER ISA_NAME(duo_words_32)

#include "cpu/leaves/leaves-inl.h"

#include "cpu/leaves/counting-inl.h"

/* The radix keys of all of an element's keys, joined into one string of bits and cut into *words*
 * of 64. Elements compare as their words do. The last word has its bits at the low end. */
#ifndef DUOSORT_MPI_KEY_WORDS_H
#define DUOSORT_MPI_KEY_WORDS_H

#include "kernels/common/key_parts.h"
#include "mpi/base.h"

/* The bits that one part of a key gives to one word. */
typedef struct {
    key_column part;
    size_t array;  /* the number of the key's array */
    unsigned drop; /* low bits of the part's radix key that are left out */
    unsigned lift; /* where the bits start in the word */
    uint64_t mask; /* between those two shifts */
} key_slice;

typedef struct {
    size_t count;
    size_t *first_slice; /* of each word, and one past the last */
    key_slice *slices;
} key_words;

/* For a valid description. The words can be used if the arena has memory. */
void duo_mpi_lay_out_words(const duosort_desc *desc, arena *memory, key_words *words);

/* One word of each of `count` elements, from `first` on. */
void duo_mpi_load_words(const key_words *words, size_t number, const char *const *arrays,
                        size_t first, size_t count, uint64_t *loaded);

static inline uint64_t word_at(const key_words *words, size_t number, const char *const *arrays,
                               size_t element) {
    uint64_t loaded;
    duo_mpi_load_words(words, number, arrays, element, 1, &loaded);
    return loaded;
}

#endif

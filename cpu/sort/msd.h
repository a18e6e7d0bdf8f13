/* The CPU's radix sort, most significant bits first. */
#ifndef DUOSORT_MSD_H
#define DUOSORT_MSD_H

#include "cpu/sort/part.h"

/* How many threads, up to `most`, this many keys keep busy. */
unsigned duo_threads_for(size_t count, unsigned most);

/* Points the sort at its scratch, and returns the size of that. Without memory, it only measures.
 */
size_t duo_msd_arrange(duo_sort *sort, char *memory);

void duo_msd_sort(const duo_sort *sort);

/* For a sort of one long part, out of place, of which at least half is kept. It returns false, with
 * nothing written, if the keys do not suit. */
bool duo_msd_sort_first(const duo_sort *sort);

#endif

/* The CPU's radix sort, most significant bits first. It sorts columns by the first of them. */
#ifndef DUOSORT_MSD_H
#define DUOSORT_MSD_H

#include "cpu/leaves.h"

enum { DUO_MAX_COLUMNS = 3 };

typedef enum { DUO_INPUT, DUO_OUTPUT, DUO_SPARE, DUO_SIDES } duo_side;

/* The input is written only if it is also the output. */
typedef struct {
    size_t width;
    char *sides[DUO_SIDES];
} duo_column;

typedef struct {
    const duo_format *format;
    const duo_leaves *leaves;
    size_t count;
    duo_column columns[DUO_MAX_COLUMNS];
    size_t column_count;
    unsigned threads;
    char *workspaces; /* duo_workspace_size bytes for each thread */
} duo_msd;

/* How many threads, up to `most`, this many keys keep busy. */
unsigned duo_threads_for(size_t count, unsigned most);

size_t duo_workspace_size(const duo_msd *sort);

void duo_msd_sort(const duo_msd *sort);

#endif

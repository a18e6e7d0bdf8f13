/* The CPU's time depends on the keys by a factor of ten or more, and the GPU's hardly at all, as
 * that is mostly transfers. So the CPU's timings are kept apart by what a small sample shows. */
#ifndef DUOSORT_KEY_CLASS_H
#define DUOSORT_KEY_CLASS_H

#include "lib/core/job.h"

/* A class is a sum of these, and 0 is that of uniform keys. The first two exclude each other. */
enum {
    DUO_KEYS_ORDERED = 1, /* in either direction */
    DUO_KEYS_NEARLY_ORDERED = 2,
    DUO_KEYS_TIED = 4,   /* some values are very frequent */
    DUO_KEYS_NARROW = 8, /* they span few more values than there are keys */
    DUO_KEY_CLASSES = 16
};

/* For a sort of host arrays, of a thousand keys or more. */
unsigned duo_classify_keys(const duo_job *job);

#endif

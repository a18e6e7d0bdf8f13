#include "lib/dispatch/key_class.h"

typedef uint64_t word;

#include "kernels/common/order.h"

enum {
    STRIPS = 16, /* each costs a cache miss or two, about a microsecond for all */
    RUN = 8,     /* neighbours taken from each */
    SPREAD = 16  /* the most values to a key at which keys count as narrow */
};

/* How many of the steps from one key to the next go against the more common direction. */
static size_t turns_among(const uint64_t *keys, size_t count, size_t stride) {
    size_t rises = 0;
    size_t falls = 0;
    for (size_t i = stride; i < count * stride; i += stride) {
        rises += keys[i] > keys[i - stride];
        falls += keys[i] < keys[i - stride];
    }
    return duo_min(rises, falls);
}

unsigned duo_classify_keys(const duo_job *job) {
    const key_column column = duo_key_column(job->format);
    uint64_t sample[STRIPS * RUN];
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < DUO_LENGTH(sample); i++) {
        sample[i] = to_wide_radix_key(load_key_part(&column, job->arrays[DUO_KEYS].memory,
                                                    job->count / STRIPS * (i / RUN) + i % RUN),
                                      column.order, column.is_float);
        lowest = sample[i] < lowest ? sample[i] : lowest;
        highest = sample[i] > highest ? sample[i] : highest;
    }
    size_t tied_pairs = 0;
    for (size_t later = RUN; later < DUO_LENGTH(sample); later += RUN) {
        for (size_t earlier = 0; earlier < later; earlier += RUN) {
            tied_pairs += sample[earlier] == sample[later];
        }
    }
    /* Random keys turn at about half their steps, and 16 distinct values give 7 tied pairs. */
    const unsigned order = turns_among(sample, DUO_LENGTH(sample), 1) == 0 ? DUO_KEYS_ORDERED
                           : turns_among(sample, STRIPS, RUN) <= 1         ? DUO_KEYS_NEARLY_ORDERED
                                                                           : 0;
    return order + (tied_pairs >= 3 ? DUO_KEYS_TIED : 0) +
           ((highest - lowest) / SPREAD <= job->count ? DUO_KEYS_NARROW : 0);
}

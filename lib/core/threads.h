/* Parallel loops. */
#ifndef DUOSORT_THREADS_H
#define DUOSORT_THREADS_H

#include <stddef.h>

/* The threads that this build gives when asked for so many; for 0, what the process may use. */
unsigned duo_usable_threads(unsigned wanted);

/* `worker` is below the number of threads, and no two tasks run with the same one at once. */
typedef void duo_task(void *context, size_t index, unsigned worker);

/* Runs tasks 0 to count - 1, each as a thread comes free. There may be fewer threads than asked
 * for, as under a limit or inside the caller's own parallel region, so tasks must not wait for each
 * other. */
void duo_run_tasks(unsigned threads, size_t count, duo_task *task, void *context);

/* The most threads that this thread's loops have had since it last asked. */
unsigned duo_take_largest_team(void);

/* Does the elements from `begin` to `end`, which are share number `share` of all. */
typedef void duo_range_task(const void *context, size_t begin, size_t end, size_t share);

/* Cuts `count` elements into one even share for each thread. */
void duo_run_shares(unsigned threads, size_t count, duo_range_task *task, const void *context);

/* How many of `most` threads get at least `least_share` of `count` each. */
static inline unsigned duo_threads_within(unsigned most, size_t count, size_t least_share) {
    return count < 2 * least_share      ? 1
           : count / least_share < most ? (unsigned)(count / least_share)
                                        : most;
}

/* memcpy on up to so many threads. */
void duo_copy(void *to, const void *from, size_t size, unsigned threads);

/* The same, for a copy that this processor will not read again soon. */
void duo_copy_past_cache(void *to, const void *from, size_t size, unsigned threads);

/* Where part `index` of `parts` equal parts of `count` starts. */
static inline size_t duo_part_start(size_t count, size_t index, size_t parts) {
    return count / parts * index + count % parts * index / parts;
}

#endif

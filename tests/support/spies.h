/* Stand-ins in the library's table of OpenCL functions, and for the allocator, which the linker
 * wraps. They count, and fail on demand. */
#ifndef DUOSORT_SPIES_H
#define DUOSORT_SPIES_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    atomic_uint calls; /* of OpenCL functions whose failure matters */
    atomic_uint builds;
    atomic_uint compilations; /* builds from source */
    atomic_uint buffers;
    atomic_uint launches;
    atomic_uint waits; /* and transfers */
    atomic_uint allocations;
    atomic_int live_objects; /* made or retained, less released */
    atomic_int live_blocks;
    atomic_bool failed_event_query; /* which only makes the library take the event for pending */

    unsigned failing_call; /* counted from 1 */
    unsigned failing_allocation;
    bool spoils_builds;
    bool drops_launches;
    const char *dropped_kernel; /* its launches alone are dropped */
    bool watches_allocations;   /* set only around calls of the library */
} spy_report;

extern spy_report spies;

/* Also installs them. */
void reset_spies(void);

#endif

/* Open MPI can be told to yield while it waits, but MPICH spins. With more ranks than CPUs, each
 * message would then take a time slice of the scheduler, and the suite many minutes. */
#include "mpi/tests/harness.h"

#ifdef OPEN_MPI

void yield_while_waiting(bool is_wanted) { (void)is_wanted; }

#else

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

static unsigned (*poll_ucx)(void *);

/* An MPICH on UCX, as Debian's is, calls this in its waiting loop. */
unsigned ucp_worker_progress(void *worker);
unsigned ucp_worker_progress(void *worker) {
    if (!poll_ucx) {
        void *const next = dlsym(RTLD_NEXT, "ucp_worker_progress");
        memcpy(&poll_ucx, &next, sizeof next);
    }
    const unsigned events = poll_ucx(worker);
    if (events == 0) {
        sched_yield();
    }
    return events;
}

static void yield(int signal_number) {
    (void)signal_number;
    sched_yield();
}

/* Any other is interrupted by a timer, which is slower. */
void yield_while_waiting(bool is_wanted) {
    MPI_Barrier(MPI_COMM_WORLD);
    const bool needs_timer = is_wanted && rank_count > 1 && !poll_ucx;
    const struct timeval period = {.tv_usec = needs_timer ? 100 : 0};
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = yield, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

#endif

/* The suite runs without Check, whose forks and long jumps would leave other ranks waiting. */
#ifndef DUOSORT_MPI_HARNESS_H
#define DUOSORT_MPI_HARNESS_H

#include "duosort_mpi.h"

#include <stdbool.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Of MPI_COMM_WORLD. */
extern size_t own_rank;
extern size_t rank_count;

extern duosort_context *cpu_context;

/* What a failure prints beside its place, such as a seed. */
extern char circumstances[128];

_Noreturn void fail_test(const char *file, int line, const char *condition);

#define EXPECT(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, #condition))
#define EXPECT_OK(call) EXPECT((call) == DUOSORT_OK)

/* Collective: the status is `expected`, and all ranks have one message, which names the culprit
 * and contains `cause`. */
void expect_agreed(duosort_status status, duosort_status expected, size_t culprit,
                   const char *cause);

/* Collective. */
void yield_while_waiting(bool is_wanted);

/* Zeros, and never NULL. */
void *allocate(size_t count, size_t size);

uint64_t next_random(uint64_t *state);

static inline size_t random_below(uint64_t *state, size_t limit) {
    return (size_t)(next_random(state) % limit);
}

void test_random_sorts(void);
void test_key_types(void);
void test_longest_keys(void);
void test_bins(void);
void test_threads(void);
void test_backends(void);
void test_communicators(void);
void test_node_shares(void);
void test_bad_plans(void);
void test_bad_sorts(void);
void test_bad_moves(void);
void test_failed_allocations(void);
void test_failed_local_sorts(void);
void test_scratch(void);
void test_traffic(void);
void test_long_messages(void);

#endif

#include "lib/core/threads.h"

#include "lib/core/base.h"
#include "lib/core/stream.h"
#include "lib/core/team.h"

#include <string.h>

static _Thread_local unsigned largest_team;

void duo_run_tasks(unsigned threads, size_t count, duo_task *task, void *context) {
    const unsigned team =
        threads > 1 ? duo_run_on_team(&(duo_task_list){threads, count, task, context}) : 0;
    if (team > 0) {
        largest_team = team > largest_team ? team : largest_team;
        return;
    }
    for (size_t index = 0; index < count; index++) {
        task(context, index, 0);
    }
}

unsigned duo_take_largest_team(void) {
    const unsigned largest = largest_team;
    largest_team = 0;
    return largest > 0 ? largest : 1;
}

typedef struct {
    duo_range_task *task;
    const void *context;
    size_t count;
    size_t shares;
} sharing;

static void run_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const sharing *all = context;
    all->task(all->context, duo_part_start(all->count, share, all->shares),
              duo_part_start(all->count, share + 1, all->shares), share);
}

void duo_run_shares(unsigned threads, size_t count, duo_range_task *task, const void *context) {
    duo_run_tasks(threads, threads, run_share, &(sharing){task, context, count, threads});
}

enum { MIN_COPY_SHARE = 128 << 10 }; /* about 10 us of copying, the cost of waking a thread */

typedef struct {
    char *to;
    const char *from;
} copying;

static void copy_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const copying *copy = context;
    memcpy(copy->to + begin, copy->from + begin, end - begin);
}

void duo_copy(void *to, const void *from, size_t size, unsigned threads) {
    duo_run_shares(duo_threads_within(threads, size, MIN_COPY_SHARE), size, copy_share,
                   &(copying){to, from});
}

static void stream_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const copying *copy = context;
    duo_stream_from_memory(copy->to + begin, copy->from + begin, end - begin);
    duo_end_streams();
}

void duo_copy_past_cache(void *to, const void *from, size_t size, unsigned threads) {
    duo_run_shares(duo_threads_within(threads, size, MIN_COPY_SHARE), size, stream_share,
                   &(copying){to, from});
}

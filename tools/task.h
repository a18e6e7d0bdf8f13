/* Work that runs beside the calling thread. Where no thread can be had, as under `ulimit -u`, it is
 * done before task_start returns. */
#ifndef DUOSORT_TASK_H
#define DUOSORT_TASK_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    bool has_thread;
    pthread_t thread;
} task;

static inline task task_start(void *(*work)(void *argument), void *argument) {
    task started;
    started.has_thread = pthread_create(&started.thread, NULL, work, argument) == 0;
    if (!started.has_thread) {
        work(argument);
    }
    return started;
}

static inline void task_wait(const task *started) {
    if (started->has_thread) {
        pthread_join(started->thread, NULL);
    }
}

#endif

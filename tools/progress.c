#include "tools/progress.h"

#include "tools/workload.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool running;
    bool shown;
    const char *stage;
    size_t done;
    size_t total;
} line = {.stage = "starting"};

static void draw(double seconds) {
    fprintf(stderr, "\r\033[Kduosort: %s", line.stage);
    if (line.total > 0) {
        fprintf(stderr, " %.0f%%", 100.0 * (double)line.done / (double)line.total);
    } else if (line.done > 0) {
        fprintf(stderr, " %zu MB", line.done / 1000000);
    }
    fprintf(stderr, " (%.1f s)", seconds);
    line.shown = true;
}

/* A thread, because the sort is one blocking call. */
static void *tick(void *unused) {
    const double start = now_seconds();
    for (bool running = true; running;) {
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
        pthread_mutex_lock(&lock);
        running = line.running;
        if (running && now_seconds() - start >= 0.5) {
            draw(now_seconds() - start);
        }
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

void progress_start(void) {
    pthread_t ticker;
    line.running = isatty(STDERR_FILENO);
    if (line.running && pthread_create(&ticker, NULL, tick, NULL) == 0) {
        pthread_detach(ticker);
    }
}

void progress_stage(const char *stage, size_t total) {
    pthread_mutex_lock(&lock);
    line.stage = stage;
    line.done = 0;
    line.total = total;
    pthread_mutex_unlock(&lock);
}

void progress_advance(size_t bytes) {
    pthread_mutex_lock(&lock);
    line.done += bytes;
    pthread_mutex_unlock(&lock);
}

void progress_stop(void) {
    pthread_mutex_lock(&lock);
    if (line.shown) {
        fputs("\r\033[K", stderr);
    }
    line.running = line.shown = false;
    pthread_mutex_unlock(&lock);
}

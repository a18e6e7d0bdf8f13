#include "tools/progress.h"

#include "tools/workload.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    bool running;
    bool shown;
    const char *phase;
    double done;
    double total; /* 0 if it is unknown */
} line = {.phase = "starting"};

static void draw_time_left(double seconds) {
    if (seconds < 100) {
        fprintf(stderr, ", %.0f s left", ceil(seconds));
    } else {
        fprintf(stderr, ", %.0f min left", seconds / 60);
    }
}

static void draw(double seconds) {
    fprintf(stderr, "\r\033[Kduosort: %s", line.phase);
    if (line.total > 0 && line.done > 0) {
        const double share = fmin(line.done / line.total, 0.99); /* the total is an estimate */
        fprintf(stderr, ", %.0f%% done", 100 * share);
        draw_time_left(seconds * (1 - share) / share);
    } else {
        fprintf(stderr, ", %.0f MB moved in %.0f s", line.done / 1e6, seconds);
    }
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

void progress_phase(const char *phase) {
    pthread_mutex_lock(&lock);
    line.phase = phase;
    pthread_mutex_unlock(&lock);
}

void progress_expect(double work) {
    pthread_mutex_lock(&lock);
    line.total = line.done + work;
    pthread_mutex_unlock(&lock);
}

void progress_advance(uint64_t work) {
    pthread_mutex_lock(&lock);
    line.done += (double)work;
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

#include "tools/sort/batch.h"

#include "tools/sort/encoding.h"
#include "tools/task.h"

#include <stdlib.h>

batch make_batch(const sort_job *job, size_t capacity) {
    batch part = {.job = job};
    grow_batch(&part, capacity);
    return part;
}

void grow_batch(batch *part, size_t capacity) {
    part->capacity = capacity;
    for (column which = 0; which < COLUMNS; which++) {
        if (part->job->widths[which] > 0) {
            part->columns[which] =
                reallocate(part->columns[which], capacity, part->job->widths[which]);
        }
    }
}

void free_batch(batch *part) {
    for (column which = 0; which < COLUMNS; which++) {
        free(part->columns[which]);
    }
    free(part->segment_offsets);
}

void move_elements(batch *to, size_t to_index, const batch *from, size_t from_index, size_t count) {
    for (column which = 0; which < COLUMNS; which++) {
        if (to->columns[which]) {
            memmove(element_at(to, which, to_index), element_at(from, which, from_index),
                    count * to->job->widths[which]);
        }
    }
}

void encode_elements(batch *part, size_t index, size_t count) {
    if (part->columns[CODES]) {
        encode_keys(&part->job->contents->keys, element_at(part, RECORDS, index),
                    part->job->widths[RECORDS], count, element_at(part, CODES, index));
    }
}

/* ---- Pipelines ---- */

enum { LEAST_OVERLAPPED = 128 << 10 }; /* a smaller batch is sorted before a thread has started */

typedef struct {
    const pipeline *steps;
    batch *part;
} exchange;

static void put(const pipeline *steps, const batch *part) {
    if (part->count > 0) {
        steps->sink.put(steps->sink.state, part);
    }
}

static void *put_and_fill(void *argument) {
    const exchange *next = argument;
    put(next->steps, next->part);
    next->steps->fill(next->steps->state, next->part);
    return NULL;
}

void run_pipeline(const pipeline *steps, const sort_job *job, size_t capacity) {
    batch parts[2] = {make_batch(job, capacity), make_batch(job, capacity)};
    size_t current = 0;
    for (steps->fill(steps->state, &parts[0]); parts[current].count > 0; current ^= 1) {
        exchange next = {steps, &parts[current ^ 1]};
        task transfer = {0};
        if (parts[current].count * stored_width(job) >= LEAST_OVERLAPPED) {
            transfer = task_start(put_and_fill, &next);
        } else {
            put_and_fill(&next);
        }
        steps->order(steps->state, &parts[current]);
        task_wait(&transfer);
    }
    put(steps, &parts[current ^ 1]);
    free_batch(&parts[0]);
    free_batch(&parts[1]);
}

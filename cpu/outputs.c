#include "cpu/outputs.h"

#include "cpu/threads.h"
#include "lib/base.h"

#include <string.h>

INLINE size_t load_index(const char *indices, size_t at, size_t size) {
    uint32_t narrow;
    uint64_t wide;
    if (size == sizeof narrow) {
        memcpy(&narrow, indices + at * size, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, indices + at * size, sizeof wide);
    return (size_t)wide;
}

INLINE void store_number(char *array, size_t at, size_t size, uint64_t number) {
    switch (size) {
    case sizeof(uint8_t):
        memcpy(array + at * size, &(uint8_t){(uint8_t)number}, sizeof(uint8_t));
        break;
    case sizeof(uint16_t):
        memcpy(array + at * size, &(uint16_t){(uint16_t)number}, sizeof(uint16_t));
        break;
    case sizeof(uint32_t):
        memcpy(array + at * size, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
        break;
    default:
        memcpy(array + at * size, &number, sizeof number);
    }
}

static size_t share_start(const duo_outputs *outputs, size_t share) {
    return duo_part_start(outputs->job->count, share, outputs->threads);
}

static void number_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const duo_outputs outputs = *(const duo_outputs *)context;
    const size_t base = outputs.job->format->index_base;
    const size_t end = share_start(&outputs, share + 1);
    for (size_t i = share_start(&outputs, share); i < end; i++) {
        store_number(outputs.indices, i, outputs.index_size, i + base);
    }
}

void duo_number_keys(duo_outputs *outputs) {
    if (outputs->indices) {
        duo_run_tasks(outputs->threads, outputs->threads, number_share, outputs);
    }
}

static void gather_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const duo_outputs outputs = *(const duo_outputs *)context;
    const char *values = outputs.job->arrays[DUO_VALUES].memory;
    const duo_format format = *outputs.job->format;
    const size_t end = share_start(&outputs, share + 1);
    for (size_t i = share_start(&outputs, share); i < end; i++) {
        const size_t source =
            load_index(outputs.indices, i, outputs.index_size) - format.index_base;
        memcpy(outputs.gathered + i * format.value_size, values + source * format.value_size,
               format.value_size);
    }
}

static void copy_back_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const duo_outputs *outputs = context;
    const size_t size = outputs->job->format->value_size;
    const size_t begin = share_start(outputs, share) * size;
    memcpy((char *)outputs->job->arrays[DUO_VALUES_OUT].memory + begin, outputs->gathered + begin,
           share_start(outputs, share + 1) * size - begin);
}

static void invert_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const duo_outputs outputs = *(const duo_outputs *)context;
    char *inverse = outputs.job->arrays[DUO_INVERSE].memory;
    const duo_format format = *outputs.job->format;
    const size_t end = share_start(&outputs, share + 1);
    for (size_t i = share_start(&outputs, share); i < end; i++) {
        const size_t source = load_index(outputs.indices, i, format.index_size) - format.index_base;
        store_number(inverse, source, format.index_size,
                     (format.in_slabs ? slab_position(i) : i) + format.index_base);
    }
}

static void fill_tail(const duo_job *job, duo_role role) {
    char *array = job->arrays[role].memory;
    const size_t size = duo_element_size(job->format, role);
    if (role != DUO_KEYS_OUT) {
        memset(array + job->count * size, 0xff, (job->output_count - job->count) * size);
        return;
    }
    for (size_t i = job->count; i < job->output_count; i++) {
        store_number(array, i, size, job->format->order.last_key);
    }
}

/* Elements may be of any size, so they go through the buffer a slice at a time. */
static void arrange_slab(char *slab, size_t size) {
    enum { SLICE = 32 };
    char held[SLAB_KEYS][SLICE];
    for (size_t at = 0; at < size; at += SLICE) {
        const size_t slice = duo_min(size - at, SLICE);
        for (size_t k = 0; k < SLAB_KEYS; k++) {
            memcpy(held[slab_position(k)], slab + k * size + at, slice);
        }
        for (size_t k = 0; k < SLAB_KEYS; k++) {
            memcpy(slab + k * size + at, held[k], slice);
        }
    }
}

/* The inverse is indexed by input position, so its order stays. */
static void arrange_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const duo_outputs *outputs = context;
    const duo_job *job = outputs->job;
    const size_t slabs = job->output_count / SLAB_KEYS;
    for (duo_role role = 0; role < DUO_INVERSE; role++) {
        char *array = duo_is_output(role) ? job->arrays[role].memory : NULL;
        const size_t size = duo_element_size(job->format, role);
        for (size_t slab = duo_part_start(slabs, share, outputs->threads);
             array && slab < duo_part_start(slabs, share + 1, outputs->threads); slab++) {
            arrange_slab(array + slab * SLAB_KEYS * size, size);
        }
    }
}

void duo_write_outputs(duo_outputs *outputs) {
    const duo_job *job = outputs->job;
    const unsigned threads = outputs->threads;
    if (outputs->gathered) {
        duo_run_tasks(threads, threads, gather_share, outputs);
        if (outputs->gathered != job->arrays[DUO_VALUES_OUT].memory) {
            duo_run_tasks(threads, threads, copy_back_share, outputs);
        }
    }
    if (job->arrays[DUO_INVERSE].memory) {
        duo_run_tasks(threads, threads, invert_share, outputs);
    }
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        if (duo_is_output(role) && job->arrays[role].memory) {
            fill_tail(job, role);
        }
    }
    if (job->format->in_slabs) {
        duo_run_tasks(threads, threads, arrange_share, outputs);
    }
}

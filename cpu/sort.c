/* The CPU backend's entry: decides which columns the sort carries, and finds them scratch. All of
 * it is allocated before anything is written, so a failure leaves the input whole. */
#include "cpu/msd.h"
#include "cpu/outputs.h"
#include "cpu/threads.h"
#include "lib/base.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void duo_cpu_release(duo_cpu_scratch *scratch) {
    free(scratch->memory);
    *scratch = (duo_cpu_scratch){0};
}

static duosort_status grow(duo_cpu_scratch *scratch, size_t size) {
    if (size <= scratch->size) {
        return DUOSORT_OK;
    }
    duo_cpu_release(scratch);
    const size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : 256;
    size = duo_round_up(size, alignment);
    scratch->memory = aligned_alloc(alignment, size);
    if (!scratch->memory) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "the scratch needs %zu bytes of host memory",
                        size);
    }
    scratch->size = size;
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages would cost as much as the sort. */
    if (alignment == HUGE_PAGE) {
        madvise(scratch->memory, size, MADV_HUGEPAGE);
    }
#endif
    return DUOSORT_OK;
}

/* Hands out the scratch piece by piece. Without memory, it only measures. */
typedef struct {
    char *memory;
    size_t end;
} arena;

static char *take(arena *scratch, size_t size) {
    const size_t start = duo_reserve(&scratch->end, size);
    return scratch->memory ? scratch->memory + start : NULL;
}

static char *given_or_taken(const duo_job *job, duo_role role, size_t width, arena *scratch) {
    return job->arrays[role].memory ? job->arrays[role].memory : take(scratch, job->count * width);
}

static void add_column(duo_msd *sort, size_t width, char *input, char *output, arena *scratch) {
    duo_column *column = &sort->columns[sort->column_count++];
    column->width = width;
    column->sides[DUO_INPUT] = input;
    column->sides[DUO_OUTPUT] = output;
    column->sides[DUO_SPARE] = take(scratch, sort->count * width);
}

/* Returns the size of the scratch. */
static size_t arrange(const duo_job *job, unsigned threads, arena scratch, duo_msd *sort,
                      duo_outputs *outputs) {
    const duo_format *format = job->format;
    const duo_array *arrays = job->arrays;
    *sort = (duo_msd){.format = format,
                      .leaves = duo_choose_leaves(format->key_size),
                      .count = job->count,
                      .threads = threads};
    *outputs = (duo_outputs){.job = job, .threads = threads};
    add_column(sort, format->key_size, arrays[DUO_KEYS].memory,
               given_or_taken(job, DUO_KEYS_OUT, format->key_size, &scratch), &scratch);

    const size_t value_size = format->value_size;
    const bool gathers = value_size > sizeof(uint64_t) || (value_size & (value_size - 1)) != 0;
    if (gathers) {
        const bool in_place = duo_same_array(arrays[DUO_VALUES], arrays[DUO_VALUES_OUT]);
        outputs->gathered =
            in_place ? take(&scratch, job->count * value_size) : arrays[DUO_VALUES_OUT].memory;
    } else if (value_size > 0) {
        add_column(sort, value_size, arrays[DUO_VALUES].memory, arrays[DUO_VALUES_OUT].memory,
                   &scratch);
    }
    if (gathers || arrays[DUO_PERMUTATION].memory || arrays[DUO_INVERSE].memory) {
        outputs->index_size = duo_carried_index_size(format, job->count);
        outputs->indices = given_or_taken(job, DUO_PERMUTATION, outputs->index_size, &scratch);
        add_column(sort, outputs->index_size, outputs->indices, outputs->indices, &scratch);
    }
    sort->workspaces = take(&scratch, threads * duo_workspace_size(sort));
    return scratch.end;
}

duosort_status duo_cpu_sort(duo_cpu_scratch *scratch, const duo_job *job, unsigned threads,
                            duosort_run *run) {
    run->threads = duo_threads_for(job->count, threads);
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    duo_msd sort;
    duo_outputs outputs;
    DUO_TRY(grow(scratch, arrange(job, run->threads, (arena){0}, &sort, &outputs)));
    arrange(job, run->threads, (arena){.memory = scratch->memory}, &sort, &outputs);

    const double start = duo_seconds();
    duo_number_keys(&outputs);
    duo_msd_sort(&sort);
    duo_write_outputs(&outputs);
    run->sort_seconds = duo_seconds() - start;
    return DUOSORT_OK;
}

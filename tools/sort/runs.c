#include "tools/sort/runs.h"

#include <stdlib.h>

run_list no_runs(const sort_job *job) {
    return (run_list){.columns = {{.folder = job->temp_folder}, {.folder = job->temp_folder}}};
}

void discard_runs(run_list *runs) {
    spill_discard(&runs->columns[RECORDS]);
    spill_discard(&runs->columns[POSITIONS]);
    free(runs->ends);
}

static void extend_run(void *state, const batch *part) {
    run_list *runs = state;
    for (size_t i = 0; i < STORED_COLUMNS && part->columns[i]; i++) {
        spill_append(&runs->columns[i], part->columns[i], part->count * part->job->widths[i]);
    }
}

void end_run(run_list *runs, const sort_job *job) {
    runs->ends = reallocate(runs->ends, runs->count + 1, sizeof *runs->ends);
    runs->ends[runs->count++] = runs->columns[RECORDS].size / job->widths[RECORDS];
}

static void add_run(void *state, const batch *part) {
    extend_run(state, part);
    end_run(state, part->job);
}

batch_sink new_runs(run_list *runs) { return (batch_sink){add_run, runs}; }

batch_sink open_run(run_list *runs) { return (batch_sink){extend_run, runs}; }

void read_runs(const run_list *runs, uint64_t first, size_t count, batch *part, size_t index) {
    for (column which = 0; which < CODES && part->columns[which]; which++) {
        const size_t width = part->job->widths[which];
        spill_read(&runs->columns[which], first * width, element_at(part, which, index),
                   count * width);
    }
    encode_elements(part, index, count);
}

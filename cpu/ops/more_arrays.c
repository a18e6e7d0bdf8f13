/* Gathers a job's later keys and more values, by the indices that its operation gave. */
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

static bool in_place(const duo_moved_column *column) {
    return column->input.memory == column->output.memory;
}

static size_t spare_size(const duo_job *job) {
    size_t widest = 0;
    for (size_t i = 0; i < job->column_count; i++) {
        widest = duo_max(widest, in_place(&job->columns[i]) ? job->columns[i].size : 0);
    }
    return job->count * widest;
}

static void move_columns(const duo_cpu_plan *plan, const duo_job *job, char *spare) {
    const duo_format *format = job->format;
    const duo_role order = duo_operations[job->operation].order;
    const bool by_groups = order == DUO_OFFSETS;
    const size_t length =
        by_groups
            ? duo_min(duo_index_at(job->arrays[DUO_GROUP_COUNT].memory, 0, format->index_size),
                      job->entries)
            : job->output_count;
    const duo_indexing by = {job->arrays[order].memory,
                             format->index_size,
                             by_groups ? 0 : format->index_base,
                             length,
                             job->count,
                             duo_threads_for(length, plan->threads)};
    /* The gather passes over the padding's indices, which may lie anywhere from here on. */
    const size_t unpadded = by_groups                                    ? length
                            : format->in_slabs || duo_pads_segments(job) ? 0
                                                                         : job->kept;
    for (const duo_moved_column *column = job->columns; column < job->columns + job->column_count;
         column++) {
        char *output = column->output.memory;
        if (in_place(column)) {
            duo_copy(spare, output, job->count * column->size, by.threads);
        }
        duo_pad(output + unpadded * column->size, length - unpadded, column->size, column->key,
                column->key != NULL);
        duo_gather_by(&by, output, in_place(column) ? spare : column->input.memory, column->size);
    }
}

duosort_status duo_cpu_run_with_columns(duo_cpu_plan *plan, const duo_job *job,
                                        duo_job_runner *runner, void *context, double *seconds) {
    *seconds = 0;
    if (job->column_count == 0) {
        return runner(context, job);
    }
    const duo_role order = duo_operations[job->operation].order;
    duo_format format = *job->format;
    duo_job ordering = *job;
    ordering.format = &format;
    ordering.column_count = 0;
    size_t end = spare_size(job);
    size_t indices = 0;
    if (!job->arrays[order].memory) {
        ordering.widths[order] = format.index_size = duo_carried_index_size(&format, job->count);
        indices = duo_reserve(&end, duo_length_of(job, job->rules[order]) * format.index_size);
    }
    DUO_TRY(duo_grow_scratch(&plan->columns, end));
    if (!job->arrays[order].memory) {
        duo_give_array(&ordering, order, plan->columns.memory + indices);
    }
    DUO_TRY(runner(context, &ordering));
    const double start = duo_seconds();
    ordering.column_count = job->column_count;
    move_columns(plan, &ordering, plan->columns.memory);
    *seconds = duo_seconds() - start;
    return DUOSORT_OK;
}

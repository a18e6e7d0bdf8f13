/* Gathers a job's later keys and more values, by the indices that its operation gave. */
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

static bool in_place(const duo_moved_column *column) {
    return column->input.memory == column->output.memory;
}

size_t duo_cpu_columns_spare_size(const duo_job *job) {
    size_t widest = 0;
    for (size_t i = 0; i < job->column_count; i++) {
        widest = duo_max(widest, in_place(&job->columns[i]) ? job->columns[i].size : 0);
    }
    return job->count * widest;
}

void duo_cpu_move_columns(const duo_cpu_plan *plan, const duo_job *job, char *spare) {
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

/* The CPU's sort of a job: decides which columns travel with the keys, and finds them scratch. */
#include "cpu/sort/sort.h"

#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

#include <stdio.h>

enum {
    STACK_SCRATCH = 56 * 1024, /* enough for a thousand keys */
    WIDE_ALLOWANCE = 4         /* times as many bytes are copied if keys carry something: 2 GiB */
};

size_t duo_cpu_most_copied = 512 << 20;

static void add_column(duo_table *table, duo_column column) {
    table->columns[table->column_count++] = column;
    table->element.size += column.width;
}

/* What would make an element too wide is gathered afterwards, through indices. */
static void choose_columns(const duo_job *job, duo_table *table, duo_outputs *outputs) {
    const duo_format *format = job->format;
    const duo_array *arrays = job->arrays;
    const size_t index_size = duo_carried_index_size(format, job->count);
    bool indexed = arrays[DUO_PERMUTATION].memory || arrays[DUO_INVERSE].memory;
    const size_t room = DUO_MOST_ELEMENT - (indexed ? index_size : 0);
    const bool carries_records =
        !format->keep_keys && format->record_size + format->value_size <= room;
    outputs->gathers_keys =
        !format->keep_keys && !carries_records && format->record_size > format->key_size;
    outputs->gathers_values =
        format->value_size > 0 && !carries_records &&
        (outputs->gathers_keys || format->key_size + format->value_size > room);
    indexed |= outputs->gathers_keys || outputs->gathers_values;

    const char *keys = arrays[DUO_KEYS].memory;
    table->element = (duo_element){format, 0, carries_records ? format->key_offset : 0};
    table->column_count = 0;
    table->streams = false;
    add_column(table,
               (duo_column){carries_records ? format->record_size : format->key_size,
                            carries_records ? keys : keys + format->key_offset, format->record_size,
                            outputs->gathers_keys ? NULL : arrays[DUO_KEYS_OUT].memory});
    if (format->value_size > 0 && !outputs->gathers_values) {
        add_column(table, (duo_column){format->value_size, arrays[DUO_VALUES].memory,
                                       format->value_size, arrays[DUO_VALUES_OUT].memory});
    }
    if (indexed) {
        const duo_role home = arrays[DUO_PERMUTATION].memory ? DUO_PERMUTATION : DUO_INVERSE;
        add_column(table, (duo_column){index_size, NULL, index_size, arrays[home].memory});
        outputs->order.index_size = index_size;
    }
}

/* A part is partitioned again from the outputs, so they must hold its keys or its indices. */
static duo_column *column_needing_scratch(duo_table *table) {
    duo_column *last = &table->columns[table->column_count - 1];
    duo_column *needed = last->input ? &table->columns[0] : last;
    return needed->output ? NULL : needed;
}

typedef struct {
    duo_sort sort;
    duo_outputs outputs;
    duo_column *in_scratch;
    size_t in_scratch_size;
    bool merges;
    size_t copies_size; /* of the inputs that a merge overwrites */
    size_t scratch_size;
} arrangement;

static void find_order(arrangement *all) {
    const duo_column *last = &all->sort.table.columns[all->sort.table.column_count - 1];
    all->outputs.order.indices = last->input ? NULL : last->output;
}

static size_t copy_size(const duo_sort *sort, const duo_column *column) {
    return column->input && column->input == column->output
               ? duo_round_up(sort->count * column->width, DUO_ALIGNMENT)
               : 0;
}

/* A merge of many segments, or of few keys, is a sort. */
static void arrange_merge(const duo_job *job, arrangement *all) {
    duo_sort *sort = &all->sort;
    all->merges = job->operation == DUO_OP_MERGE && job->count > DUO_LEAST_PART &&
                  job->segment_count > 1 && job->segment_count <= DUO_MOST_MERGED;
    if (job->operation == DUO_OP_MERGE && !all->merges) {
        sort->segment_count = 0;
    }
    all->copies_size = 0;
    for (size_t c = 0; all->merges && c < sort->table.column_count; c++) {
        all->copies_size += copy_size(sort, &sort->table.columns[c]);
    }
}

static void merge(duo_sort *sort, char *copies) {
    for (size_t c = 0; c < sort->table.column_count; c++) {
        duo_column *column = &sort->table.columns[c];
        const size_t size = copy_size(sort, column);
        if (size > 0) {
            duo_copy(copies, column->input, sort->count * column->width, sort->threads);
            column->input = copies;
            copies += size;
        }
    }
    duo_merge_segments(&(duo_part){sort, {0, sort->count, 0}, 0, sort->threads});
}

static void arrange(const duo_cpu_plan *plan, const duo_job *job, arrangement *all) {
    const unsigned threads = duo_threads_for(job->count, plan->threads);
    const duo_format *format = job->format;
    duo_sort *sort = &all->sort;
    sort->leaves = duo_leaves_for(plan->isa, format->key_size);
    sort->sample_leaves = duo_leaves_for(plan->isa, sizeof(uint64_t));
    sort->count = job->count;
    sort->kept = job->kept;
    sort->skips_even_segments = false;
    sort->threads = threads;
    sort->offsets = job->arrays[DUO_OFFSETS].memory;
    sort->segment_count = job->segment_count;
    all->outputs = (duo_outputs){
        .job = job, .order = {NULL, 0, format->index_base, job->kept, job->count, threads}};
    choose_columns(job, &sort->table, &all->outputs);
    find_order(all);
    sort->most_copied =
        duo_cpu_most_copied * (duo_is_bare(&sort->table.element) ? 1 : WIDE_ALLOWANCE);

    all->in_scratch = column_needing_scratch(&sort->table);
    all->in_scratch_size =
        all->in_scratch ? duo_round_up(job->count * all->in_scratch->width, 256) : 0;
    arrange_merge(job, all);
    /* A merge needs no pools. Outputs that are cut short, or lack the keys, have no room for
     * blocks. */
    const bool lacks_room = job->kept < job->count || !sort->table.columns[0].output;
    sort->most_copied = all->merges ? 0 : lacks_room ? SIZE_MAX : sort->most_copied;
    all->scratch_size =
        all->in_scratch_size +
        duo_max(all->copies_size + duo_msd_arrange(sort, NULL), duo_spare_size(&all->outputs));
}

/* Small sorts take the caller's room on the stack. */
static duosort_status allocate(duo_cpu_plan *plan, const duo_job *job, char *room, size_t room_size,
                               arrangement *all) {
    arrange(plan, job, all);
    char *scratch = room;
    if (all->scratch_size > room_size) {
        DUO_TRY(duo_grow_scratch(&plan->scratch, all->scratch_size));
        scratch = plan->scratch.memory;
    }
    if (all->in_scratch) {
        all->in_scratch->output = scratch;
        find_order(all);
    }
    all->outputs.spare = scratch + all->in_scratch_size;
    duo_msd_arrange(&all->sort, all->outputs.spare + all->copies_size);
    return DUOSORT_OK;
}

static duosort_status run(duo_cpu_plan *plan, const duo_job *job, bool skips_even_segments) {
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    arrangement all;
    _Alignas(64) char on_stack[STACK_SCRATCH];
    DUO_TRY(allocate(plan, job, on_stack, sizeof on_stack, &all));
    all.sort.skips_even_segments = skips_even_segments;
    if (all.merges) {
        merge(&all.sort, all.outputs.spare);
    } else {
        duo_msd_sort(&all.sort);
    }
    duo_write_outputs(&all.outputs);
    return DUOSORT_OK;
}

duosort_status duo_sort_simple(duo_cpu_plan *plan, const duo_job *job) {
    return run(plan, job, false);
}

duosort_status duo_sort_odd_segments(duo_cpu_plan *plan, const duo_job *job) {
    return run(plan, job, true);
}

duosort_status duo_sort_most(duo_cpu_plan *plan, const duo_job *job, bool *is_done) {
    arrangement all;
    *is_done = false;
    if (job->count <= DUO_LEAST_PART || job->kept < job->count / 2) {
        return DUOSORT_OK;
    }
    DUO_TRY(allocate(plan, job, NULL, 0, &all));
    *is_done = duo_msd_sort_first(&all.sort);
    if (*is_done) {
        duo_write_outputs(&all.outputs);
    }
    return DUOSORT_OK;
}

duo_job duo_job_in_place(const duo_format *format, size_t count, void *keys, void *values) {
    duo_job job;
    duo_start_job(&job, DUO_OP_SORT, format, count);
    job.kept = job.output_count = count;
    duo_add_table_arrays(&job, (const void *[DUO_ROLES]){keys, keys, values, values});
    job.sizes[DUO_PERMUTATION] = job.sizes[DUO_INVERSE] = job.sizes[DUO_GROUP_COUNT] = 0;
    return job;
}

void duo_outline_simple(const duo_cpu_plan *plan, const duo_job *job, duo_outline *outline) {
    *outline = (duo_outline){0};
    if (job->count == 0) {
        return;
    }
    arrangement all;
    arrange(plan, job, &all);
    outline->scratch_size = all.scratch_size > STACK_SCRATCH ? all.scratch_size : 0;
    snprintf(outline->steps, sizeof outline->steps, "%ssort_in_cache%s%s%s",
             job->count > DUO_LEAST_PART ? "sample partition " : "",
             all.outputs.gathers_keys || all.outputs.gathers_values ? " gather" : "",
             job->arrays[DUO_INVERSE].memory ? " invert" : "",
             job->format->in_slabs ? " arrange_slabs" : "");
}

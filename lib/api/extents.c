/* The checks of a job's arrays, which are the same for every operation. */
#include "lib/api/request.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_SIZE = 48 };

/* An array, or an input together with the output that overwrites it. */
typedef struct {
    const char *field;
    const char *member; /* of column number `index` in the field; NULL for other arrays */
    size_t index;
    duo_extent extent;
    size_t size;
    bool is_read;
    bool is_written;
} claim;

typedef struct {
    const duosort_plan *plan;
    duo_locator *locate;
    duo_job *job;
    claim *claims;
    size_t count;
} placing;

static const char *name_of(const claim *array, char name[NAME_SIZE]) {
    if (!array->member) {
        return array->field;
    }
    snprintf(name, NAME_SIZE, "%s[%zu].%s", array->field, array->index, array->member);
    return name;
}

/* ---- Claims ---- */

static claim *last_claim(const placing *all) { return &all->claims[all->count - 1]; }

/* Takes the array as absent if it has no bytes. */
static duosort_status add_claim(placing *all, claim made, duo_usage usage, size_t width,
                                duo_array *array) {
    char name[NAME_SIZE];
    array->memory = made.size > 0 ? array->memory : NULL;
    if (!array->memory) {
        return made.size > 0 && (usage == DUO_REQUIRED_INPUT || usage == DUO_REQUIRED_OUTPUT)
                   ? DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is NULL, but is to hold %zu elements",
                              name_of(&made, name), made.size / width)
                   : DUOSORT_OK;
    }
    made.is_written = usage > DUO_OPTIONAL_INPUT;
    made.is_read = !made.is_written || duo_operations[all->job->operation].reads_outputs;
    DUO_TRY(all->locate(all->plan, name_of(&made, name), width, array, &made.extent));
    all->claims[all->count++] = made;
    return DUOSORT_OK;
}

/* For an output that follows the claim of its input, if that is there. */
static duosort_status add_output_claim(placing *all, claim made, duo_usage usage, size_t width,
                                       duo_array input, duo_array *output) {
    const size_t before = all->count;
    DUO_TRY(add_claim(all, made, usage, width, output));
    if (usage != DUO_IN_PLACE_OUTPUT || !input.memory || made.size == 0) {
        return DUOSORT_OK;
    }
    claim *first = &all->claims[before - 1];
    const duo_extent *second = &last_claim(all)->extent;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the input has a claim */
    if (first->extent.space == second->space && first->extent.start == second->start) {
        all->count = before;
        first->size = made.size;
        first->is_written = true;
        *output = input;
    }
    return DUOSORT_OK;
}

static duosort_status claim_roles(placing *all) {
    duo_job *job = all->job;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const duo_array_rule *rule = job->rules[role];
        const claim made = {.field = rule->name, .size = job->sizes[role]};
        if (made.size > 0) {
            DUO_TRY(add_output_claim(all, made, rule->usage, job->widths[role],
                                     job->arrays[role - (role > 0)], &job->arrays[role]));
        }
        job->sizes[role] = job->arrays[role].memory ? job->sizes[role] : 0;
    }
    return DUOSORT_OK;
}

/* Also gives the later keys their roles, and keeps only the columns that have an output. */
static duosort_status claim_columns(placing *all) {
    duo_job *job = all->job;
    const duo_array_rule *rule = job->rules[DUO_KEYS_OUT];
    const size_t given = job->column_count;
    job->column_count = 0;
    for (size_t i = 0, keys = 0; i < given; i++) {
        duo_moved_column column = job->columns[i];
        claim made = {column.key ? "later_keys" : "more_values", "input", column.key ? i : i - keys,
                      .size = job->count * column.size};
        DUO_TRY(add_claim(all, made, DUO_REQUIRED_INPUT, column.size, &column.input));
        made.member = "output";
        made.size = column.key && duo_keeps_keys(job) ? 0 : duo_length_of(job, rule) * column.size;
        DUO_TRY(
            add_output_claim(all, made, rule->usage, column.size, column.input, &column.output));
        if (column.key) {
            duo_add_later_key(job, column.input);
            keys++;
        }
        job->columns[job->column_count] = column;
        job->column_count += column.output.memory != NULL;
    }
    return DUOSORT_OK;
}

/* ---- Checks ---- */

static duosort_status check_claim(const claim *array) {
    char name[NAME_SIZE];
    const duo_extent *extent = &array->extent;
    if (array->size > extent->room) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s has room for %zu bytes, but needs %zu",
                        name_of(array, name), extent->room, array->size);
    }
    if ((array->is_read && extent->is_write_only) || (array->is_written && extent->is_read_only)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is %s", name_of(array, name),
                        !array->is_written ? "an input, but is CL_MEM_WRITE_ONLY"
                        : !array->is_read
                            ? "an output, but is CL_MEM_READ_ONLY"
                            : "both read and written, so it must be CL_MEM_READ_WRITE");
    }
    return DUOSORT_OK;
}

static bool overlap(const claim *a, const claim *b) {
    return a->extent.space == b->extent.space &&
           duo_overlap(a->extent.start, a->size, b->extent.start, b->size);
}

/* Inputs may overlap each other, except for those that duosort_arrays names itself. */
static bool may_overlap(const duo_job *job, const claim *a, const claim *b) {
    return !a->is_written && !b->is_written &&
           (duo_operations[job->operation].order != DUO_PERMUTATION || a->member || b->member);
}

static int compare_starts(const void *first, const void *second) {
    const duo_extent *a = &((const claim *)first)->extent;
    const duo_extent *b = &((const claim *)second)->extent;
    return a->space != b->space ? ((uintptr_t)a->space > (uintptr_t)b->space ? 1 : -1)
                                : (a->start > b->start) - (a->start < b->start);
}

static duosort_status check_claims(const placing *all) {
    /* Many are sorted, so that each need only be compared with the next few. */
    const bool sorted = all->count > DUO_MAX_ARRAYS;
    if (sorted) {
        qsort(all->claims, all->count, sizeof *all->claims, compare_starts);
    }
    const claim *const end = all->claims + all->count;
    for (const claim *a = all->claims; a < end; a++) {
        DUO_TRY(check_claim(a));
    }
    for (const claim *a = all->claims; a < end; a++) {
        for (const claim *b = a + 1; b < end && (!sorted || overlap(a, b)); b++) {
            if (overlap(a, b) && !may_overlap(all->job, a, b)) {
                char names[2][NAME_SIZE];
                return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s overlaps %s", name_of(b, names[0]),
                                name_of(a, names[1]));
            }
        }
    }
    return DUOSORT_OK;
}

duosort_status duo_place_arrays(duosort_plan *plan, duo_locator *locate, duo_job *job) {
    claim few[DUO_ROLES];
    placing all = {plan, locate, job, few, 0};
    if (job->column_count > 0) {
        DUO_TRY(
            duo_grow_scratch(&plan->claims, (DUO_ROLES + 2 * job->column_count) * sizeof(claim)));
        all.claims = (void *)plan->claims.memory;
    }
    DUO_TRY(claim_roles(&all));
    DUO_TRY(claim_columns(&all));
    return check_claims(&all);
}

/* ---- Host arrays ---- */

static duosort_status locate_on_host(const duosort_plan *plan, const char *name, size_t width,
                                     duo_array *array, duo_extent *extent) {
    (void)plan, (void)name, (void)width;
    const uintptr_t address = (uintptr_t)array->memory;
    *extent = (duo_extent){.start = address, .room = UINTPTR_MAX - address};
    return DUOSORT_OK;
}

static duosort_status check_offsets(const duo_job *job) {
    const void *offsets = job->arrays[DUO_OFFSETS].memory;
    const size_t last = job->sizes[DUO_OFFSETS] / job->format->index_size - 1;
    uint64_t previous = 0;
    for (size_t i = 0; i <= last; i++) {
        const uint64_t offset = duo_index_at(offsets, i, job->format->index_size);
        if (offset < previous || (i == 0 && offset != 0) || (i == last && offset != job->count)) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID,
                            "segment_offsets[%zu] is %" PRIu64
                            ", but they must run from 0 to %zu and never fall",
                            i, offset, job->count);
        }
        previous = offset;
    }
    return DUOSORT_OK;
}

static duosort_status check_ranks(const duo_job *job) {
    uint64_t previous = 0;
    for (size_t i = 0; i < job->entries; i++) {
        const uint64_t rank =
            duo_index_at(job->arrays[DUO_RANKS].memory, i, job->format->index_size);
        if (rank < previous || rank >= job->count) {
            return DUO_FAIL(DUOSORT_ERROR_INVALID,
                            "ranks[%zu] is %" PRIu64 ", but they must be below %zu and never fall",
                            i, rank, job->count);
        }
        previous = rank;
    }
    return DUOSORT_OK;
}

duosort_status duo_place_host_arrays(duosort_plan *plan, duo_job *job) {
    DUO_TRY(duo_place_arrays(plan, locate_on_host, job));
    if (job->arrays[DUO_OFFSETS].memory && !duo_is_output(job, DUO_OFFSETS)) {
        DUO_TRY(check_offsets(job));
    }
    return job->arrays[DUO_RANKS].memory ? check_ranks(job) : DUOSORT_OK;
}

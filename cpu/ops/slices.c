#include "cpu/ops/slices.h"

#include "cpu/ops/ties.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"
#include "cpu/sort/sort.h"

enum {
    MAX_TERMS = 16,   /* parts in a slice */
    LEAST_ROOM = 8,   /* bits; with fewer left, another part seldom fits, and is not measured */
    MAX_SHARES = 256, /* for arrays on the stack; more threads than that gain nothing here */
};

/* A part's share of a slice: its radix key less `lowest`, which has `bits` above `zeros`. */
typedef struct {
    duo_key_part part;
    uint64_t lowest;
    unsigned zeros;
    unsigned bits;
} term;

typedef struct {
    const duo_job *job;
    duo_indexing by; /* the elements; without indices, all of them */
    duo_part_cursor next;
    bool lists_constant_parts;
    term terms[MAX_TERMS];
    size_t term_count;
    unsigned bits;
    char *slices;
    size_t slice_size;
} packing;

/* ---- Which parts make the next slice ---- */

typedef struct {
    uint64_t lowest;
    uint64_t highest;
} range;

typedef struct {
    const duo_key_part *part;
    const duo_indexing *by;
    range *ranges;
} measuring;

static void measure_share(const void *context, size_t begin, size_t end, size_t share) {
    const measuring *all = context;
    range found = {UINT64_MAX, 0};
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        uint64_t keys[DUO_BATCH];
        const size_t count = duo_min(end - first, DUO_BATCH);
        duo_read_part(all->part, all->by, first, count, keys);
        for (size_t i = 0; i < count; i++) {
            found.lowest = keys[i] < found.lowest ? keys[i] : found.lowest;
            found.highest = keys[i] > found.highest ? keys[i] : found.highest;
        }
        /* No more can be learnt once the part needs all its bits. */
        if (duo_bit_width(found.highest - found.lowest) >=
            (all->part->column.is_float ? 64 : all->part->column.bits)) {
            found = (range){0, UINT64_MAX};
            break;
        }
    }
    all->ranges[share] = found;
}

/* Columns seldom use all their bits, so that several of 64 may share a slice. */
static void measure(const duo_indexing *by, term *made) {
    range ranges[MAX_SHARES];
    const unsigned shares = (unsigned)duo_min(by->threads, MAX_SHARES);
    duo_run_shares(shares, by->count, measure_share, &(measuring){&made->part, by, ranges});
    range all = ranges[0];
    for (unsigned share = 1; share < shares; share++) {
        all.lowest = ranges[share].lowest < all.lowest ? ranges[share].lowest : all.lowest;
        all.highest = ranges[share].highest > all.highest ? ranges[share].highest : all.highest;
    }
    made->lowest = all.lowest >> made->zeros;
    made->bits =
        (unsigned)duo_min(duo_bit_width((all.highest >> made->zeros) - made->lowest), made->bits);
}

/* Only the first slice is measured, as that reads every element. */
static void choose_terms(packing *slice, bool measures) {
    slice->term_count = slice->bits = 0;
    while (duo_has_part(slice->job, slice->next) && slice->term_count < MAX_TERMS &&
           slice->bits + LEAST_ROOM <= 64) {
        term made = {.part = duo_part_at(slice->job, slice->next)};
        made.bits = made.part.column.bits;
        made.zeros = made.part.column.is_float ? 64 - made.bits : 0;
        if (measures) {
            measure(&slice->by, &made);
        }
        if (slice->bits + made.bits > 64) {
            break;
        }
        slice->terms[slice->term_count] = made;
        slice->term_count += made.bits > 0 || slice->lists_constant_parts;
        slice->bits += made.bits;
        slice->next = duo_next_part(slice->job, slice->next);
    }
    slice->slice_size = slice->bits <= 32 ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* ---- Packing ---- */

static void pack_batch(const packing *slice, const duo_indexing *by, size_t first, size_t count,
                       uint64_t *restrict slices) {
    memset(slices, 0, count * sizeof *slices);
    unsigned below = slice->bits;
    for (const term *own = slice->terms; own < slice->terms + slice->term_count; own++) {
        uint64_t keys[DUO_BATCH];
        const term part = *own;
        below -= part.bits;
        if (part.bits == 0) {
            continue;
        }
        duo_read_part(&part.part, by, first, count, keys);
        for (size_t i = 0; i < count; i++) {
            slices[i] |= ((keys[i] >> part.zeros) - part.lowest) << below;
        }
    }
}

/* Runs are often short, so their elements are collected into whole batches. */
typedef struct {
    const packing *slice;
    size_t count;
    size_t places[DUO_BATCH];
    uint64_t indices[DUO_BATCH];
} collected;

static void pack_collected(collected *batch) {
    const packing *slice = batch->slice;
    const duo_indexing by = {
        (char *)batch->indices, sizeof(uint64_t), slice->by.index_base, 0, 0, 1};
    uint64_t slices[DUO_BATCH];
    pack_batch(slice, &by, 0, batch->count, slices);
    for (size_t i = 0; i < batch->count; i++) {
        duo_set_index(slice->slices, batch->places[i], slice->slice_size, slices[i]);
    }
    batch->count = 0;
}

static void collect_run(void *context, size_t begin, size_t end, bool continues) {
    (void)continues;
    collected *batch = context;
    const duo_indexing by = batch->slice->by;
    for (size_t place = begin; place < end; place++) {
        batch->places[batch->count] = place;
        batch->indices[batch->count] = duo_index_at(by.indices, place, by.index_size);
        if (++batch->count == DUO_BATCH) {
            pack_collected(batch);
        }
    }
}

typedef struct {
    const packing *slice;
    const duo_ties *ties;
} packing_ties;

static void pack_share_of_ties(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const packing_ties *all = context;
    collected batch;
    batch.slice = all->slice;
    batch.count = 0;
    duo_visit_ties(all->ties, begin, end, collect_run, &batch);
    pack_collected(&batch);
}

static void pack_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const packing *slice = context;
    uint32_t *const narrow = (void *)slice->slices;
    uint64_t *const wide = (void *)slice->slices;
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        uint64_t slices[DUO_BATCH];
        const size_t count = duo_min(end - first, DUO_BATCH);
        const bool is_wide = slice->slice_size == sizeof *wide;
        pack_batch(slice, &slice->by, first, count, is_wide ? wide + first : slices);
        for (size_t i = 0; !is_wide && i < count; i++) {
            narrow[first + i] = (uint32_t)slices[i];
        }
    }
}

/* ---- Sorting ---- */

static duosort_status sort_by_first_slice(duo_cpu_plan *plan, const packing *slice,
                                          duo_ordering ordering) {
    const duo_indexing order = ordering.order;
    duo_format format = duo_unsigned_format(slice->slice_size, slice->bits,
                                            ordering.is_given ? order.index_size : 0);
    format.index_size = order.index_size;
    format.index_base = (unsigned)order.index_base;
    format.keep_keys = !duo_has_part(slice->job, slice->next);
    duo_job job = duo_job_in_place(&format, order.count, slice->slices, order.indices);
    if (!ordering.is_given) {
        job.operation = slice->job->operation == DUO_OP_MERGE ? DUO_OP_MERGE : DUO_OP_SORT;
        job.segment_count = slice->job->segment_count > 1 ? slice->job->segment_count : 0;
        duo_give_array(&job, DUO_OFFSETS, slice->job->arrays[DUO_OFFSETS].memory);
        duo_give_array(&job, DUO_PERMUTATION, order.indices);
    }
    return ordering.first_sorter ? ordering.first_sorter(ordering.context, &job)
                                 : duo_sort_simple(plan, &job);
}

/* The slices, and then two lists of ties. */
static size_t lay_out(const duo_cpu_plan *plan, const duo_ties *ties, size_t lists[2]) {
    size_t end = ties->count * sizeof(uint64_t);
    for (size_t i = 0; i < 2; i++) {
        lists[i] = duo_reserve(&end, duo_ties_size(ties->count, ties->index_size, plan->threads));
    }
    return end;
}

size_t duo_slices_size(const duo_cpu_plan *plan, const duo_job *job) {
    const duo_ties ties = duo_initial_ties(job, job->count);
    return lay_out(plan, &ties, (size_t[2]){0});
}

duosort_status duo_order_by_slices(duo_cpu_plan *plan, const duo_job *job, duo_ordering ordering) {
    const duo_indexing order = ordering.order;
    if (order.count == 0) {
        return DUOSORT_OK;
    }
    duo_ties ties = duo_initial_ties(job, order.count);
    size_t lists[2];
    DUO_TRY(duo_grow_scratch(&plan->slices, lay_out(plan, &ties, lists)));
    packing slice = {.job = job, .by = order, .slices = plan->slices.memory};
    slice.by.indices = ordering.is_given ? order.indices : NULL;
    choose_terms(&slice, true);
    duo_run_shares(order.threads, order.count, pack_share, &slice);
    DUO_TRY(sort_by_first_slice(plan, &slice, ordering));

    slice.by = order;
    for (size_t round = 0; duo_has_part(job, slice.next); round++) {
        duo_format format = duo_unsigned_format(slice.slice_size, 0, order.index_size);
        const duo_job sorted = duo_job_in_place(&format, order.count, slice.slices, order.indices);
        ties = duo_narrow_ties(plan, &ties, &sorted, slice.slices + lists[round % 2]);
        if (!duo_any_ties(&ties)) {
            break;
        }
        choose_terms(&slice, false);
        duo_run_shares(order.threads, order.count, pack_share_of_ties,
                       &(packing_ties){&slice, &ties});
        format = duo_unsigned_format(slice.slice_size, 0, order.index_size);
        DUO_TRY(duo_sort_ties(plan, &ties,
                              duo_job_in_place(&format, order.count, slice.slices, order.indices)));
    }
    return DUOSORT_OK;
}

/* ---- Keys that fit one slice ---- */

static bool may_rebuild_keys(const duo_job *job) {
    const duo_format *format = job->format;
    bool may = (job->operation == DUO_OP_SORT || job->operation == DUO_OP_MERGE) &&
               job->count > 0 && job->output_count == job->count && !format->keep_keys &&
               !format->in_slabs && format->record_size == format->key_size &&
               format->radix_bits == 8 * format->key_size &&
               job->column_count == format->key_count - 1;
    for (unsigned key = 0; key < format->key_count; key++) {
        may &= format->keys[key].type.kind != KEY_FLOAT;
    }
    for (size_t i = 0; i < job->column_count; i++) {
        may &= job->columns[i].key != NULL;
    }
    return may;
}

INLINE void unpack_as(const packing *slice, term part, unsigned below, char *restrict to,
                      size_t begin, size_t end, size_t slice_size, size_t size) {
    const char *const slices = slice->slices;
    const uint64_t mask = low_ones(part.bits);
    const key_column column = part.part.column;
    for (size_t i = begin; i < end; i++) {
        const uint64_t bits =
            ((duo_index_at(slices, i, slice_size) >> below % 64 & mask) + part.lowest) ^
            column.order.flip;
        if (size > 0) {
            duo_store(to + i * column.stride + column.offset, size, bits);
        } else {
            store_key_part(&column, to, i, bits);
        }
    }
}

static void unpack_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const packing *slice = context;
    const duo_job *job = slice->job;
    duo_part_cursor cursor = {0};
    unsigned below = slice->bits;
    for (const term *part = slice->terms; part < slice->terms + slice->term_count; part++) {
        char *to =
            (cursor.key == 0 ? job->arrays[DUO_KEYS_OUT] : job->columns[cursor.key - 1].output)
                .memory;
        const size_t size = part->part.column.is_string ? 0 : part->part.column.size;
        below -= part->bits;
        size == 4 && slice->slice_size == 8 ? unpack_as(slice, *part, below, to, begin, end, 8, 4)
        : size == 8 && slice->slice_size == 8
            ? unpack_as(slice, *part, below, to, begin, end, 8, 8)
            : unpack_as(slice, *part, below, to, begin, end, slice->slice_size, size);
        cursor = duo_next_part(job, cursor);
    }
}

duosort_status duo_sort_as_one_slice(duo_cpu_plan *plan, const duo_job *job, bool *is_done) {
    *is_done = false;
    if (!may_rebuild_keys(job)) {
        return DUOSORT_OK;
    }
    const duo_indexing all = {.count = job->count,
                              .threads = duo_threads_for(job->count, plan->threads)};
    packing slice = {.job = job, .by = all, .lists_constant_parts = true};
    choose_terms(&slice, true);
    if (duo_has_part(job, slice.next)) {
        return DUOSORT_OK;
    }
    DUO_TRY(duo_grow_scratch(&plan->slices, job->count * slice.slice_size));
    slice.slices = plan->slices.memory;
    duo_run_shares(all.threads, job->count, pack_share, &slice);

    duo_format format = duo_unsigned_format(slice.slice_size, 0, job->format->value_size);
    format.index_size = job->format->index_size;
    format.index_base = job->format->index_base;
    duo_job sort = *job;
    sort.format = &format;
    sort.arrays[DUO_KEYS].memory = sort.arrays[DUO_KEYS_OUT].memory = slice.slices;
    sort.widths[DUO_KEYS] = sort.widths[DUO_KEYS_OUT] = slice.slice_size;
    DUO_TRY(duo_sort_simple(plan, &sort));
    duo_run_shares(all.threads, job->count, unpack_share, &slice);
    *is_done = true;
    return DUOSORT_OK;
}

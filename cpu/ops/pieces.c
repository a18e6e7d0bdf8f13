/* Merges pieces that devices have sorted. Each thread finds where its share of the output starts in
 * every piece, and then merges with a winner tree over the pieces' next keys. */
#include "cpu/ops/column.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

/* Ties go to the earlier piece. An exhausted piece gets the highest key and number. */
typedef struct {
    uint64_t radix_key;
    size_t piece;
} candidate;

typedef struct {
    size_t next;
    size_t end;
} cursor;

typedef struct {
    const duo_job *job;
    key_column column;
    const duo_sorted_piece *pieces; /* those that the range touches */
    size_t piece_count;
    size_t begin; /* the range: one segment, or a part of one piece */
    size_t end;
    char *order; /* NULL if no indices are needed */
    size_t index_size;
    char *workspaces; /* for each thread, a cursor and two players for each piece */
    size_t workspace_size;
} merging;

static cursor part_of(const merging *merge, size_t p) {
    const duo_sorted_piece *piece = &merge->pieces[p];
    return (cursor){duo_max(merge->begin, piece->begin) - piece->begin,
                    duo_min(merge->end - piece->begin, piece->kept)};
}

static size_t count_before(const merging *merge, size_t p, uint64_t radix_key, bool with_ties) {
    const cursor part = part_of(merge, p);
    return duo_bound(&merge->column, merge->pieces[p].keys, part.next, part.end, radix_key,
                     with_ties) -
           part.next;
}

static size_t count_all_before(const merging *merge, uint64_t radix_key) {
    size_t count = 0;
    for (size_t p = 0; p < merge->piece_count; p++) {
        count += count_before(merge, p, radix_key, false);
    }
    return count;
}

/* Sets the cursors past the first `skipped` keys of the merged order. */
static void seek(const merging *merge, size_t skipped, cursor *cursors) {
    uint64_t radix_key = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit > 0 && skipped > 0; bit /= 2) {
        radix_key += count_all_before(merge, radix_key + bit) <= skipped ? bit : 0;
    }
    size_t ties = skipped - count_all_before(merge, radix_key);
    for (size_t p = 0; p < merge->piece_count; p++) {
        const size_t below = count_before(merge, p, radix_key, false);
        const size_t tied = duo_min(count_before(merge, p, radix_key, true) - below, ties);
        cursors[p] = part_of(merge, p);
        cursors[p].next += below + tied;
        ties -= tied;
    }
}

INLINE candidate next_of(const merging *merge, const cursor *cursors, size_t p) {
    return cursors[p].next < cursors[p].end
               ? (candidate){duo_radix_key_at(&merge->column, merge->pieces[p].keys,
                                              cursors[p].next),
                             p}
               : (candidate){UINT64_MAX, SIZE_MAX};
}

INLINE void pick_winner(candidate *tree, size_t node) {
    const candidate *pair = &tree[2 * node];
    tree[node] = pair[(pair[1].radix_key < pair[0].radix_key) |
                      ((pair[1].radix_key == pair[0].radix_key) & (pair[1].piece < pair[0].piece))];
}

static void merge_share(const void *context, size_t first, size_t stop, size_t share) {
    const merging merge = *(const merging *)context;
    const size_t ways = merge.piece_count;
    const size_t size = merge.column.stride;
    char *keys_out = merge.job->arrays[DUO_KEYS_OUT].memory;
    cursor *cursors = (void *)(merge.workspaces + share * merge.workspace_size);
    candidate *tree = (void *)(cursors + ways);
    seek(&merge, first, cursors);
    for (size_t node = 2 * ways; node-- > 1;) {
        if (node >= ways) {
            tree[node] = next_of(&merge, cursors, node - ways);
        } else {
            pick_winner(tree, node);
        }
    }
    for (size_t place = merge.begin + first; place < merge.begin + stop; place++) {
        const size_t p = tree[1].piece;
        const duo_sorted_piece *piece = &merge.pieces[p];
        const size_t taken = cursors[p].next++;
        if (keys_out) {
            duo_copy_element(keys_out + place * size, piece->keys + taken * size, size);
        }
        if (merge.order) {
            duo_set_index(merge.order, place, merge.index_size,
                          piece->begin + piece->permutation[taken] + merge.job->format->index_base);
        }
        tree[ways + p] = next_of(&merge, cursors, p);
        for (size_t node = (ways + p) / 2; node > 0; node /= 2) {
            pick_winner(tree, node);
        }
    }
}

/* The end of the range that starts at `begin`, in a piece that ends at `piece_end`. */
static size_t range_end(const duo_job *job, size_t begin, size_t piece_end) {
    if (job->segment_count == 0) {
        return job->count;
    }
    const void *offsets = job->arrays[DUO_OFFSETS].memory;
    const size_t size = job->format->index_size;
    const size_t next = duo_count_up_to(offsets, job->segment_count + 1, size, piece_end);
    const size_t last_start = duo_index_at(offsets, next - 1, size);
    return last_start > begin ? last_start : duo_index_at(offsets, next, size);
}

static void merge_ranges(merging merge, unsigned threads) {
    const duo_job *job = merge.job;
    const duo_sorted_piece *const last = merge.pieces + merge.piece_count - 1;
    for (; merge.begin < job->count; merge.begin = merge.end) {
        while (merge.pieces->begin + merge.pieces->count <= merge.begin) {
            merge.pieces++;
        }
        merge.end = range_end(job, merge.begin, merge.pieces->begin + merge.pieces->count);
        for (merge.piece_count = 1; merge.pieces + merge.piece_count <= last &&
                                    merge.pieces[merge.piece_count].begin < merge.end;) {
            merge.piece_count++;
        }
        const size_t count = duo_min(merge.end, job->kept) - merge.begin;
        duo_run_shares(duo_threads_for(count, threads), count, merge_share, &merge);
    }
}

duosort_status duo_cpu_join_pieces(duo_cpu_plan *plan, const duo_job *job,
                                   const duo_sorted_piece *pieces, size_t piece_count) {
    const unsigned threads = duo_threads_for(job->kept, plan->threads);
    merging merge = {.job = job,
                     .column = duo_key_column(job->format),
                     .pieces = pieces,
                     .piece_count = piece_count,
                     .order = job->arrays[DUO_PERMUTATION].memory,
                     .index_size = duo_carried_index_size(job->format, job->count),
                     .workspace_size =
                         duo_round_up(piece_count * (sizeof(cursor) + 2 * sizeof(candidate)), 128)};
    duo_outputs outputs = {
        .job = job,
        .order = {NULL, merge.index_size, job->format->index_base, job->kept, job->count, threads},
        .gathers_values = job->format->value_size > 0};

    const bool order_is_scratch = pieces->permutation && !merge.order;
    size_t end = threads * merge.workspace_size;
    const size_t order = duo_reserve(&end, order_is_scratch ? job->kept * merge.index_size : 0);
    const size_t spare = duo_reserve(&end, duo_spare_size(&outputs));
    DUO_TRY(duo_grow_scratch(&plan->scratch, end));
    merge.workspaces = plan->scratch.memory;
    merge.order = order_is_scratch ? merge.workspaces + order : merge.order;
    outputs.order.indices = merge.order;
    outputs.spare = merge.workspaces + spare;

    merge_ranges(merge, threads);
    duo_write_outputs(&outputs);
    return DUOSORT_OK;
}

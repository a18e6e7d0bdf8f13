/* Brings a bucket into the cache, has a leaf sort it, and writes it to the outputs. */
#include "cpu/sort/part.h"

enum { BLOCKS_AHEAD = 4 }; /* that are being prefetched while one is copied */

static size_t elements_size(const duo_sort *sort, size_t count) {
    return duo_round_up(count * sort->table.element.size, 64);
}

size_t duo_local_scratch_size(const duo_sort *sort, size_t count) {
    return elements_size(sort, count) + sort->leaves->workspace_size(count);
}

static void write_in_order(const duo_table *table, const duo_bucket *bucket, duo_order order,
                           size_t begin) {
    const size_t size = table->element.size;
    if (table->column_count == 1 && !table->streams) {
        duo_gather(table->columns[0].output + begin * size, bucket->elements, size,
                   order.packed_keys, order.index_mask, bucket->count);
        return;
    }
    for (size_t done = 0, count; done < bucket->count; done += count) {
        _Alignas(64) char batch[DUO_BATCH * DUO_MOST_ELEMENT];
        /* Batches start at round positions, so that streams fill whole cache lines. */
        count = duo_min(bucket->count - done, DUO_BATCH - (begin + done) % DUO_BATCH);
        duo_gather(batch, bucket->elements, size, order.packed_keys + done, order.index_mask,
                   count);
        duo_unpack(table, batch, begin + done, count);
    }
}

static bool sort_bare_keys(const duo_sort *sort, const duo_bucket *bucket, size_t begin,
                           char *scratch) {
    const duo_table *table = &sort->table;
    char *const sorted =
        table->streams ? scratch : table->columns[0].output + begin * table->element.size;
    if (!sort->leaves->sort_few(table->element.format,
                                &(duo_few){bucket->count, bucket->elements, sorted, NULL}) &&
        !sort->leaves->sort_bare(bucket, sorted)) {
        return false;
    }
    if (table->streams) {
        duo_unpack(table, sorted, begin, bucket->count);
    }
    return true;
}

/* The start of the scratch holds the elements, or has room for them. */
static void sort_elements(const duo_sort *sort, const char *elements, duo_span span, char *scratch,
                          duo_leaf_hints *hints) {
    duo_bucket bucket = {&sort->table.element, elements, span.count,
                         scratch + elements_size(sort, span.count), hints};
    if (duo_is_bare(bucket.element) && sort_bare_keys(sort, &bucket, span.begin, scratch)) {
        return;
    }
    if (elements != scratch) { /* they may lie in the outputs */
        bucket.elements = memcpy(scratch, elements, span.count * bucket.element->size);
    }
    write_in_order(&sort->table, &bucket, sort->leaves->order(&bucket), span.begin);
}

/* Plain keys with one more column, where they fit a sorting network. Packing them into elements
 * would take as long as sorting them. */
static bool sort_few_pairs(const duo_sort *sort, size_t begin, size_t count, char *scratch) {
    const duo_format *format = sort->table.element.format;
    const duo_column *keys = &sort->table.columns[0];
    const duo_column other = sort->table.columns[sort->table.column_count - 1];
    uint32_t sources[DUO_MOST_FEW];
    if (sort->table.column_count != 2 || keys->input_stride != format->key_size ||
        !sort->leaves->sort_few(
            format,
            &(duo_few){count, keys->input + begin * keys->width,
                       keys->output ? keys->output + begin * keys->width : scratch, sources})) {
        return false;
    }
    char *const output = other.output + begin * other.width;
    if (other.input) {
        memcpy(scratch, other.input + begin * other.width, count * other.width);
        duo_gather(output, scratch, other.width, sources, UINT32_MAX, count);
        return true;
    }
    for (size_t i = 0, first = begin + format->index_base; i < count; i++) {
        duo_set_index(output, i, other.width, first + sources[i]);
    }
    return true;
}

void duo_sort_locally(const duo_sort *sort, size_t begin, size_t count, char *scratch) {
    if (sort_few_pairs(sort, begin, count, scratch)) {
        return;
    }
    sort_elements(sort, duo_pack(&sort->table, true, begin, count, scratch),
                  (duo_span){begin, count, 0}, scratch, &(duo_leaf_hints){.spread = DUO_UNKNOWN});
}

void duo_sort_packed(const duo_sort *sort, duo_span span, char *scratch, duo_leaf_hints *hints) {
    sort_elements(sort, scratch, span, scratch, hints);
}

static void prefetch_ahead(const duo_block *block, const duo_block *end) {
    if (end - block > BLOCKS_AHEAD) {
        duo_prefetch(block[BLOCKS_AHEAD].elements, 0, DUO_BLOCK_SIZE);
    }
}

/* Returns how many elements the blocks held. */
static size_t join_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                          char *to) {
    const size_t size = sort->table.element.size;
    for (const duo_block *block = first; block < end; block++) {
        prefetch_ahead(block, end);
        memcpy(to + (block->position - first->position) * size, block->elements,
               (block[1].position - block->position) * size);
    }
    return end->position - first->position;
}

void duo_sort_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch, duo_leaf_hints *hints) {
    const duo_span span = {first->position, join_blocks(sort, first, end, scratch), 1};
    duo_sort_packed(sort, span, scratch, hints);
}

void duo_sort_last_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                          char *scratch) {
    const size_t count = join_blocks(sort, first, end, scratch);
    duo_bucket bucket = {&sort->table.element, scratch, count, scratch + elements_size(sort, count),
                         &(duo_leaf_hints){.spread = DUO_UNKNOWN}};
    const duo_order order = sort->leaves->order(&bucket);
    bucket.count = sort->kept - first->position;
    write_in_order(&sort->table, &bucket, order, first->position);
}

void duo_copy_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch) {
    enum { AT_ONCE = 64 };
    for (const duo_block *stop; first < end; first = stop) {
        stop = first + duo_min((size_t)(end - first), AT_ONCE);
        const size_t count = join_blocks(sort, first, stop, scratch);
        for (size_t done = 0, some; done < count; done += some) {
            some = duo_min(count - done, DUO_BATCH - (first->position + done) % DUO_BATCH);
            duo_unpack(&sort->table, scratch + done * sort->table.element.size,
                       first->position + done, some);
        }
    }
}

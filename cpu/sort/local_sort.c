/* Brings a bucket into the cache, has a leaf order it, and writes it to the outputs. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

static size_t elements_size(const duo_sort *sort, size_t count) {
    return duo_round_up(count * sort->table.element.size, 64);
}

size_t duo_cached_scratch_size(const duo_sort *sort, size_t count) {
    return elements_size(sort, count) + sort->leaves->workspace_size(count);
}

/* Batches start at round positions, so that streams start on whole vectors. */
static size_t batch_at(size_t position, size_t left) {
    return duo_min(DUO_BATCH - position % DUO_BATCH, left);
}

/* Returns how many elements the blocks held. */
static size_t join_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                          char *to) {
    const size_t size = sort->table.element.size;
    for (const duo_block *block = first; block < end; block++) {
        duo_prefetch_ahead(block, end);
        memcpy(to + (block->position - first->position) * size, block->elements,
               (block[1].position - block->position) * size);
    }
    return end->position - first->position;
}

static void take(const duo_sort *sort, const char *elements, duo_order order, size_t first,
                 size_t count, char *to) {
    const duo_element *element = &sort->table.element;
    if (order.ordered_keys) {
        sort->leaves->decode(element->format, order, first, count, to);
    } else {
        duo_gather(to, elements, element->size, order.packed_keys + first, order.local_index_mask,
                   count);
    }
}

static void write_in_order(const duo_sort *sort, const char *elements, duo_order order,
                           size_t begin, size_t count) {
    const duo_table *table = &sort->table;
    char *const first_output = table->columns[0].output;
    if (table->column_count == 1 && !table->streams) {
        take(sort, elements, order, 0, count, first_output + begin * table->element.size);
        return;
    }
    const duo_format *format = table->element.format; /* ordered keys may be the keys themselves */
    if (order.local_index_mask == 0 && format->key_size == 4 && !format->is_float &&
        format->order.flip == 0) {
        duo_stream(first_output + begin * 4, (const char *)order.packed_keys, count * 4);
        return;
    }
    for (size_t done = 0, size; done < count; done += size) {
        _Alignas(64) char batch[DUO_BATCH * DUO_MOST_ELEMENT];
        size = batch_at(begin + done, count - done);
        take(sort, elements, order, done, size, batch);
        duo_unpack(table, batch, begin + done, size);
    }
}

/* Bare keys need no copy, as a leaf can rebuild them, unless different ones tie. */
void duo_sort_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     const duo_block *last_to_prefetch, char *scratch) {
    const duo_element *element = &sort->table.element;
    const size_t count = end->position - first->position;
    const duo_block joined[] = {{scratch, first->position}, {NULL, end->position}};
    const bool bare = duo_is_bare(element);
    if (!bare && first->elements != scratch) {
        join_blocks(sort, first, end, scratch);
    }
    const duo_order order =
        sort->leaves->order(element, bare ? first : joined, bare ? end : joined + 1,
                            scratch + elements_size(sort, count),
                            &(duo_upcoming){end, last_to_prefetch, element->size > 4 ? 2 : 1, 0});
    if (bare && !order.ordered_keys) {
        join_blocks(sort, first, end, scratch);
    }
    write_in_order(sort, scratch, order, first->position, count);
}

void duo_sort_cached(const duo_sort *sort, size_t begin, size_t count, char *scratch) {
    const duo_table *table = &sort->table;
    const duo_block whole[] = {{duo_pack(table, true, begin, count, scratch), begin},
                               {NULL, begin + count}};
    const duo_element *element = &table->element;
    if (!duo_is_bare(element) ||
        !sort->leaves->sort_few(
            element->format, &(duo_few){count, whole->elements,
                                        table->columns[0].output + begin * element->size, NULL})) {
        duo_sort_blocks(sort, whole, whole + 1, whole + 1, scratch);
    }
}

void duo_copy_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch) {
    enum { AT_ONCE = 128 };
    for (const duo_block *stop; first < end; first = stop) {
        stop = first + duo_min((size_t)(end - first), AT_ONCE);
        const size_t count = join_blocks(sort, first, stop, scratch);
        for (size_t done = 0, size; done < count; done += size) {
            size = batch_at(first->position + done, count - done);
            duo_unpack(&sort->table, scratch + done * sort->table.element.size,
                       first->position + done, size);
        }
    }
}

/* Brings a bucket into the cache, has a leaf order it, and writes it to the outputs. */
#include "cpu/part.h"

#include "lib/base.h"

static size_t elements_size(const duo_sort *sort, size_t count) {
    return duo_round_up(count * sort->table.element.size, 64);
}

size_t duo_cached_desk_size(const duo_sort *sort, size_t count) {
    return elements_size(sort, count) + sort->leaves->bench_size(count);
}

/* Blocks start at round positions, so that streams start on whole vectors. */
static size_t block_at(size_t position, size_t left) {
    return duo_min(DUO_BLOCK - position % DUO_BLOCK, left);
}

static void take(const duo_sort *sort, const char *elements, duo_order order, size_t first,
                 size_t count, char *to) {
    const duo_element *element = &sort->table.element;
    if (order.spot_mask == 0) {
        sort->leaves->decode(element->format, order.tags + first, count, to);
    } else {
        duo_gather(to, elements, element->size, order.tags + first, order.spot_mask, count);
    }
}

static void sort_elements(const duo_sort *sort, const char *elements, size_t begin, size_t count,
                          char *desk, duo_upcoming upcoming) {
    const duo_table *table = &sort->table;
    const duo_order order = sort->leaves->order(&table->element, elements, count,
                                                desk + elements_size(sort, count), &upcoming);
    if (table->column_count == 1 && !table->streams) {
        char *output = table->columns[0].output + begin * table->element.size;
        if (elements == output && order.spot_mask != 0) {
            elements = memcpy(desk, elements, count * table->element.size);
        }
        take(sort, elements, order, 0, count, output);
        return;
    }
    if (table->column_count == 1 && elements != desk && order.spot_mask != 0) {
        elements = memcpy(desk, elements, count * table->element.size);
    }
    const duo_format *format = table->element.format; /* codes may be the keys themselves */
    if (order.spot_mask == 0 && format->key_size == 4 && !format->is_float &&
        format->order.flip == 0) {
        duo_stream(table->columns[0].output + begin * 4, (const char *)order.tags, count * 4);
        return;
    }
    for (size_t done = 0, size; done < count; done += size) {
        _Alignas(64) char block[DUO_BLOCK * DUO_MOST_ELEMENT];
        size = block_at(begin + done, count - done);
        take(sort, elements, order, done, size, block);
        duo_unpack(table, block, begin + done, size);
    }
}

void duo_sort_cached(const duo_sort *sort, size_t begin, size_t count, char *desk) {
    const duo_table *table = &sort->table;
    const char *elements = duo_pack(table, true, begin, count, desk);
    if (table->element.size == 4 && table->element.format->rank_bits == 32 &&
        sort->leaves->sort_few(table->element.format, elements, count,
                               table->columns[0].output + begin * 4)) {
        return;
    }
    sort_elements(sort, elements, begin, count, desk, (duo_upcoming){0});
}

/* Returns how many elements the pieces held. */
static size_t join_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                          char *to) {
    const size_t size = sort->table.element.size;
    for (const duo_piece *piece = first; piece < end; piece++) {
        if (end - piece > 4) {
            duo_prefetch(piece[4].elements, 0, DUO_LINE_SIZE);
        }
        memcpy(to + (piece->position - first->position) * size, piece->elements,
               (piece[1].position - piece->position) * size);
    }
    return end->position - first->position;
}

void duo_sort_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                     const duo_piece *last_to_fetch, char *desk) {
    const size_t count = join_pieces(sort, first, end, desk);
    sort_elements(sort, desk, first->position, count, desk, (duo_upcoming){end, last_to_fetch, 0});
}

void duo_copy_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                     char *desk) {
    enum { AT_ONCE = 128 };
    for (const duo_piece *stop; first < end; first = stop) {
        stop = first + duo_min((size_t)(end - first), AT_ONCE);
        const size_t count = join_pieces(sort, first, stop, desk);
        for (size_t done = 0, size; done < count; done += size) {
            size = block_at(first->position + done, count - done);
            duo_unpack(&sort->table, desk + done * sort->table.element.size, first->position + done,
                       size);
        }
    }
}

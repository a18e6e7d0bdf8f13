/* Brings a bucket into the cache, has a leaf order it, and writes it to the outputs. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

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

/* Returns how many elements the pieces held. */
static size_t join_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                          char *to) {
    const size_t size = sort->table.element.size;
    for (const duo_piece *piece = first; piece < end; piece++) {
        duo_fetch_ahead(piece, end);
        memcpy(to + (piece->position - first->position) * size, piece->elements,
               (piece[1].position - piece->position) * size);
    }
    return end->position - first->position;
}

static void take(const duo_sort *sort, const char *elements, duo_order order, size_t first,
                 size_t count, char *to) {
    const duo_element *element = &sort->table.element;
    if (order.codes) {
        sort->leaves->decode(element->format, order, first, count, to);
    } else {
        duo_gather(to, elements, element->size, order.tags + first, order.spot_mask, count);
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
    const duo_format *format = table->element.format; /* codes may be the keys themselves */
    if (order.spot_mask == 0 && format->key_size == 4 && !format->is_float &&
        format->order.flip == 0) {
        duo_stream(first_output + begin * 4, (const char *)order.tags, count * 4);
        return;
    }
    for (size_t done = 0, size; done < count; done += size) {
        _Alignas(64) char block[DUO_BLOCK * DUO_MOST_ELEMENT];
        size = block_at(begin + done, count - done);
        take(sort, elements, order, done, size, block);
        duo_unpack(table, block, begin + done, size);
    }
}

/* Bare keys need no copy, as a leaf can rebuild them, unless different ones tie. */
void duo_sort_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                     const duo_piece *last_to_fetch, char *desk) {
    const duo_element *element = &sort->table.element;
    const size_t count = end->position - first->position;
    const duo_piece joined[] = {{desk, first->position}, {NULL, end->position}};
    const bool bare = duo_is_bare(element);
    if (!bare && first->elements != desk) {
        join_pieces(sort, first, end, desk);
    }
    const duo_order order = sort->leaves->order(
        element, bare ? first : joined, bare ? end : joined + 1, desk + elements_size(sort, count),
        &(duo_upcoming){end, last_to_fetch, element->size > 4 ? 2 : 1, 0});
    if (bare && !order.codes) {
        join_pieces(sort, first, end, desk);
    }
    write_in_order(sort, desk, order, first->position, count);
}

void duo_sort_cached(const duo_sort *sort, size_t begin, size_t count, char *desk) {
    const duo_table *table = &sort->table;
    const duo_piece whole[] = {{duo_pack(table, true, begin, count, desk), begin},
                               {NULL, begin + count}};
    const duo_element *element = &table->element;
    if (!duo_is_bare(element) ||
        !sort->leaves->sort_few(
            element->format, &(duo_few){count, whole->elements,
                                        table->columns[0].output + begin * element->size, NULL})) {
        duo_sort_pieces(sort, whole, whole + 1, whole + 1, desk);
    }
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

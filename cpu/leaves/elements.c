#include "cpu/leaves/elements.h"

#include "lib/core/base.h"

INLINE void copy_as(char *restrict to, size_t to_stride, const char *restrict from,
                    size_t from_stride, size_t count, size_t size, size_t unit) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        duo_move(to + i * to_stride, from + i * from_stride, size, unit);
    }
}

static void copy_strided(char *to, size_t to_stride, const char *from, size_t from_stride,
                         size_t count, size_t size) {
    DUO_FOR_SIZE(size, copy_as, to, to_stride, from, from_stride, count);
}

/* Two columns of four bytes are common enough for loops of their own, which vectorize. */
static bool is_word_pair(const duo_table *table) {
    return table->column_count == 2 && table->columns[0].width == 4 && table->element.size == 8 &&
           table->columns[0].input_stride == 4;
}

static void pack_pairs(const char *restrict keys, const char *restrict values, size_t count,
                       char *restrict to) {
    for (size_t i = 0; i < count; i++) {
        duo_store(to + 8 * i, 4, duo_load(keys + 4 * i, 4));
        duo_store(to + 8 * i + 4, 4, duo_load(values + 4 * i, 4));
    }
}

static void pack_numbered(const char *restrict keys, uint32_t number, size_t count,
                          char *restrict to) {
    for (size_t i = 0; i < count; i++, number++) {
        duo_store(to + 8 * i, 4, duo_load(keys + 4 * i, 4));
        duo_store(to + 8 * i + 4, 4, number);
    }
}

static void unpack_pairs(const char *restrict from, size_t count, char *restrict keys,
                         char *restrict values) {
    for (size_t i = 0; i < count; i++) {
        duo_store(keys + 4 * i, 4, duo_load(from + 8 * i, 4));
        duo_store(values + 4 * i, 4, duo_load(from + 8 * i + 4, 4));
    }
}

/* NULL if the column is not stored on that side. */
static const char *source_of(const duo_column *column, bool from_inputs, size_t first) {
    if (from_inputs) {
        return column->input ? column->input + first * column->input_stride : NULL;
    }
    return column->output ? column->output + first * column->width : NULL;
}

static void look_up_keys(const duo_table *table, size_t first, size_t count, char *to) {
    const duo_column *keys = &table->columns[0];
    const duo_column *indices = &table->columns[table->column_count - 1];
    for (size_t i = 0; i < count; i++) {
        const size_t index =
            duo_load(indices->output + (first + i) * indices->width, indices->width);
        memcpy(to + i * table->element.size,
               source_of(keys, true, index - table->element.format->index_base), keys->width);
    }
}

INLINE void write_numbers(char *to, size_t stride, size_t first, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
        duo_store(to + i * stride, size, first + i);
    }
}

static void pack_column(const duo_table *table, const duo_column *column, bool from_inputs,
                        size_t first, size_t count, char *to) {
    const size_t size = table->element.size;
    const char *from = source_of(column, from_inputs, first);
    if (from) {
        copy_strided(to, size, from, from_inputs ? column->input_stride : column->width, count,
                     column->width);
    } else if (from_inputs) {
        const size_t number = first + table->element.format->index_base;
        write_numbers(to, size, number, count, column->width == 4 ? 4 : 8);
    } else {
        look_up_keys(table, first, count, to);
    }
}

const char *duo_pack(const duo_table *table, bool from_inputs, size_t first, size_t count,
                     char *room) {
    const char *keys = source_of(&table->columns[0], from_inputs, first);
    if (table->column_count == 1) {
        return keys;
    }
    if (keys && is_word_pair(table)) {
        const char *values = source_of(&table->columns[1], from_inputs, first);
        if (values) {
            pack_pairs(keys, values, count, room);
        } else {
            pack_numbered(keys, (uint32_t)first + table->element.format->index_base, count, room);
        }
        return room;
    }
    for (size_t c = 0, offset = 0; c < table->column_count; offset += table->columns[c++].width) {
        pack_column(table, &table->columns[c], from_inputs, first, count, room + offset);
    }
    return room;
}

void duo_prefetch_columns(const duo_table *table, bool from_inputs, size_t first, size_t count) {
    for (size_t c = 0; c < table->column_count; c++) {
        const duo_column *column = &table->columns[c];
        const char *start = source_of(column, from_inputs, 0);
        if (start && column->input_stride == column->width) {
            duo_prefetch(start, first * column->width, count * column->width);
        }
    }
}

/* Where a column's elements are first written: to the output, or to `room` if it is streamed. */
static char *target_of(const duo_table *table, size_t c, size_t first, char *room) {
    const duo_column *column = &table->columns[c];
    return table->streams || !column->output ? room : column->output + first * column->width;
}

static void stream_column(const duo_table *table, size_t c, const char *from, size_t first,
                          size_t count) {
    const duo_column *column = &table->columns[c];
    if (table->streams && column->output) {
        duo_stream(column->output + first * column->width, from, count * column->width);
    }
}

void duo_unpack(const duo_table *table, const char *elements, size_t first, size_t count) {
    _Alignas(64) char room[DUO_BATCH * DUO_MOST_ELEMENT];
    char *const second_room = room + sizeof room / 2;
    if (table->column_count == 1 && table->streams) {
        stream_column(table, 0, elements, first, count);
    } else if (table->column_count == 1) {
        memcpy(table->columns[0].output + first * table->element.size, elements,
               count * table->element.size);
    } else if (is_word_pair(table)) {
        unpack_pairs(elements, count, target_of(table, 0, first, room),
                     target_of(table, 1, first, second_room));
        stream_column(table, 0, room, first, count);
        stream_column(table, 1, second_room, first, count);
    } else {
        for (size_t c = 0; c < table->column_count; elements += table->columns[c++].width) {
            const size_t width = table->columns[c].width;
            copy_strided(target_of(table, c, first, room), width, elements, table->element.size,
                         count, width);
            stream_column(table, c, room, first, count);
        }
    }
}

void duo_copy_columns(const duo_table *table, size_t first, size_t count) {
    for (size_t c = 0; c < table->column_count; c++) {
        const duo_column *column = &table->columns[c];
        if (!column->output || column->output == column->input) {
            continue;
        }
        char *const to = column->output + first * column->width;
        const size_t number = first + table->element.format->index_base;
        if (column->input && column->input_stride == column->width) {
            memcpy(to, source_of(column, true, first), count * column->width);
        } else if (column->input) {
            copy_strided(to, column->width, source_of(column, true, first), column->input_stride,
                         count, column->width);
        } else if (column->width == 4) {
            write_numbers(to, 4, number, count, 4);
        } else {
            write_numbers(to, 8, number, count, 8);
        }
    }
}

INLINE void gather_as(char *restrict to, const char *restrict from, const uint32_t *indices,
                      uint32_t mask, size_t count, size_t size, size_t unit) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        duo_move(to + i * size, from + duo_scalar(indices[i] & mask) * size, size, unit);
    }
}

void duo_gather(char *to, const char *from, size_t size, const uint32_t *indices, uint32_t mask,
                size_t count) {
    if (size <= DUO_MOST_ELEMENT) {
        DUO_FOR_SIZE(size, gather_as, to, from, indices, mask, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * size, from + (indices[i] & mask) * size, size);
    }
}

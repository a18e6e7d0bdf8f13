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

static void pack_column(const duo_table *table, const duo_column *column, bool from_inputs,
                        size_t first, size_t count, char *to) {
    const size_t size = table->element.size;
    const char *from = source_of(column, from_inputs, first);
    if (from) {
        copy_strided(to, size, from, from_inputs ? column->input_stride : column->width, count,
                     column->width);
    } else if (from_inputs) {
        const size_t number = first + table->element.format->index_base;
        for (size_t i = 0; i < count; i++) {
            duo_store(to + i * size, column->width == 4 ? 4 : 8, number + i);
        }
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

static void write_column(const duo_table *table, size_t c, const char *from, size_t first,
                         size_t count) {
    const duo_column *column = &table->columns[c];
    if (column->output && table->streams) {
        duo_stream(column->output + first * column->width, from, count * column->width);
    } else if (column->output) {
        memcpy(column->output + first * column->width, from, count * column->width);
    }
}

void duo_unpack(const duo_table *table, const char *elements, size_t first, size_t count) {
    _Alignas(64) char room[DUO_BATCH * DUO_MOST_ELEMENT];
    if (table->column_count == 1) {
        write_column(table, 0, elements, first, count);
    } else if (is_word_pair(table)) {
        unpack_pairs(elements, count, room, room + sizeof room / 2);
        write_column(table, 0, room, first, count);
        write_column(table, 1, room + sizeof room / 2, first, count);
    } else {
        for (size_t c = 0; c < table->column_count; elements += table->columns[c++].width) {
            const size_t width = table->columns[c].width;
            copy_strided(room, width, elements, table->element.size, count, width);
            write_column(table, c, room, first, count);
        }
    }
}

INLINE void gather_as(char *restrict to, const char *restrict from, const uint32_t *packed_keys,
                      uint32_t mask, size_t count, size_t size, size_t unit) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        duo_move(to + i * size, from + (packed_keys[i] & mask) * size, size, unit);
    }
}

void duo_gather(char *to, const char *from, size_t size, const uint32_t *packed_keys, uint32_t mask,
                size_t count) {
    DUO_FOR_SIZE(size, gather_as, to, from, packed_keys, mask, count);
}

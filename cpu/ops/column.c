#include "cpu/ops/column.h"

duo_key_part duo_part_at(const duo_job *job, duo_part_cursor cursor) {
    return (duo_key_part){key_part(&job->format->keys[cursor.key], cursor.part),
                          job->arrays[duo_role_of_key(job->format, cursor.key)].memory};
}

duo_part_cursor duo_next_part(const duo_job *job, duo_part_cursor cursor) {
    return cursor.part + 1 < key_part_count(&job->format->keys[cursor.key])
               ? (duo_part_cursor){cursor.key, cursor.part + 1}
               : (duo_part_cursor){cursor.key + 1, 0};
}

/* The loads stand in a loop of their own, so that many cache misses overlap. */
INLINE void load_as(const duo_key_part *part, const duo_indexing *by, size_t first, size_t count,
                    uint64_t *restrict bits, uint32_t size, bool is_string) {
    key_column column = part->column;
    column.size = size;
    column.is_string = is_string;
    if (!by || !by->indices) {
        for (size_t i = 0; i < count; i++) {
            bits[i] = load_key_part(&column, part->elements, first + i);
        }
        return;
    }
    const duo_indexing order = *by;
    for (size_t i = 0; i < count; i++) {
        const size_t index = duo_index_at(order.indices, first + i, order.index_size);
        bits[i] = load_key_part(&column, part->elements, index - order.index_base);
    }
}

void duo_read_part(const duo_key_part *part, const duo_indexing *by, size_t first, size_t count,
                   uint64_t *radix_keys) {
    const uint32_t size = part->column.size;
    if (part->column.is_string) {
        size == 8 ? load_as(part, by, first, count, radix_keys, 8, true)
                  : load_as(part, by, first, count, radix_keys, size, true);
    } else {
        size == 8   ? load_as(part, by, first, count, radix_keys, 8, false)
        : size == 4 ? load_as(part, by, first, count, radix_keys, 4, false)
                    : load_as(part, by, first, count, radix_keys, size, false);
    }
    const key_order order = part->column.order;
    if (part->column.is_float) {
        for (size_t i = 0; i < count; i++) {
            radix_keys[i] = to_wide_radix_key(radix_keys[i], order, true);
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        radix_keys[i] = to_wide_radix_key(radix_keys[i], order, false);
    }
}

void duo_open_first_part(duo_first_part *reader, duo_isa isa, const duo_job *job) {
    const duo_format *format = job->format;
    reader->part = duo_part_at(job, (duo_part_cursor){0});
    reader->converts = format->key_size > sizeof(uint64_t) || reader->part.column.is_string;
    reader->element = (duo_element){format, format->record_size, format->key_offset};
    if (reader->converts) {
        reader->converted = duo_unsigned_format(sizeof(uint64_t), 0, 0);
        reader->element = (duo_element){&reader->converted, sizeof(uint64_t), 0};
    }
    reader->leaves = duo_leaves_for(isa, reader->element.format->key_size);
}

const char *duo_read_first_part(const duo_first_part *reader, size_t first, size_t count,
                                uint64_t *room) {
    enum { AHEAD = 4096 }; /* bytes; the processor's prefetcher stops while a batch is worked on */
    const size_t stride = reader->part.column.stride;
    duo_prefetch(reader->part.elements, first * stride + AHEAD, duo_min(count * stride, AHEAD));
    if (!reader->converts) {
        return reader->part.elements + first * stride;
    }
    duo_read_part(&reader->part, NULL, first, count, room);
    return (const char *)room;
}

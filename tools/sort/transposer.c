#include "tools/sort/transposer.h"

#include "tools/command.h"

#include <stdlib.h>

transposer open_transposer(uint64_t height, uint64_t width, size_t element_size, size_t capacity,
                           const char *temp_folder) {
    capacity = greater(lesser(height * width, capacity), 1);
    return (transposer){.height = height,
                        .width = width,
                        .element_size = element_size,
                        .buffer = allocate(capacity, element_size),
                        .capacity = capacity,
                        .band_height = greater(capacity / greater(width, 1), 1),
                        .bands = {.folder = temp_folder}};
}

void close_transposer(transposer *matrix) {
    free(matrix->buffer);
    spill_discard(&matrix->bands);
}

static bool gains_by(const transposer *matrix, file_place file, uint64_t piece) {
    enum { LEAST_PIECE = 4096 }; /* a page, of which the disk would move all for any part */
    return file.name && !is_in_memory(matrix) && piece > 1 &&
           piece * matrix->element_size >= LEAST_PIECE;
}

void transposer_read_from(transposer *matrix, file_place lines) {
    if (gains_by(matrix, lines, matrix->capacity / matrix->height)) {
        matrix->file = lines;
        matrix->band_height = 1;
    }
}

void transposer_write_to(transposer *matrix, file_place columns) {
    if (gains_by(matrix, columns, matrix->band_height)) {
        matrix->file = columns;
    }
}

typedef struct {
    uint64_t top; /* its first line */
    uint64_t height;
} band;

static band band_of(const transposer *matrix, uint64_t line) {
    const uint64_t top = line - line % matrix->band_height;
    return (band){top, lesser(matrix->band_height, matrix->height - top)};
}

/* ---- Putting ---- */

static inline void spread_sized(char *to, size_t stride, const char *from, size_t count,
                                size_t size) {
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * stride * size, from + i * size, size);
    }
}

/* The usual sizes are constants, so that they need no call for each element. */
static void spread(char *to, size_t stride, const char *from, size_t count, size_t size) {
    if (size == sizeof(uint32_t)) {
        spread_sized(to, stride, from, count, sizeof(uint32_t));
    } else if (size == sizeof(uint64_t)) {
        spread_sized(to, stride, from, count, sizeof(uint64_t));
    } else {
        spread_sized(to, stride, from, count, size);
    }
}

static void store_band(transposer *matrix, band full) {
    const size_t size = matrix->element_size;
    if (!matrix->file.name) {
        spill_append(&matrix->bands, matrix->buffer, full.height * matrix->width * size);
        return;
    }
    for (uint64_t column = 0; column < matrix->width; column++) {
        write_at(matrix->file, (column * matrix->height + full.top) * size,
                 matrix->buffer + column * full.height * size, full.height * size);
    }
}

void transposer_put(transposer *matrix, const char *elements, size_t count) {
    const size_t size = matrix->element_size;
    if (matrix->band_height == 1 && !is_in_memory(matrix)) { /* such a band is its own transpose */
        spill_append(&matrix->bands, elements, count * size);
        return;
    }
    while (count > 0) {
        const uint64_t line = matrix->put / matrix->width;
        const uint64_t column = matrix->put % matrix->width;
        const band current = band_of(matrix, line);
        const size_t taken = lesser(count, matrix->width - column);
        spread(matrix->buffer + (column * current.height + line - current.top) * size,
               current.height, elements, taken, size);
        elements += taken * size;
        count -= taken;
        matrix->put += taken;
        if (matrix->put == (current.top + current.height) * matrix->width &&
            !is_in_memory(matrix)) {
            store_band(matrix, current);
        }
    }
}

/* ---- Getting ---- */

/* Where an element lies in bands of `width` columns. */
static uint64_t place_in(band holder, uint64_t width, uint64_t line, uint64_t column) {
    return holder.top * width + column * holder.height + line - holder.top;
}

static void read_bands(const transposer *matrix, uint64_t place, char *elements, size_t count) {
    const size_t size = matrix->element_size;
    if (matrix->file.name) {
        read_at(matrix->file, place * size, elements, count * size);
    } else {
        spill_read(&matrix->bands, place * size, elements, count * size);
    }
}

/* Reads these columns, which the buffer then holds as narrower bands. */
static void load_columns(transposer *matrix, uint64_t first, uint64_t count) {
    const size_t size = matrix->element_size;
    for (uint64_t top = 0; top < matrix->height; top += matrix->band_height) {
        const band current = band_of(matrix, top);
        read_bands(matrix, place_in(current, matrix->width, top, first),
                   matrix->buffer + top * count * size, current.height * count);
    }
}

/* Returns how many it got: at most what one band has of the present column. */
static size_t get_piece(transposer *matrix, char *elements, size_t count) {
    const size_t size = matrix->element_size;
    const uint64_t line = matrix->got % matrix->height;
    const uint64_t column = matrix->got / matrix->height;
    const band current = band_of(matrix, line);
    count = lesser(count, current.top + current.height - line);
    const uint64_t columns_held = matrix->capacity / matrix->height;
    if (columns_held == 0) {
        read_bands(matrix, place_in(current, matrix->width, line, column), elements, count);
        return count;
    }
    const uint64_t first = column - column % columns_held;
    const uint64_t loaded = lesser(columns_held, matrix->width - first);
    if (column == first && line == 0) {
        load_columns(matrix, first, loaded);
    }
    memcpy(elements, matrix->buffer + place_in(current, loaded, line, column - first) * size,
           count * size);
    return count;
}

void transposer_get(transposer *matrix, char *elements, size_t count) {
    const size_t size = matrix->element_size;
    if (is_in_memory(matrix)) {
        memcpy(elements, matrix->buffer + matrix->got * size, count * size);
        matrix->got += count;
        return;
    }
    while (count > 0) {
        const size_t taken = get_piece(matrix, elements, count);
        elements += taken * size;
        count -= taken;
        matrix->got += taken;
    }
}

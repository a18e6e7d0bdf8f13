#include "mpi/key_words.h"

typedef uint64_t word;
#include "kernels/common/order.h"

typedef struct {
    key_words *words;
    size_t slice_count;
    size_t bits_left; /* in the whole string */
    unsigned room;    /* in the word that is being filled */
} slicer;

static void slice_part(slicer *state, key_column part, size_t array) {
    key_words *words = state->words;
    const unsigned unused = part.is_float ? WORD_BITS - part.bits : 0;
    for (unsigned left = part.bits; left > 0;) {
        if (state->room == 0) {
            state->room = (unsigned)smaller(state->bits_left, 8 * sizeof(word));
            words->count++;
        }
        const unsigned bits = (unsigned)smaller(left, state->room);
        left -= bits;
        state->room -= bits;
        state->bits_left -= bits;
        words->slices[state->slice_count++] =
            (key_slice){part, array, unused + left, state->room, low_ones(bits)};
        words->first_slice[words->count] = state->slice_count;
    }
}

void duo_mpi_lay_out_words(const duosort_desc *desc, arena *memory, key_words *words) {
    size_t parts = 0;
    size_t bits = 0;
    for (size_t number = 0; number <= desc->later_key_count; number++) {
        const key_field key = key_field_of(desc, number);
        parts += key_part_count(&key);
        bits += (size_t)(key.end_bit - key.begin_bit);
    }
    /* A part lies in at most two words. */
    *words = (key_words){0, take(memory, parts + 1, sizeof *words->first_slice), NULL};
    words->slices = take(memory, 2 * parts, sizeof *words->slices);
    if (!memory->memory) {
        return;
    }
    /* An empty bit range has no words, and its word 0 loads as 0. */
    words->first_slice[0] = words->first_slice[1] = 0;
    slicer state = {words, 0, bits, 0};
    for (size_t number = 0; number <= desc->later_key_count; number++) {
        const key_field key = key_field_of(desc, number);
        for (size_t part = 0; part < key_part_count(&key); part++) {
            slice_part(&state, key_part(&key, part), desc->record_size > 0 ? 0 : number);
        }
    }
}

INLINE void add_bits(key_slice slice, const char *array, size_t first, size_t count, bool is_whole,
                     uint64_t *restrict loaded) {
    for (size_t i = 0; i < count; i++) {
        const word bits = load_key_part(&slice.part, array, first + i);
        const word radix = to_wide_radix_key(bits, slice.part.order, slice.part.is_float);
        loaded[i] = is_whole ? radix >> slice.drop
                             : loaded[i] | (radix >> slice.drop & slice.mask) << slice.lift;
    }
}

/* With these fields as constants, the loop becomes vector code. */
INLINE void load_numbers(key_slice slice, uint32_t size, bool is_float, const char *array,
                         size_t first, size_t count, uint64_t *loaded) {
    slice.part.size = size;
    slice.part.stride = size;
    slice.part.is_float = is_float;
    slice.part.is_string = false;
    add_bits(slice, array, first, count, true, loaded);
}

/* For a word that is all of an array of numbers. */
INLINE void load_plain(const key_slice *slice, const char *array, size_t first, size_t count,
                       uint64_t *loaded) {
    const bool is_float = slice->part.is_float;
    if (slice->part.size == 8 && is_float) {
        load_numbers(*slice, 8, true, array, first, count, loaded);
    } else if (slice->part.size == 8) {
        load_numbers(*slice, 8, false, array, first, count, loaded);
    } else if (slice->part.size == 4 && is_float) {
        load_numbers(*slice, 4, true, array, first, count, loaded);
    } else if (slice->part.size == 4) {
        load_numbers(*slice, 4, false, array, first, count, loaded);
    } else if (slice->part.size == 2 && is_float) {
        load_numbers(*slice, 2, true, array, first, count, loaded);
    } else if (slice->part.size == 2) {
        load_numbers(*slice, 2, false, array, first, count, loaded);
    } else {
        load_numbers(*slice, 1, false, array, first, count, loaded);
    }
}

static AVX2 void load_plain_with_avx2(const key_slice *slice, const char *array, size_t first,
                                      size_t count, uint64_t *loaded) {
    load_plain(slice, array, first, count, loaded);
}

static bool is_plain(const key_slice *slice) {
    const key_column *part = &slice->part;
    return !part->is_string && part->stride == part->size && slice->mask == low_ones(part->bits);
}

void duo_mpi_load_words(const key_words *words, size_t number, const char *const *arrays,
                        size_t first, size_t count, uint64_t *loaded) {
    const key_slice *slice = words->slices + words->first_slice[number];
    const key_slice *const end = words->slices + words->first_slice[number + 1];
    if (slice + 1 != end || !is_plain(slice)) {
        memset(loaded, 0, count * sizeof *loaded);
        for (; slice < end; slice++) {
            add_bits(*slice, arrays[slice->array], first, count, false, loaded);
        }
    } else if (has_avx2()) {
        load_plain_with_avx2(slice, arrays[slice->array], first, count, loaded);
    } else {
        load_plain(slice, arrays[slice->array], first, count, loaded);
    }
}

/* Copies a range that passes have left in the wrong buffer. */

/* Loads that a work-item issues together, to overlap their latency. More would take more registers
 * than a pass does. */
#define COPY_ROWS ((TILE_ROWS + 3) / 4)

INLINE void group_copy(sort_buffer from, sort_buffer to, position begin, position end) {
    ROLLED for (position first = begin; first < end; first += COPY_ROWS * GROUP) {
        const uint filled =
            rows_within((uint)min(end - first, (position)COPY_ROWS * GROUP), COPY_ROWS);
        const size_t own_first = (size_t)first + striped_index(0, COPY_ROWS);
        key_bits keys[COPY_ROWS];
        load_keys_within(keys, COPY_ROWS, from.keys + first, filled);
        prefetch_payload(from, first, (uint)min(end - first, (position)COPY_ROWS * GROUP));
        UNROLLED for (uint row = 0; row < COPY_ROWS; row++) {
            if (row < filled) {
                to.keys[own_first + row * LANES] = keys[row];
            }
        }
        ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
            value_word words[COPY_ROWS];
            load_payload(words, COPY_ROWS, from, first, filled, part);
            UNROLLED for (uint row = 0; row < COPY_ROWS; row++) {
                if (row < filled) {
                    to.payload[word_index(own_first + row * LANES, part)] = words[row];
                }
            }
        }
    }
}

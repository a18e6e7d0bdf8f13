enum { COUNT_ROWS = 16 }; /* loads that a work-item issues together, to overlap their latency */

/* Counts a range's digits into `counts`, which the whole work-group may then read. */
INLINE void count_range(local uint *counts, const radix_pass *pass, position begin, position end) {
    for (uint i = 0; i < OWNED; i++) {
        counts[owned_value(i)] = 0;
    }
    group_sync();
    for (position base = begin + item_id(); base < end; base += COUNT_ROWS * GROUP) {
        global const key_bits *mine = pass->from.keys + base;
        const uint left = (uint)min(end - base, (position)COUNT_ROWS * GROUP);
        held_bits keys[COUNT_ROWS];
        UNROLLED for (uint row = 0; row < COUNT_ROWS; row++) {
            keys[row] = row * GROUP < left ? mine[row * GROUP] : 0;
        }
        UNROLLED for (uint row = 0; row < COUNT_ROWS; row++) {
            if (row * GROUP < left) {
                atomic_inc(&counts[pass_digit(pass->map, radix_key_of(keys[row], pass->order),
                                              pass->order, pass->digit)]);
            }
        }
    }
    group_sync();
}

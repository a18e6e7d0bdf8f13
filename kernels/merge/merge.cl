/* The route for small counts, where launches and latency cost more than work. Every key finds its
 * own rank by counting the keys that precede it, so no work-group waits for another. The first
 * launch sorts chunks, and is the only one if there is one chunk; each further launch joins
 * MERGE_WAYS runs. Chunks and runs are a power of two long. */

/* A work-group ranks SHARE keys. SLICES work-items each do a part of the counting for one key. */
#define SHARE (GROUP < MERGE_SHARE ? GROUP : MERGE_SHARE)
#define SLICES (GROUP / SHARE)

INLINE uint my_key(void) { return (uint)group_id() * SHARE + item_id() % SHARE; }

INLINE uint my_slice(void) { return item_id() / SHARE; }

/* Adds up the slices' counts, and moves each key that far past `first`. */
INLINE void place_keys(local uint *counts, uint preceding, uint first, const arrays *all,
                       sort_args args) {
    counts[item_id()] = preceding;
    group_sync();
    if (my_slice() == 0 && my_key() < args.count) {
        UNROLLED for (uint slice = 0; slice < SLICES; slice++) {
            first += counts[slice * SHARE + item_id()];
        }
        move_element(buffer_of(all, args.from), my_key(), buffer_of(all, args.to), first);
    }
}

enum {
    BLOCK = 4,     /* radix keys that are compared at a time; 32-bit ones make one 16-byte load */
    LOAD_ROWS = 16 /* loads that a work-item issues together, to overlap their latency */
};

/* Pads the radix keys with the highest possible one, to a whole number of blocks. */
INLINE void load_radix_keys(local word *radix_keys, global const key_bits *keys, uint size,
                            key_order order) {
    const uint padded = (size + BLOCK - 1) / BLOCK * BLOCK;
    for (uint base = item_id(); base < padded; base += LOAD_ROWS * GROUP) {
        held_bits held[LOAD_ROWS];
        UNROLLED for (uint row = 0; row < LOAD_ROWS; row++) {
            held[row] = base + row * GROUP < size ? (keys + base)[row * GROUP] : 0;
        }
        UNROLLED for (uint row = 0; row < LOAD_ROWS; row++) {
            const uint i = base + row * GROUP;
            if (i < CHUNK) {
                (radix_keys + base)[row * GROUP] =
                    i < size ? radix_key_of(held[row], order) : ~(word)0;
            }
        }
    }
    group_sync();
}

/* This slice's count of the radix keys below `limit`, in blocks `begin` to `end`. */
INLINE uint count_below(local const word *radix_keys, uint begin, uint end, word limit,
                        bool or_equal) {
    uint counts[BLOCK] = {0, 0, 0, 0};
    local const word *block = radix_keys + (begin + my_slice()) * BLOCK;
    const int blocks = (int)(end - begin - my_slice() + SLICES - 1) / SLICES;
    UNROLLED_BY_8 for (int done = 0; done < blocks; done++, block += SLICES * BLOCK) {
        UNROLLED for (uint i = 0; i < BLOCK; i++) {
            counts[i] += or_equal ? block[i] <= limit : block[i] < limit;
        }
    }
    return counts[0] + counts[1] + counts[2] + counts[3];
}

KERNEL void sort_chunks(SORT_PARAMETERS) {
    local word radix_keys[CHUNK] __attribute__((aligned(16)));
    local uint counts[GROUP];
    ASSERT_LOCAL_MEMORY(sort_chunks, sizeof radix_keys + sizeof counts);
    const arrays all = ARRAYS;
    const uint share = (uint)group_id() * SHARE;
    const uint first = share & ~(args.run_length - 1);
    const uint size = min(args.run_length, (uint)args.count - first);
    prefetch_payload(all.input, share, min((uint)args.count - share, (uint)SHARE));
    load_radix_keys(radix_keys, all.input.keys + first, size, args.order);

    /* A tied key precedes this one if its index is lower. Blocks before the work-group's share are
     * counted with their ties; the loop adds the ties from there up to this key. */
    const uint own_index = min(my_key() - first, size - 1);
    const uint earlier = (share - first) / BLOCK;
    uint preceding =
        count_below(radix_keys, 0, earlier, radix_keys[own_index], true) +
        count_below(radix_keys, earlier, (size + BLOCK - 1) / BLOCK, radix_keys[own_index], false);
    ROLLED for (uint other = earlier * BLOCK + my_slice(); other < own_index; other += SLICES) {
        preceding += radix_keys[other] == radix_keys[own_index];
    }
    place_keys(counts, preceding, first, &all, args);
}

#define SEARCHES (MERGE_WAYS / SLICES)

KERNEL void merge_runs(SORT_PARAMETERS) {
    local uint counts[GROUP];
    ASSERT_LOCAL_MEMORY(merge_runs, sizeof counts);
    const arrays all = ARRAYS;
    global const key_bits *keys = buffer_of(&all, args.from).keys;
    const uint last = (uint)args.count - 1;
    const uint own_index = min(my_key(), last);
    const uint first = own_index & ~(args.run_length * MERGE_WAYS - 1);
    const word mine = radix_key_of(keys[own_index], args.order);

    /* Binary searches that advance together, to overlap their loads. Each cursor ends on the first
     * key of its run that does not precede this one. */
    uint cursors[SEARCHES];
    UNROLLED for (uint i = 0; i < SEARCHES; i++) {
        cursors[i] = first + (i * SLICES + my_slice()) * args.run_length;
    }
    uint preceding = 0;
    for (uint range = args.run_length; range > 0; range /= 2) {
        const uint stride = max(range / 2, 1U);
        UNROLLED for (uint i = 0; i < SEARCHES; i++) {
            const uint probe = cursors[i] + stride - 1;
            const word other = radix_key_of(keys[min(probe, last)], args.order);
            const bool precedes = (other < mine) | ((other == mine) & (probe < own_index));
            const uint advance = (precedes & (probe <= last)) ? stride : 0;
            cursors[i] += advance;
            preceding += advance;
        }
    }
    place_keys(counts, preceding, first, &all, args);
}

/* The memory operations of ptx.cl in plain OpenCL C, for the other lane layers. */

INLINE uint relaxed_load(global uint *address) { return atomic_or(address, 0); }

INLINE void relaxed_store(global uint *address, uint value) { atomic_xchg(address, value); }

INLINE uint4 cached_load(global uint *address) {
    return (uint4)(relaxed_load(address), relaxed_load(address + 1), relaxed_load(address + 2),
                   relaxed_load(address + 3));
}

/* Only a hint, and of no measured use on these devices. */
INLINE void prefetch_line(global const uchar *address) {}

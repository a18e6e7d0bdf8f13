/* For the lane layers without PTX: its memory operations in plain OpenCL C. */

INLINE uint shared_load(global uint *address) { return atomic_or(address, 0); }

INLINE void shared_store(global uint *address, uint value) { atomic_xchg(address, value); }

/* Only a hint, and of no measured use on these devices. */
INLINE void prefetch_line(global const uchar *address) {}

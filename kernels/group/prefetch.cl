/* A hint that brings memory into the cache. A kernel whose work-items have few loads in flight, or
 * wait at barriers between them, keeps the memory busy with it. */

enum { CACHE_LINE = 128 }; /* on NVIDIA's GPUs */

INLINE void group_prefetch(global const void *start, uint bytes) {
    ROLLED for (uint at = item_id() * CACHE_LINE; at < bytes; at += GROUP * CACHE_LINE) {
        prefetch_line((global const uchar *)start + at);
    }
}

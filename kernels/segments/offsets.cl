/* Finds segments among the caller's offsets. The offsets are not validated, so every position that
 * comes from them is clamped. */

typedef struct {
    global const uchar *offsets;
    ulong length;
    position key_count;
    uint offset_size;
} segment_list;

typedef struct {
    ulong number;
    position begin;
    position end;
} segment;

INLINE ulong offset_of(const segment_list *list, ulong i) {
    return list->offset_size == 4 ? ((global const uint *)list->offsets)[i]
                                  : ((global const ulong *)list->offsets)[i];
}

INLINE bool starts_by(const segment_list *list, ulong number, position at) {
    return number < list->length && offset_of(list, number) <= at;
}

/* A segment that is known to hold position `at`. */
INLINE segment segment_around(const segment_list *list, ulong number, position at) {
    const segment found = {
        number, (position)min(offset_of(list, number), (ulong)at),
        (position)min(max(offset_of(list, number + 1), (ulong)at + 1), (ulong)list->key_count)};
    return found;
}

/* An exponential search, which starts where the segment would be if all were equally long. */
INLINE segment find_segment(const segment_list *list, position at) {
    const float share = (float)at / (float)list->key_count;
    ulong number = min((ulong)(share * (float)list->length), list->length - 1);
    ulong stride = 1;
    for (; number > 0 && !starts_by(list, number, at); stride *= 2) {
        number -= min(stride, number);
    }
    for (; starts_by(list, number + stride, at); stride *= 2) {
        number += stride;
    }
    for (stride /= 2; stride > 0; stride /= 2) {
        number += starts_by(list, number + stride, at) ? stride : 0;
    }
    return segment_around(list, number, at);
}

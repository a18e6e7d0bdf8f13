/* Finds segments among the caller's offsets. The offsets are not validated, so every position that
 * comes from them is clamped. */

typedef struct {
    global const uchar *offsets;
    ulong length;
    ulong last_offset; /* its index; a segment may follow it */
    position key_count;
    uint offset_size;
} segment_list;

typedef struct {
    ulong number;
    position begin;
    position end;
} segment;

INLINE ulong load_offset(global const uchar *offsets, ulong i, uint size) {
    return size == 4 ? ((global const uint *)offsets)[i] : ((global const ulong *)offsets)[i];
}

/* Without offsets, all keys are one segment. `groups` may be NULL; otherwise it holds a number of
 * segments, which counts if it is the lower. */
INLINE segment_list list_segments(global const uchar *offsets, ulong segment_count,
                                  global const uchar *groups, uint offset_size, ulong key_count) {
    const ulong length =
        groups ? min(load_offset(groups, 0, offset_size), segment_count) : segment_count;
    const segment_list list = {offsets, offsets ? length : 1, offsets ? length : 0,
                               (position)key_count, offset_size};
    return list;
}

/* Adds a segment from the last offset to the end. It is empty unless groups were left out for lack
 * of room, and a sort must not lose those. */
INLINE segment_list with_remainder(segment_list list) {
    list.length = list.last_offset + 1;
    return list;
}

INLINE segment_list segments_to_sort(global const uchar *offsets, global const uchar *groups,
                                     sort_args args) {
    return with_remainder(list_segments(offsets + args.offsets_at, args.segment_count,
                                        groups + args.groups_at, args.offset_size, args.count));
}

INLINE ulong offset_of(const segment_list *list, ulong i) {
    if (i > list->last_offset) {
        return list->key_count;
    }
    return list->offsets ? load_offset(list->offsets, i, list->offset_size) : 0;
}

INLINE segment segment_of(const segment_list *list, ulong number) {
    const ulong begin = min(offset_of(list, number), (ulong)list->key_count);
    const segment found = {
        number, (position)begin,
        (position)clamp(offset_of(list, number + 1), begin, (ulong)list->key_count)};
    return found;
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

/* An exponential search, which starts where the segment would be if all were equally long. There
 * must be one. */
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

/* The start of the generic programs, which hold every kernel but those that sort. One build of each
 * serves all plans, so types and sizes are arguments. */

/* A kernel takes each array as a buffer, which may be NULL, and an offset in bytes. */
#define ARRAY(name) global uchar *name##_buffer, ulong name##_offset
#define AT(name) (name##_buffer + name##_offset)

/* Words of 1, 2, 4 or 8 bytes, which are aligned. */
INLINE ulong load_word(global const uchar *array, ulong index, uint size) {
    switch (size) {
    case 1:
        return array[index];
    case 2:
        return ((global const ushort *)array)[index];
    case 4:
        return ((global const uint *)array)[index];
    default:
        return ((global const ulong *)array)[index];
    }
}

INLINE void store_word(global uchar *array, ulong index, uint size, ulong value) {
    switch (size) {
    case 1:
        array[index] = (uchar)value;
        break;
    case 2:
        ((global ushort *)array)[index] = (ushort)value;
        break;
    case 4:
        ((global uint *)array)[index] = (uint)value;
        break;
    default:
        ((global ulong *)array)[index] = value;
    }
}

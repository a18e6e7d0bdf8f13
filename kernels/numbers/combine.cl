/* The start of the numbers program, for reductions and scans of numbers that fill a `word`.
 *
 * Numbers are combined in one fixed order. A power of two of them gives its first half's result
 * combined with its second half's. Any other number of them is cut into powers of two, the longest
 * first, and their results are combined from left to right. */

#pragma OPENCL FP_CONTRACT OFF

#if KEY_BYTES == 4
#define INFINITE_BITS 0x7f800000U
#define QUIET_NAN_BITS 0x7fc00000U
INLINE word add_floats(word a, word b) { return as_uint(as_float(a) + as_float(b)); }
#else
#define INFINITE_BITS 0x7ff0000000000000UL
#define QUIET_NAN_BITS 0x7ff8000000000000UL
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
INLINE word add_floats(word a, word b) { return as_ulong(as_double(a) + as_double(b)); }
#else
/* The host refuses such sums on this device. */
INLINE word add_floats(word a, word b) { return QUIET_NAN_BITS; }
#endif
#endif

INLINE word add(word a, word b, uint operation) {
    return operation == ADD_FLOATS ? add_floats(a, b) : a + b;
}

/* `a` stands for the earlier numbers. */
INLINE word combine(word a, word b, const number_args *args, uint operation) {
    if (operation != KEEP_FIRST) {
        return add(a, b, operation);
    }
    const bool is_float = args->is_float;
    return to_radix_key(b, args->order, is_float) < to_radix_key(a, args->order, is_float) ? b : a;
}

/* Devices differ in the NaNs that they make and pass on. */
INLINE word as_result(word number, const number_args *args) {
    return args->is_float && (number & ~WORD_SIGN) > INFINITE_BITS ? QUIET_NAN_BITS : number;
}

/* Local memory has a gap after every 32 numbers, so that work-items read different banks. */
INLINE uint spaced_index(uint i) { return i + i / 32; }

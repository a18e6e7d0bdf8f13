/* Zeroes the control block before its first use. */

CONTROL_KERNELS(DECLARE)

KERNEL void reset(SORT_PARAMETERS) {
    for (uint i = item_id(); i < sizeof(sort_control) / sizeof(uint); i += GROUP) {
        ((global uint *)scratch)[i] = 0;
    }
}

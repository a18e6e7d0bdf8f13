/* Declares this program's kernels from the manifest, so that the compiler checks their parameters,
 * and defines the one kernel that every program has. It follows the lane layer, which defines
 * KERNEL. */

#define BUFFERS(n) BUFFERS_##n
#define BUFFERS_1 global uchar *
#define BUFFERS_6 BUFFERS_1, BUFFERS_1, BUFFERS_1, BUFFERS_1, BUFFERS_1, BUFFERS_1
#define BUFFERS_8 BUFFERS_6, BUFFERS_1, BUFFERS_1
#define OFFSET_BUFFERS(n) OFFSET_BUFFERS_##n
#define OFFSET_BUFFERS_1 global uchar *, ulong
#define OFFSET_BUFFERS_2 OFFSET_BUFFERS_1, OFFSET_BUFFERS_1
#define OFFSET_BUFFERS_3 OFFSET_BUFFERS_2, OFFSET_BUFFERS_1
#define OFFSET_BUFFERS_4 OFFSET_BUFFERS_3, OFFSET_BUFFERS_1
#define OFFSET_BUFFERS_5 OFFSET_BUFFERS_4, OFFSET_BUFFERS_1
#define OFFSET_BUFFERS_6 OFFSET_BUFFERS_5, OFFSET_BUFFERS_1
#define OFFSET_BUFFERS_8 OFFSET_BUFFERS_6, OFFSET_BUFFERS_2
#define KEYS_AND_BUFFERS(n) BUFFERS_8, BUFFERS_8, key_layout, OFFSET_BUFFERS_##n

#define DECLARE(name, parameters, args_type, local_memory, is_present)                             \
    KERNEL void name(parameters, args_type);                                                       \
    enum { name##_local_memory = (local_memory) };

COMMON_KERNELS(DECLARE)
PROGRAM_KERNELS(DECLARE)

/* Fails to compile unless `size` matches the kernel's local memory in the manifest. OpenCL C 1.2
 * has no _Static_assert. */
#define ASSERT_LOCAL_MEMORY(name, size)                                                            \
    (void)sizeof(char[(size) <= name##_local_memory + SCALAR_FIELDS &&                             \
                              (size) + SCALAR_FIELDS >= name##_local_memory                        \
                          ? 1                                                                      \
                          : -1])

/* For the self-check: the result tells how many rounds the driver let the loop run. */
KERNEL void probe_loops(global uchar *result, const uint rounds) {
    if (get_local_id(0) == 0) {
        uint state = 0;
        ROLLED for (uint round = 0; round < rounds; round++) { state = next_probe_state(state); }
        *(global uint *)result = state;
    }
}

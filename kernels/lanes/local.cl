/* Lane operations in local memory, for any OpenCL 1.2 device. They use work-group barriers, so the
 * whole work-group must call each of them together. */

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
    uint holders[SUB_GROUPS][RADIX]; /* the lanes that hold each digit; zero between calls */
    uint addends[GROUP];
} lanes_memory;

INLINE uint item_id(void) { return (uint)get_local_id(0); }

INLINE void lanes_sync(void) { group_sync(); }

INLINE void lanes_init(local lanes_memory *memory) {
    for (uint digit = item_id() % LANES; digit < RADIX; digit += LANES) {
        memory->holders[item_id() / LANES][digit] = 0;
    }
    lanes_sync();
}

INLINE lane_mask lanes_match(local lanes_memory *memory, uint digit) {
    local uint *holders = &memory->holders[item_id() / LANES][digit];
    const uint own_bit = 1U << item_id() % LANES;
    atomic_or(holders, own_bit);
    lanes_sync();
    const uint peers = *holders;
    lanes_sync();
    if ((peers & (own_bit - 1)) == 0) {
        *holders = 0;
    }
    lanes_sync();
    return peers;
}

INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
    const lane_mask peers = lanes_match(memory, vote);
    return vote ? peers : ~peers & (UINT_MAX >> (32 - LANES));
}

INLINE uint lanes_inclusive_sum(local lanes_memory *memory, uint value) {
    memory->addends[item_id()] = value;
    lanes_sync();
    for (uint item = item_id() - item_id() % LANES; item < item_id(); item++) {
        value += memory->addends[item];
    }
    lanes_sync();
    return value;
}

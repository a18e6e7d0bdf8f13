/* Lane operations in local memory, for any OpenCL 1.2 device. They use work-group barriers, so the
 * whole work-group must call each of them together. */

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
    uint holders[SUB_GROUPS][RADIX]; /* the lanes that hold each digit; zero between calls */
    uint addends[GROUP];
} lanes_memory;

/* pocl 7 does not keep a value across a barrier if its address is simple to compute. It loads it
 * again, even after a store. The `min` changes nothing, but makes no such address simple. */
#ifdef POCL_DEVICE_ADDRESS_BITS
INLINE uint item_id(void) { return min((uint)get_local_id(0), GROUP - 1U); }
#else
INLINE uint item_id(void) { return (uint)get_local_id(0); }
#endif

INLINE void lanes_sync(void) { group_sync(); }

INLINE void lanes_init(local lanes_memory *memory) {
    for (uint digit = item_id() % LANES; digit < RADIX; digit += LANES) {
        memory->holders[item_id() / LANES][digit] = 0;
    }
    lanes_sync();
}

/* Bits are set and cleared by toggling, which gives the same in any order. So the last holder of a
 * digit may still be clearing them when the next call starts. */
INLINE uint lanes_rank(local lanes_memory *memory, local uint *counters, uint digit) {
    local uint *holders = &memory->holders[item_id() / LANES][digit];
    const uint lane = item_id() % LANES;
    atomic_xor(holders, 1U << lane);
    lanes_sync();
    const uint peers = *holders;
    const uint rank = counters[digit] + popcount(peers & ((1U << lane) - 1));
    lanes_sync();
    if (peers >> lane == 1) {
        atomic_xor(holders, peers);
        counters[digit] = rank + 1;
    }
    return rank;
}

INLINE uint lanes_rank_few(local lanes_memory *memory, local uint *counters, uint digit) {
    return lanes_rank(memory, counters, digit);
}

INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
    local uint *voters = memory->holders[item_id() / LANES];
    const uint own_bit = (uint)vote << item_id() % LANES;
    atomic_xor(voters, own_bit);
    lanes_sync();
    const uint votes = *voters;
    lanes_sync();
    atomic_xor(voters, own_bit);
    return votes;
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

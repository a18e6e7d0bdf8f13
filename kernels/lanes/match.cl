/* For the lane layers with a native ballot: the lanes that hold the same digit as this one. On
 * NVIDIA, eight ballots are twice as fast as the match instruction. */
INLINE lane_mask lanes_match(local lanes_memory *memory, uint digit) {
    lane_mask peers = (lane_mask)(ULONG_MAX >> (64 - LANES));
    UNROLLED for (uint bit = 0; bit < DIGIT_BITS; bit++) {
        const bool set = digit & (1U << bit);
        const lane_mask votes = lanes_ballot(memory, set);
        peers &= set ? votes : ~votes;
    }
    return peers;
}

/* Gives each lane the next number of its digit's counter, in the order of the lanes. */
INLINE uint lanes_rank(local lanes_memory *memory, local uint *counters, uint digit) {
    const uint lane = item_id() % LANES;
    const lane_mask peers = lanes_match(memory, digit);
    const uint rank = counters[digit] + (uint)popcount(peers & (((lane_mask)1 << lane) - 1));
    lanes_sync();
    if (peers >> lane == 1) {
        counters[digit] = rank + 1;
    }
    lanes_sync();
    return rank;
}

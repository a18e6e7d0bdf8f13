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

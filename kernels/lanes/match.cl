/* For the lane layers with a native ballot: the lanes that hold the same digit as this one. On
 * NVIDIA, eight ballots are twice as fast as the match instruction, if most digits differ. */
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
INLINE uint rank_peers(local uint *counters, uint digit, lane_mask peers) {
    const uint lane = item_id() % LANES;
    const uint rank = counters[digit] + (uint)popcount(peers & (((lane_mask)1 << lane) - 1));
    lanes_sync();
    if (peers >> lane == 1) {
        counters[digit] = rank + 1;
    }
    lanes_sync();
    return rank;
}

INLINE uint lanes_rank(local lanes_memory *memory, local uint *counters, uint digit) {
    return rank_peers(counters, digit, lanes_match(memory, digit));
}

/* The same, where the lanes probably hold few different digits. */
INLINE uint lanes_rank_few(local lanes_memory *memory, local uint *counters, uint digit) {
#ifdef HAS_MATCH_INSTRUCTION
    return rank_peers(counters, digit, lanes_match_natively(digit));
#else
    return lanes_rank(memory, counters, digit);
#endif
}

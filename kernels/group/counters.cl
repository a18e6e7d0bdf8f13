/* The counters by which a work-group ranks keys on a digit. Each sub-group has its own. */

/* Work-item i owns OWNED digit values, from i * OWNED on: it sums their counts and finds their
 * offsets. */
#define OWNED (RADIX / GROUP)

typedef struct {
    uint of[SUB_GROUPS][RADIX]; /* each sub-group's counts, and then its ranks */
} digit_counters;

INLINE uint owned_value(uint i) { return item_id() * OWNED + i; }

/* Returns this sub-group's. */
INLINE local uint *clear_counters(local digit_counters *counters) {
    local uint *own = counters->of[sub_group_id()];
    UNROLLED for (uint i = 0; i < RADIX / LANES; i++) { own[i * LANES + lane_id()] = 0; }
    lanes_sync();
    return own;
}

INLINE uint total_count(local const digit_counters *counters, uint value) {
    uint count = 0;
    UNROLLED_IF_FEW for (uint sub_group = 0; sub_group < SUB_GROUPS; sub_group++) {
        count += counters->of[sub_group][value];
    }
    return count;
}

/* Turns each sub-group's count of a value into its first rank. Returns the next value's. */
INLINE uint count_to_ranks(local digit_counters *counters, uint value, uint rank) {
    UNROLLED_IF_FEW for (uint sub_group = 0; sub_group < SUB_GROUPS; sub_group++) {
        const uint count = counters->of[sub_group][value];
        counters->of[sub_group][value] = rank;
        rank += count;
    }
    return rank;
}

/* Looks at a part's keys before they are sorted: at a sample, or at all of them. */
#include "cpu/sort/part.h"

enum {
    KEYS_PER_SAMPLE = 512, /* which keeps the sample's cost near a hundredth of the sort's */
    LEAST_SAMPLE = 256,    /* eight for each of the fewest buckets */
    SAMPLE_RUN = 4,        /* neighbours, which cost one cache miss */
    RUNS_AHEAD = 8         /* that are being prefetched */
};

static void read_radix_keys(const duo_part *part, size_t first, size_t count, uint64_t *keys) {
    const duo_table *table = &part->sort->table;
    char room[SAMPLE_RUN * DUO_MOST_ELEMENT];
    part->sort->leaves->radix_keys(
        &table->element, duo_pack(table, part->span.depth == 0, first, count, room), count, keys);
}

uint64_t duo_radix_key_in(const duo_part *part, size_t position) {
    uint64_t key;
    read_radix_keys(part, position, 1, &key);
    return key;
}

/* A run lies somewhere in each of many equal strips, so that no period in the keys fools it. */
static size_t start_of_run(const duo_part *part, size_t strip, size_t run) {
    const uint64_t random = (run + 1) * (run + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    return part->span.begin + run * strip + (size_t)(random * (strip - SAMPLE_RUN) >> 24);
}

static duo_part_sample find_order(const uint64_t *keys, size_t count) {
    size_t early_falls = 0;
    size_t rises = 0;
    size_t falls_between_runs = 0;
    for (size_t i = 1; i < count; i++) {
        early_falls += i < count - count / 8 && keys[i] < keys[i - 1];
        rises += keys[i] > keys[i - 1];
        falls_between_runs += i % SAMPLE_RUN == 0 && keys[i] < keys[i - 1];
    }
    /* Of shuffled keys, half fall. */
    return (duo_part_sample){.sample = {keys, count},
                             .starts_ascending = early_falls == 0,
                             .descending = rises == 0,
                             .roughly_ascending = falls_between_runs < count / SAMPLE_RUN / 4};
}

duo_part_sample duo_take_sample(const duo_part *part) {
    static const duo_format plain_words = {
        .order.compared = UINT64_MAX, .key_size = 8, .record_size = 8, .radix_bits = 64};
    const size_t wanted = duo_max(part->span.count / KEYS_PER_SAMPLE, LEAST_SAMPLE);
    const size_t runs = duo_min(wanted, DUO_MOST_SAMPLE) / SAMPLE_RUN;
    const size_t strip = part->span.count / runs;
    uint64_t *const keys = duo_report_of(part, 0)->sample;
    for (size_t run = 0; run < runs; run++) {
        duo_prefetch_columns(&part->sort->table, part->span.depth == 0,
                             start_of_run(part, strip, run + RUNS_AHEAD), 1);
        read_radix_keys(part, start_of_run(part, strip, run), SAMPLE_RUN, keys + run * SAMPLE_RUN);
    }
    const size_t count = runs * SAMPLE_RUN;
    const duo_part_sample sampled = find_order(keys, count);
    part->sort->sample_leaves->sort_bare(
        &(duo_bucket){&(duo_element){&plain_words, sizeof *keys, 0}, (char *)keys, count,
                      duo_scratch_of(part, 0), &(duo_leaf_hints){.spread = DUO_UNEVEN}},
        (char *)keys);
    return sampled;
}

static void scan_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    duo_key_range range = duo_no_keys;
    duo_reader reader;
    duo_open_key_reader(&reader, part->sort, duo_share_of(part, thread));
    while (duo_read_batch(&reader)) {
        range = duo_join_ranges(range, part->sort->leaves->scan_range(
                                           &reader.table.element, reader.elements, reader.count));
    }
    duo_report_of(part, thread)->range = range;
}

duo_key_range duo_scan_range(const duo_part *part) {
    duo_part shared = *part;
    duo_for_each_thread(part, scan_share, &shared);
    duo_key_range range = duo_no_keys;
    for (size_t thread = 0; thread < part->threads; thread++) {
        range = duo_join_ranges(range, duo_report_of(part, thread)->range);
    }
    return range;
}

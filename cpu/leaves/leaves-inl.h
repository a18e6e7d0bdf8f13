/* All leaves for one width of word. The includer first defines `word`, `real` as the float of that
 * size, and LEAVES and WORD_SORTER as the names of the two tables. */
#include "cpu/leaves/classify-inl.h"
#include "cpu/leaves/few-inl.h"
#include "cpu/leaves/in_place-inl.h"
#include "cpu/leaves/select-inl.h"

static void sort_plain_words(const void *words, size_t count, void *to) {
    sort_by_network(words, count, to, plain_words, plain_words);
}

const duo_word_sorter WORD_SORTER = {
    .sort_by_network = sort_plain_words, .quicksort = quicksort, .sort_by_bins = sort_by_bins};

const duo_leaves LEAVES = {.vector_size = VECTOR_BYTES,
                           .radix_keys = wide_radix_keys,
                           .key_offsets = key_offsets,
                           .scan_range = scan_range,
                           .classify = classify,
                           .set_apart = set_apart,
                           .count_up_to = count_up_to,
                           .find_within = find_within,
                           .find_changes = find_changes,
                           .workspace_size = workspace_size,
                           .count_offsets = ISA_NAME(duo_count_offsets),
                           .place_numbers = ISA_NAME(duo_place_numbers),
                           .order = order_bucket,
                           .sort_bare = sort_bare,
                           .to_words = to_words,
                           .from_words = restore_keys,
                           .partition_words = partition_in_place,
                           .sort_words = sort_words,

                           .sort_few = sort_few};

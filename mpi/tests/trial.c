#include "mpi/tests/trial.h"

#include "mpi/tests/reference.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTE = 0xa5, GUARD_SIZE = 32 };

recipe plain_recipe(void) {
    recipe how = {.desc = DUOSORT_DESC_INIT,
                  .total = 100 * rank_count,
                  .in_place = ~0U,
                  .comm = MPI_COMM_WORLD};
    how.desc.value_size = 4;
    return how;
}

/* ---- Inputs ---- */

static void fill_randomly(unsigned char *bytes, size_t size, uint64_t seed) {
    for (size_t i = 0; i < size; i += sizeof seed) {
        const uint64_t bits = next_random(&seed);
        memcpy(bytes + i, &bits, size - i < sizeof bits ? size - i : sizeof bits);
    }
}

static void store_number(duosort_later_key key, uint64_t number, unsigned char *bytes) {
    for (size_t i = 0; i < key.key_size; i++) {
        bytes[place_of_byte(key, i)] = (unsigned char)(i < sizeof number ? number >> 8 * i : 0);
    }
}

static void store_extreme(duosort_later_key key, uint64_t *state, unsigned char *bytes) {
    const unsigned fraction_bits = fraction_bits_of(key.key_type);
    memset(bytes, random_below(state, 2) ? 0xff : 0, key.key_size);
    if (fraction_bits > 0 && random_below(state, 2)) {
        store_number(key, UINT64_MAX << fraction_bits, bytes); /* minus infinity */
    }
    bytes[place_of_byte(key, key.key_size - 1)] ^= random_below(state, 2) ? 0x80 : 0;
    bytes[place_of_byte(key, 0)] ^= random_below(state, 2) ? 1 : 0;
}

/* The bytes are random at first. */
static void store_key(const recipe *how, key_kind_of_trial kind, duosort_later_key key, size_t i,
                      uint64_t *state, unsigned char *bytes) {
    switch (kind) {
    case KEYS_EQUAL:
    case KEYS_FEW:
        fill_randomly(bytes, key.key_size,
                      how->seed + random_below(state, kind == KEYS_FEW ? 3 : 1));
        break;
    case KEYS_LOW_BYTE:
        fill_randomly(bytes, key.key_size, how->seed);
        bytes[place_of_byte(key, 0)] = (unsigned char)next_random(state);
        break;
    case KEYS_EXTREME:
        store_extreme(key, state, bytes);
        break;
    case KEYS_SKEWED:
        for (size_t byte = random_below(state, key.key_size + 1); byte < key.key_size; byte++) {
            bytes[place_of_byte(key, byte)] = 0;
        }
        break;
    case KEYS_TIME_STEP:
        store_number(key, i + random_below(state, 40), bytes);
        break;
    case KEYS_FALLING:
        store_number(key, how->total - i, bytes);
        break;
    default:
        break;
    }
}

static void store_keys(const recipe *how, const trial *made) {
    uint64_t state = how->seed;
    for (size_t number = 0; number <= how->desc.later_key_count; number++) {
        const duosort_later_key key = key_of(&how->desc, number);
        const trial_array *array = &made->data[how->desc.record_size ? 0 : number];
        EXPECT(array->whole);
        const key_kind_of_trial kind =
            number == 0 ? how->keys : (key_kind_of_trial)random_below(&state, KEY_KINDS);
        for (size_t i = 0; i < how->total; i++) {
            store_key(how, kind, key, i, &state, array->whole + i * array->size + key.key_offset);
        }
    }
}

/* How many of the elements lie on ranks below `rank`. */
static size_t count_below(const recipe *how, spread kind, uint64_t seed, size_t rank) {
    int size;
    MPI_Comm_size(how->comm, &size);
    const size_t ranks = (size_t)size;
    if (kind == SPREAD_EVEN) {
        return how->total / ranks * rank + (rank < how->total % ranks ? rank : how->total % ranks);
    }
    const size_t chosen = random_below(&seed, ranks);
    uint64_t below = 0;
    uint64_t sum = 0;
    for (size_t i = 0; i < ranks; i++) {
        const bool has_any = i == chosen || kind == SPREAD_RANDOM ||
                             (kind == SPREAD_ON_FEW && random_below(&seed, 4) == 0);
        sum += has_any ? 1 + random_below(&seed, 100) : 0;
        below = i < rank ? sum : below;
    }
    return sum > 0 ? (size_t)(how->total * below / sum) : 0;
}

static void place_rank(const recipe *how, size_t rank, trial *made) {
    made->first = count_below(how, how->input, how->seed, rank);
    made->count = count_below(how, how->input, how->seed, rank + 1) - made->first;
    const bool is_same = how->share == DUOSORT_MPI_SAME;
    const spread asked = how->share == DUOSORT_MPI_EVEN ? SPREAD_EVEN : how->output;
    const spread output = is_same ? how->input : asked;
    made->output_first = count_below(how, output, how->seed + !is_same, rank);
    made->output_count =
        count_below(how, output, how->seed + !is_same, rank + 1) - made->output_first;
    made->room = made->count > made->output_count ? made->count : made->output_count;
}

/* ---- Guarded arrays, which have only the alignment that their elements need ---- */

static size_t guard_before(size_t size) {
    const size_t alignment = size & (0 - size);
    return GUARD_SIZE + (alignment < 8 ? alignment : 8);
}

static unsigned char *make_guarded(size_t count, size_t size) {
    const size_t bytes = guard_before(size) + count * size + GUARD_SIZE;
    return (unsigned char *)memset(allocate(bytes, 1), GUARD_BYTE, bytes) + guard_before(size);
}

static void free_guarded(unsigned char *array, size_t size) {
    free(array ? array - guard_before(size) : NULL);
}

static void expect_guard(const unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        EXPECT(bytes[i] == GUARD_BYTE);
    }
}

static void expect_untouched_past(const unsigned char *array, size_t size, size_t used,
                                  size_t room) {
    expect_guard(array - GUARD_SIZE, GUARD_SIZE);
    expect_guard(array + used * size, (room - used) * size + GUARD_SIZE);
}

/* ---- Trials ---- */

static void add_array(const recipe *how, size_t size, bool is_key, trial *made) {
    trial_array *array = &made->data[made->array_count++];
    *array = (trial_array){size, allocate(how->total, size), make_guarded(made->room, size), NULL,
                           is_key && how->desc.flags & DUOSORT_KEEP_KEYS};
    fill_randomly(array->whole, how->total * size, ~how->seed << 8 | made->array_count);
}

/* In place is said in both ways, and arrays without elements are NULL on every other rank. */
static duosort_column offer_array(trial *made, size_t rank, bool in_place, trial_array *array) {
    memcpy(array->input, array->whole + made->first * array->size, made->count * array->size);
    if (!in_place && !array->is_kept) {
        array->output = make_guarded(made->room, array->size);
    }
    duosort_column offered = {array->input, array->output, array->size};
    if (in_place && !array->is_kept && rank % 3 == 1) {
        offered.output = array->input;
    }
    if (rank % 2 == 0 && (in_place ? made->room : made->count) == 0) {
        offered.input = NULL;
    }
    if (rank % 2 == 0 && made->output_count == 0) {
        offered.output = NULL;
    }
    return offered;
}

static void offer_arrays(const recipe *how, size_t key_arrays, trial *made) {
    const duosort_column *values = &made->columns[key_arrays];
    const bool has_values = how->desc.value_size > 0;
    const bool needs_room = how->share == DUOSORT_MPI_EVEN;
    made->arrays = (duosort_mpi_arrays){
        .struct_size = sizeof made->arrays,
        .count = made->count,
        .keys = made->columns[0].input,
        .keys_out = made->columns[0].output,
        .values = has_values ? values->input : NULL,
        .values_out = has_values ? values->output : NULL,
        .origins = how->has_origins && made->output_count > 0 ? made->origins : NULL,
        .share = how->share,
        .output_count = needs_room ? made->room : made->output_count,
        .sorted_count = &made->sorted_count,
        .later_keys = key_arrays > 1 ? &made->columns[1] : NULL,
        .more_value_count = how->more_value_count,
        .more_values = how->more_value_count > 0 ? values + has_values : NULL};
}

void start_trial(const recipe *how, trial *made) {
    const duosort_desc *desc = &how->desc;
    int rank;
    MPI_Comm_rank(how->comm, &rank);
    *made = (trial){.index_base = (desc->flags & DUOSORT_ONE_BASED) != 0, .sorted_count = SIZE_MAX};
    made->total = how->total;
    place_rank(how, (size_t)rank, made);

    const size_t key_arrays = desc->record_size ? 1 : 1 + desc->later_key_count;
    unsigned char *keys[MAX_ARRAYS];
    for (size_t i = 0; i < key_arrays; i++) {
        add_array(how, desc->record_size ? desc->record_size : key_of(desc, i).key_size, true,
                  made);
        keys[i] = made->data[i].whole;
    }
    if (desc->value_size > 0) {
        add_array(how, desc->value_size, false, made);
    }
    for (size_t i = 0; i < how->more_value_count; i++) {
        add_array(how, how->more_value_sizes[i], false, made);
    }
    store_keys(how, made);
    made->order = reference_order(desc, keys, how->total);
    made->origins = (uint64_t *)make_guarded(made->room, sizeof(uint64_t));
    for (size_t i = 0; i < made->array_count; i++) {
        const bool in_place = how->in_place >> (i + (size_t)rank) % 32 & 1;
        made->columns[i] = offer_array(made, (size_t)rank, in_place, &made->data[i]);
    }
    offer_arrays(how, key_arrays, made);
}

static void expect_input_intact(const trial *done, const trial_array *array) {
    EXPECT(
        !memcmp(array->input, array->whole + done->first * array->size, done->count * array->size));
    expect_untouched_past(array->input, array->size, done->count, done->room);
}

void expect_inputs_intact(const trial *failed) {
    for (size_t i = 0; i < failed->array_count; i++) {
        expect_input_intact(failed, &failed->data[i]);
    }
}

static void expect_in_order(const trial *done, const unsigned char *whole,
                            const unsigned char *output, size_t size) {
    for (size_t i = 0; i < done->output_count; i++) {
        EXPECT(
            !memcmp(output + i * size, whole + done->order[done->output_first + i] * size, size));
    }
}

void expect_sorted(const trial *done) {
    EXPECT(done->sorted_count == done->output_count);
    for (const trial_array *array = done->data; array < done->data + done->array_count; array++) {
        if (array->output || array->is_kept) {
            expect_input_intact(done, array);
        }
        if (!array->is_kept) {
            const unsigned char *output = array->output ? array->output : array->input;
            expect_in_order(done, array->whole, output, array->size);
            expect_untouched_past(output, array->size,
                                  array->output ? done->output_count : done->room, done->room);
        }
    }
    const size_t origin_count = done->arrays.origins ? done->output_count : 0;
    for (size_t i = 0; i < origin_count; i++) {
        EXPECT(done->origins[i] == done->order[done->output_first + i] + done->index_base);
    }
    expect_untouched_past((unsigned char *)done->origins, sizeof(uint64_t), origin_count,
                          done->room);
}

void end_trial(trial *done) {
    for (trial_array *array = done->data; array < done->data + done->array_count; array++) {
        free(array->whole);
        free_guarded(array->input, array->size);
        free_guarded(array->output, array->size);
    }
    free_guarded((unsigned char *)done->origins, sizeof(uint64_t));
    free(done->order);
}

void expect_route_works(const trial *done, duosort_mpi_route *route, size_t element_size) {
    unsigned char *whole = allocate(done->total, element_size);
    fill_randomly(whole, done->total * element_size, element_size);
    const unsigned char *own = whole + done->first * element_size;
    unsigned char *moved = make_guarded(done->room, element_size);

    EXPECT_OK(duosort_mpi_forward(route, element_size, done->count ? own : NULL, moved));
    expect_in_order(done, whole, moved, element_size);
    expect_untouched_past(moved, element_size, done->output_count, done->room);

    EXPECT_OK(duosort_mpi_backward(route, element_size, moved, moved));
    EXPECT(!memcmp(moved, own, done->count * element_size));
    expect_untouched_past(moved, element_size, done->room, done->room);
    free_guarded(moved, element_size);
    free(whole);
}

duosort_mpi_plan *plan_for(const recipe *how, duosort_context *context) {
    duosort_mpi_plan *plan;
    EXPECT_OK(duosort_mpi_plan_create(context, &how->desc, how->comm, &plan));
    return plan;
}

void run_trial(const recipe *how, duosort_mpi_plan *plan, bool with_route) {
    static const size_t element_sizes[] = {1, 2, 3, 4, 8, 12, 16, 40};
    trial run;
    start_trial(how, &run);
    duosort_mpi_route *route = NULL;
    EXPECT_OK(duosort_mpi_sort(plan, &run.arrays, with_route ? &route : NULL));
    expect_sorted(&run);
    for (size_t i = 0; with_route && i < 2; i++) {
        expect_route_works(&run, route, element_sizes[(how->seed + i) % LENGTH(element_sizes)]);
    }
    duosort_mpi_route_destroy(route);
    end_trial(&run);
}

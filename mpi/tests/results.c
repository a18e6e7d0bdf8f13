/* The same bytes as one stable sort. */
#include "mpi/bins.h"
#include "mpi/node.h"
#include "mpi/tests/reference.h"
#include "mpi/tests/trial.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static void run_once(const recipe *how, duosort_context *context, bool with_route) {
    duosort_mpi_plan *plan = plan_for(how, context);
    run_trial(how, plan, with_route);
    duosort_mpi_plan_destroy(plan);
}

/* Each of two ranks has a whole block of elements, and part of another. */
void test_key_types(void) {
    recipe how = plain_recipe();
    how.total = 2 * (size_t)BLOCK + 100;
    for (unsigned format = 0; format < 4 * DUOSORT_BYTES; format++) {
        how.desc.key_type = (duosort_key_type)(1 + format / 4);
        how.desc.key_size = how.desc.key_type == DUOSORT_BYTES ? 11 : 0;
        how.desc.order = (duosort_order)(format % 2);
        how.desc.float_order = (duosort_float_order)(format / 2 % 2);
        how.desc.value_size = format / 2 % 2 ? 0 : 4;
        duosort_mpi_plan *plan = plan_for(&how, cpu_context);
        for (how.keys = 0; how.keys < KEY_KINDS; how.keys++) {
            snprintf(circumstances, sizeof circumstances, "format %u, keys %d", format, how.keys);
            how.seed++;
            run_trial(&how, plan, false);
        }
        duosort_mpi_plan_destroy(plan);
    }
}

/* ---- Random descriptions, arrays and shares ---- */

static duosort_later_key random_key(uint64_t *state) {
    const duosort_key_type type = (duosort_key_type)(1 + random_below(state, DUOSORT_BYTES));
    const size_t size = type == DUOSORT_BYTES ? 1 + random_below(state, 30) : 0;
    return (duosort_later_key){type, (duosort_order)random_below(state, 2), size, 0};
}

static size_t random_size(uint64_t *state) {
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 24, 100};
    return sizes[random_below(state, LENGTH(sizes))];
}

static void pack_in_record(uint64_t *state, duosort_later_key *later_keys, duosort_desc *desc) {
    size_t end = 0;
    for (size_t i = desc->later_key_count; i-- > 0;) {
        later_keys[i].key_offset = end + random_below(state, 3);
        end = later_keys[i].key_offset + key_of(desc, 1 + i).key_size;
    }
    desc->key_offset = end + random_below(state, 3);
    desc->record_size = desc->key_offset + key_of(desc, 0).key_size + random_below(state, 9);
}

static duosort_desc random_desc(uint64_t *state, duosort_later_key later_keys[3]) {
    const duosort_later_key first = random_key(state);
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = first.key_type;
    desc.order = first.order;
    desc.key_size = first.key_size;
    desc.float_order = (duosort_float_order)random_below(state, 2);
    desc.value_size = random_below(state, 2) ? random_size(state) : 0;
    desc.flags = random_below(state, 4) == 0 ? DUOSORT_KEEP_KEYS : 0;
    desc.flags |= random_below(state, 4) == 0 ? DUOSORT_ONE_BASED : 0;
    desc.later_key_count = random_below(state, 2) ? 1 + random_below(state, 3) : 0;
    desc.later_keys = desc.later_key_count > 0 ? later_keys : NULL;
    for (size_t i = 0; i < desc.later_key_count; i++) {
        later_keys[i] = random_key(state);
    }
    if (random_below(state, 3) == 0) {
        pack_in_record(state, later_keys, &desc);
    }
    if (!fraction_bits_of(first.key_type) && first.key_size == 0 && random_below(state, 3) == 0) {
        desc.end_bit = 1 + (unsigned)random_below(state, 8 * key_of(&desc, 0).key_size);
        desc.begin_bit = random_below(state, 8) == 0 ? desc.end_bit
                                                     : (unsigned)random_below(state, desc.end_bit);
    }
    return desc;
}

static void vary_arrays(uint64_t *state, recipe *how) {
    static const size_t most[] = {1, 4, 40, 600, 600, 3000};
    how->seed = next_random(state);
    how->total = random_below(state, most[random_below(state, LENGTH(most))]);
    how->keys = (key_kind_of_trial)random_below(state, KEY_KINDS);
    how->input = (spread)random_below(state, SPREADS);
    how->output = (spread)random_below(state, SPREADS);
    how->share = (duosort_mpi_share)random_below(state, 3);
    how->more_value_count = random_below(state, 2) ? random_below(state, MAX_MORE_VALUES + 1) : 0;
    for (size_t i = 0; i < how->more_value_count; i++) {
        how->more_value_sizes[i] = random_size(state);
    }
    how->in_place = (unsigned)next_random(state);
    how->has_origins = random_below(state, 3) == 0 ||
                       (how->desc.flags & DUOSORT_KEEP_KEYS && how->desc.value_size == 0);
}

/* A quarter of them have a lowered limit on the length of a message. */
void test_random_sorts(void) {
    const uint64_t seeds = getenv("DUOSORT_TEST_FULL") ? 3000 : 150;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        uint64_t state = seed << 32 | rank_count;
        duosort_later_key later_keys[3];
        recipe how = plain_recipe();
        how.desc = random_desc(&state, later_keys);
        duosort_mpi_plan *plan = plan_for(&how, cpu_context);
        if (seed % 4 == 0) {
            plan->exchange.max_block = 1 + random_below(&state, 300);
        }
        for (int sort = 0; sort < 4; sort++) {
            snprintf(circumstances, sizeof circumstances, "seed %" PRIu64 ", sort %d", seed, sort);
            vary_arrays(&state, &how);
            run_trial(&how, plan, random_below(&state, 3) == 0);
        }
        duosort_mpi_plan_destroy(plan);
    }
}

void test_longest_keys(void) {
    recipe how = plain_recipe();
    how.total = 50;
    how.keys = KEYS_LOW_BYTE;
    how.desc.key_type = DUOSORT_BYTES;
    how.desc.key_size = DUOSORT_MAX_KEY_SIZE;
    run_once(&how, cpu_context, false);

    duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS];
    for (size_t i = 0; i < LENGTH(later_keys); i++) {
        later_keys[i] = (duosort_later_key){(duosort_key_type)(1 + i), (duosort_order)(i % 2),
                                            1 + i == DUOSORT_BYTES ? 3 : 0, 0};
    }
    how = plain_recipe();
    how.keys = KEYS_FEW;
    how.desc.later_key_count = LENGTH(later_keys);
    how.desc.later_keys = later_keys;
    run_once(&how, cpu_context, true);
}

/* ---- Contexts and communicators ---- */

/* One rank holds enough for three threads. */
void test_threads(void) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    config.threads = 3;
    duosort_context *context;
    EXPECT_OK(duosort_context_create(&config, &context));
    recipe how = plain_recipe();
    how.desc.key_type = DUOSORT_I8;
    how.total = 200003;
    how.input = SPREAD_ON_ONE;
    how.share = DUOSORT_MPI_EVEN;
    how.has_origins = true;
    run_once(&how, context, true);
    how.desc.key_type = DUOSORT_F32;
    run_once(&how, context, true);
    duosort_context_destroy(context);
}

/* The last rank sorts on an OpenCL device, and the others on the CPU. */
void test_backends(void) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = own_rank + 1 == rank_count ? DUOSORT_BACKEND_OPENCL : DUOSORT_BACKEND_CPU;
    duosort_context *context;
    EXPECT_OK(duosort_context_create(&config, &context));
    recipe how = plain_recipe();
    how.desc.key_type = DUOSORT_F32;
    how.total = 3000;
    duosort_mpi_plan *plan = plan_for(&how, context);
    for (how.keys = 0; how.keys < KEY_KINDS; how.keys++) {
        run_trial(&how, plan, true);
        duosort_run run = DUOSORT_RUN_INIT;
        EXPECT_OK(duosort_last_run(&run));
        EXPECT(run.backend == config.backend);
    }
    duosort_mpi_plan_destroy(plan);
    duosort_context_destroy(context);
}

/* Two halves in reverse order, with a receive of the caller's pending. The route outlives its plan,
 * the plan its communicator, and another sort comes between. */
void test_communicators(void) {
    recipe how = plain_recipe();
    MPI_Comm_split(MPI_COMM_WORLD, (int)own_rank % 2, -(int)own_rank, &how.comm);
    how.keys = KEYS_TIME_STEP;
    trial first;
    trial second;
    start_trial(&how, &first);
    how.keys = KEYS_RANDOM;
    start_trial(&how, &second);

    int received = 0;
    int rank;
    MPI_Request request;
    MPI_Comm_rank(how.comm, &rank);
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, how.comm, &request);
    duosort_mpi_plan *plan;
    duosort_mpi_route *route;
    const duosort_status created =
        duosort_mpi_plan_create_f(cpu_context, &how.desc, MPI_Comm_c2f(how.comm), &plan);
    const duosort_status sorted = duosort_mpi_sort(plan, &first.arrays, &route);
    MPI_Send(&(int){7}, 1, MPI_INT, rank, 0, how.comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(created == DUOSORT_OK && sorted == DUOSORT_OK && received == 7);
    MPI_Comm_free(&how.comm);

    EXPECT_OK(duosort_mpi_sort(plan, &second.arrays, NULL));
    duosort_mpi_plan_destroy(plan);
    expect_sorted(&first);
    expect_sorted(&second);
    expect_route_works(&first, route, 24);
    duosort_mpi_route_destroy(route);
    end_trial(&first);
    end_trial(&second);
}

static void expect_gpus(size_t rank, size_t ranks, size_t gpu_count, const char *expected) {
    static const size_t gpus[] = {1, 2, 4, 15};
    char list[32];
    duo_mpi_list_gpus((node_share){rank, ranks, 1}, gpus, gpu_count, list, sizeof list);
    EXPECT(strcmp(list, expected) == 0);
}

static unsigned threads_for(double fraction) {
    duosort_context *context;
    EXPECT_OK(duo_mpi_make_context((node_share){0, 1, fraction}, &context));
    const unsigned threads = duosort_context_threads(context);
    duosort_context_destroy(context);
    return threads;
}

/* The shares of a node's ranks add up to the CPUs that any of them may use. */
static void expect_cpus_shared_out(void) {
    cpu_set_t allowed;
    EXPECT(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    double cpus = duo_mpi_share_node(MPI_COMM_WORLD).fraction * CPU_COUNT(&allowed);
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(MPI_IN_PLACE, &cpus, 1, MPI_DOUBLE, MPI_SUM, node);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, node);
    MPI_Comm_free(&node);
    EXPECT(cpus > CPU_COUNT(&allowed) - 0.01 && cpus < CPU_COUNT(&allowed) + 0.01);
}

void test_node_shares(void) {
    expect_gpus(0, 1, 0, "");
    expect_gpus(0, 1, 4, "1,2,4,15");
    expect_gpus(1, 2, 4, "2,15");
    expect_gpus(2, 3, 4, "4");
    expect_gpus(5, 8, 4, "2");
    expect_gpus(5, 8, 1, "1");
    expect_cpus_shared_out();

    /* Only rank 0 has no context, and it looks for GPUs. */
    const recipe how = plain_recipe();
    run_once(&how, own_rank == 0 ? NULL : cpu_context, false);

    setenv("DUOSORT_BACKEND", "cpu", 1);
    if (!getenv("OMP_NUM_THREADS")) {
        const unsigned all = threads_for(1);
        EXPECT(threads_for(0.5) == (all > 1 ? all / 2 : 1) && threads_for(1e-4) == 1);
    }
    setenv("DUOSORT_THREADS", "5", 1);
    duosort_context *unshared;
    EXPECT_OK(duosort_context_create(NULL, &unshared));
    EXPECT(threads_for(1e-4) == duosort_context_threads(unshared));
    duosort_context_destroy(unshared);
    unsetenv("DUOSORT_THREADS");
    unsetenv("DUOSORT_BACKEND");
}

/* ---- Messages past 2^31 bytes, for real ---- */

/* Rank 0 sends more than 2^31 keys of one byte to rank 1, and then a route takes as many bytes in
 * long elements there and back. */
void test_long_messages(void) {
    EXPECT(rank_count == 2);
    const size_t total = ((size_t)1 << 31) + (1 << 20);
    const size_t element_size = 1024;
    unsigned char *bytes = allocate(total, 1);
    for (size_t i = 0; own_rank == 0 && i < total; i++) {
        bytes[i] = (unsigned char)(i * 77);
    }
    recipe how = plain_recipe();
    how.desc.key_type = DUOSORT_U8;
    how.desc.value_size = 0;
    duosort_mpi_plan *plan = plan_for(&how, cpu_context);
    duosort_mpi_arrays arrays = DUOSORT_MPI_ARRAYS_INIT;
    arrays.count = own_rank == 0 ? total : 0;
    arrays.keys = bytes;
    arrays.share = DUOSORT_MPI_GIVEN;
    arrays.output_count = total - arrays.count;
    EXPECT_OK(duosort_mpi_sort(plan, &arrays, NULL));
    for (size_t i = 0; i < arrays.output_count; i++) {
        EXPECT(bytes[i] == i / (total / 256));
    }

    /* Both ranks send, which makes the exchange dense: all but one element go to rank 1. */
    const size_t count = own_rank == 0 ? total / element_size : 1;
    unsigned char *keys = allocate(total / element_size, 1);
    memset(keys, own_rank == 0, count);
    arrays.count = count;
    arrays.keys = keys;
    arrays.output_count = total / element_size + 1 - count;
    duosort_mpi_route *route;
    EXPECT_OK(duosort_mpi_sort(plan, &arrays, &route));
    uint64_t *words = (uint64_t *)bytes;
    const size_t element_words = element_size / sizeof *words;
    for (size_t i = 0; i < count * element_words; i++) {
        words[i] = 2 * i + own_rank;
    }
    EXPECT_OK(duosort_mpi_forward(route, element_size, words, words));
    for (size_t i = 0; i < arrays.output_count * element_words; i++) {
        EXPECT(words[i] == 2 * i + 1 - own_rank);
    }
    EXPECT_OK(duosort_mpi_backward(route, element_size, words, words));
    for (size_t i = 0; i < count * element_words; i++) {
        EXPECT(words[i] == 2 * i + own_rank);
    }
    duosort_mpi_route_destroy(route);
    duosort_mpi_plan_destroy(plan);
    free(keys);
    free(bytes);
}

/* A wrong bin need not spoil a sort, and most searches are for more ranks than the suite has. */
void test_bins(void) {
    enum { MOST_THRESHOLDS = 70, COUNT = BLOCK - 3 };
    const duosort_desc desc = {.key_type = DUOSORT_U64};
    uint64_t state = own_rank;
    uint64_t keys[COUNT];
    uint64_t thresholds[4 * MOST_THRESHOLDS];
    key_words words;
    arena memory = {0};
    duo_mpi_lay_out_words(&desc, &memory, &words);
    memory = (arena){allocate(memory.used, 1), 0};
    duo_mpi_lay_out_words(&desc, &memory, &words);
    for (size_t count = 1; count <= MOST_THRESHOLDS; count++) {
        memset(thresholds, 0xff, sizeof thresholds);
        for (size_t i = 0; i < count; i++) {
            const uint64_t gap = next_random(&state) >> (6 + random_below(&state, 58));
            thresholds[i] = (i > 0 ? thresholds[i - 1] : count % 2 << 63) + 1 + gap / 4;
        }
        for (size_t i = 0; i < COUNT; i++) {
            keys[i] = i % 4 == 3 ? next_random(&state) : thresholds[i / 4 % count] + i % 4 - 1;
        }
        bin_map map = {&words, {(const char *)keys}, thresholds, .threshold_count = count};
        uint16_t bins[COUNT];
        uint64_t histogram[2 * MOST_THRESHOLDS] = {0};
        duo_mpi_prepare_search(&map);
        duo_mpi_find_bins(&map, 0, COUNT, bins, histogram);
        for (size_t i = 0; i < COUNT; i++) {
            size_t passed = 0;
            while (keys[i] > thresholds[passed]) {
                passed++;
            }
            EXPECT(bins[i] == passed);
            histogram[passed]--;
        }
        for (size_t bin = 0; bin < LENGTH(histogram); bin++) {
            EXPECT(histogram[bin] == 0);
        }
    }
    free(memory.memory);
}

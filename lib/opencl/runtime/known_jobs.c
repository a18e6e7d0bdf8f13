/* Small jobs whose results are known, by which the self-check tries the generic programs. */
#include "lib/opencl/runtime/known_jobs.h"

#include <string.h>

enum {
    SHUFFLE = 65537, /* a prime, and more than there are keys */
    FEW = 600        /* more than two blocks of a reduction */
};

static duo_job *add_job(duo_known_jobs *known, duo_operation operation, size_t count) {
    duo_job *job = &known->jobs[known->job_count++];
    duo_start_job(job, operation, &known->format, count);
    return job;
}

/* `offsets` has each array's place in the image plus one, or 0 if the array is absent. */
static void place_arrays(duo_job *job, void *buffer, const size_t offsets[DUO_ROLES]) {
    const void *memory[DUO_ROLES];
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        memory[role] = offsets[role] > 0 ? buffer : NULL;
    }
    duo_add_table_arrays(job, memory);
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        job->arrays[role].offset = offsets[role] > 0 ? offsets[role] - 1 : 0;
    }
}

#define PLACE(field) (offsetof(duo_known_image, field) + 1)

/* The first `kept` of some shuffled keys. Those of 128 bits tie in their high halves. */
static void order_keys(duo_known_jobs *known, duosort_key_type type, size_t count, size_t kept,
                       void *buffer) {
    enum { TIE_LENGTH = 20, GAP = 500009 };
    duo_make_format(&(duosort_desc){.key_type = type, .flags = DUOSORT_KEEP_KEYS}, &known->format);
    duo_job *job = add_job(known, kept < count ? DUO_OP_TOP : DUO_OP_SORT, count);
    job->kept = job->output_count = kept;
    place_arrays(job, buffer, (size_t[DUO_ROLES]){PLACE(input), [DUO_PERMUTATION] = PLACE(output)});
    const size_t words = known->format.key_size / sizeof(uint32_t);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t rank = (uint32_t)((uint64_t)i * SHUFFLE % count);
        known->given.input[i * words + words - 1] = rank / TIE_LENGTH;
        known->given.input[i * words] = rank * GAP;
        if (rank < kept) {
            known->expected.output[rank] = i;
        }
    }
}

static void group_keys(duo_known_jobs *known, void *buffer) {
    enum { GROUP_SIZE = 3 };
    duo_make_format(&(duosort_desc){0}, &known->format);
    duo_job *job = add_job(known, DUO_OP_UNIQUE, FEW);
    job->entries = FEW;
    place_arrays(job, buffer,
                 (size_t[DUO_ROLES]){PLACE(input), [DUO_OFFSETS] = PLACE(output), PLACE(total)});
    for (uint32_t i = 0; i <= FEW; i++) {
        known->given.input[i] = i / GROUP_SIZE;
        known->expected.output[i / GROUP_SIZE] = i - i % GROUP_SIZE;
    }
    known->expected.total[0] = FEW / GROUP_SIZE;
}

/* Small integers have the same sums if they are read as floats, unless denormals are flushed. */
static void add_numbers(duo_known_jobs *known, duo_numbers numbers, void *buffer) {
    const size_t words = numbers.size / sizeof(uint32_t);
    duo_make_format(&(duosort_desc){0}, &known->format);
    duo_job *scan = add_job(known, DUO_OP_SCAN, FEW);
    duo_job *reduction = add_job(known, DUO_OP_REDUCE, FEW);
    scan->numbers = reduction->numbers = numbers;
    scan->element_size = reduction->element_size = (size_t)numbers.size * numbers.components;
    reduction->entries = 1;
    place_arrays(scan, buffer, (size_t[DUO_ROLES]){PLACE(input), PLACE(output)});
    place_arrays(reduction, buffer, (size_t[DUO_ROLES]){[DUO_VALUES] = PLACE(input), PLACE(total)});
    for (uint32_t i = 0; i < FEW * numbers.components; i++) {
        uint32_t *sum = &known->expected.total[i % numbers.components * words];
        known->expected.output[i * words] = *sum;
        *sum += known->given.input[i * words] = i;
    }
}

void duo_make_known_jobs(const duo_device_facts *facts, const duo_variant *variant, void *buffer,
                         duo_known_jobs *known) {
    const unsigned size = variant->key.size;
    switch (variant->kind) {
    case DUO_PROGRAM_KEYS:
        order_keys(known, DUOSORT_U128, FEW, FEW, buffer);
        break;
    case DUO_PROGRAM_SELECT:
        order_keys(known, DUOSORT_U32, DUO_MIN_SELECTED_COUNT, FEW, buffer);
        break;
    case DUO_PROGRAM_UNIQUE:
        group_keys(known, buffer);
        break;
    default:
        add_numbers(
            known,
            (duo_numbers){duo_lack_for_sums(facts, size) ? KEY_UNSIGNED : KEY_FLOAT, size, 2},
            buffer);
    }
    memcpy(known->expected.input, known->given.input, sizeof known->given.input);
}

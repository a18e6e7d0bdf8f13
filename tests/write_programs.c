/* write_programs DEVICE FOLDER [TARGET]: writes the programs that the library would build for a
 * model device, as NAME.cl and NAME.options, for scripts/check-kernels to give to its compiler. */
#include "lib/opencl/planner/source.h"
#include "tests/support/devices.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const kind_names[DUO_PROGRAM_KINDS] = {
    "merge",      "radix", "local_sort", "presorted", "segments", "short_segments",
    "merge_path", "ops",   "keys",       "unique",    "select",   "numbers"};

enum {
    SORTS = (1 << DUO_PROGRAM_MERGE_PATH) - 1,
    MERGE_PATH = 1 << DUO_PROGRAM_MERGE_PATH,
    PASSES = 1 << DUO_PROGRAM_RADIX
};

static const struct {
    const char *name;
    unsigned kinds; /* a bit for each that is written for it */
    duo_variant variant;
} elements[] = {
    {"u64", SORTS, {.key = {8, 8, 0, false}, .word_size = 1}},
    {"bare-u32",
     PASSES | 1 << DUO_PROGRAM_LOCAL_SORT,
     {.key = {4, 4, 0, false}, .word_size = 1, .always_bare = true}},
    {"f32", SORTS, {.key = {4, 4, 0, true}, .word_size = 1}},
    {"f16", PASSES, {.key = {2, 2, 0, true}, .word_size = 1}},
    {"u32+u32", SORTS, {.key = {4, 4, 0, false}, .word_size = 4, .words = 1}},
    {"few-f32+u64",
     PASSES,
     {.key = {4, 4, 0, true}, .word_size = 8, .words = 1, .short_tiles = true}},
    {"f32+u64",
     PASSES | 1 << DUO_PROGRAM_LOCAL_SORT,
     {.key = {4, 4, 0, true}, .word_size = 8, .words = 1}},
    {"f64+u64", SORTS | MERGE_PATH, {.key = {8, 8, 0, true}, .word_size = 8, .words = 1}},
    {"u16+6", SORTS, {.wide = true, .key = {2, 2, 0, false}, .word_size = 2, .words = 3}},
};

static void require(bool holds, const char *cause) {
    if (!holds) {
        fprintf(stderr, "write_programs: %s\n", cause);
        exit(EXIT_FAILURE);
    }
}

static void write_texts(const char *stem, const char *suffix, const char *const *texts,
                        size_t count) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s.%s", stem, suffix);
    FILE *file = fopen(path, "w");
    require(file, path);
    for (size_t i = 0; i < count; i++) {
        fputs(texts[i], file);
    }
    require(fclose(file) == 0, path);
}

static void write_program(const duo_device_facts *facts, const duo_target *target,
                          duo_variant variant, const char *folder, const char *name) {
    char stem[PATH_MAX];
    snprintf(stem, sizeof stem, "%s/%s-%s", folder, kind_names[variant.kind], name);
    duo_program program = {.variant = variant};
    const duo_limits limits = duo_initial_limits(facts, target);
    duo_source source;
    require(duo_fit_shape(target, &limits, &program) == DUOSORT_OK, duosort_last_error());
    duo_compose_source(facts, target, &program, &source);
    write_texts(stem, "cl", source.files, source.file_count);
    write_texts(stem, "options", (const char *[]){source.options, "\n"}, 2);
}

int main(int argc, char **argv) {
    require(argc >= 3, "it takes DEVICE FOLDER [TARGET]");
    const duo_device_facts *facts = model_devices;
    while (strcmp(facts->name, argv[1]) != 0) {
        require(++facts < model_devices + DUO_LENGTH(model_devices), "no such model device");
    }
    duo_target target;
    require(duo_resolve_target(facts, argv[3], &target) == DUOSORT_OK, duosort_last_error());
    for (duo_program_kind kind = 0; kind < DUO_PROGRAM_OPS; kind++) {
        for (size_t i = 0; i < DUO_LENGTH(elements); i++) {
            duo_variant variant = elements[i].variant;
            variant.kind = kind;
            if (elements[i].kinds >> kind & 1) {
                write_program(facts, &target, variant, argv[2], elements[i].name);
            }
        }
    }
    for (duo_program_kind kind = DUO_PROGRAM_OPS; kind < DUO_PROGRAM_KINDS; kind++) {
        write_program(facts, &target, duo_generic_variant(kind, 8), argv[2], "u64");
    }
    write_program(facts, &target, duo_generic_variant(DUO_PROGRAM_NUMBERS, 4), argv[2], "u32");
    return EXIT_SUCCESS;
}

#include "tools/sort/endpoints.h"

#include "tools/files/descriptors.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sort_endpoints locate_endpoints(const sort_options *chosen, const endpoint *errors) {
    sort_endpoints ends = {.input = locate_input(chosen->input)};
    /* Even a refusal would be written into the keys. */
    if (changes_input(errors, &ends.input)) {
        disable_descriptor(STDERR_FILENO);
    }
    ends.outputs[ends.output_count++] = locate_output(chosen->output, &ends.input);
    if (chosen->permutation) {
        ends.outputs[ends.output_count++] = locate_output(chosen->permutation, &ends.input);
    }
    return ends;
}

static void check_permutation(const sort_endpoints *ends) {
    const endpoint *keys = &ends->outputs[0];
    const endpoint *positions = &ends->outputs[1];
    const bool same_descriptor = keys->kind == ENDPOINT_DESCRIPTOR &&
                                 positions->kind == ENDPOINT_DESCRIPTOR &&
                                 keys->descriptor == positions->descriptor;
    if (same_descriptor || outputs_collide(positions, keys)) {
        fail_usage("--permutation and OUT are both %s", keys->name);
    }
    if (changes_input(positions, &ends->input)) {
        fail_usage("--permutation would overwrite IN, %s", ends->input.name);
    }
}

static bool logs(const sort_options *chosen) {
    const char *level = getenv("DUOSORT_VERBOSE");
    return chosen->verbose || (level && *level && strcmp(level, "0") != 0);
}

static void check_log(const sort_endpoints *ends, const endpoint *errors) {
    for (size_t i = 0; i < ends->output_count; i++) {
        if (outputs_collide(&ends->outputs[i], errors)) {
            fail_usage("the log on standard error would be written into %s", ends->outputs[i].name);
        }
    }
    if (changes_input(errors, &ends->input)) {
        exit(EXIT_USAGE); /* standard error is disabled */
    }
}

sort_endpoints checked_endpoints(const sort_options *chosen) {
    const endpoint errors = locate_standard_error();
    const sort_endpoints ends = locate_endpoints(chosen, &errors);
    /* An input has no end while the command itself holds it open for writing. */
    if (S_ISFIFO(ends.input.facts.st_mode) && changes_input(&ends.outputs[0], &ends.input)) {
        fail_usage("IN and OUT are the same FIFO, %s", ends.input.name);
    }
    if (chosen->permutation) {
        check_permutation(&ends);
    }
    if (logs(chosen)) {
        check_log(&ends, &errors);
    }
    return ends;
}

void warn_if_named_npy(const sort_endpoints *ends, size_t which, const char *advice) {
    const char *suffix = strrchr(ends->outputs[which].name, '.');
    const endpoint errors = locate_standard_error();
    bool warns = suffix && strcmp(suffix, ".npy") == 0;
    for (size_t i = 0; i < ends->output_count; i++) {
        warns &= !outputs_collide(&ends->outputs[i], &errors);
    }
    if (warns) {
        fprintf(stderr, "duosort: %s will be raw, despite its name; %s\n",
                ends->outputs[which].name, advice);
    }
}

const char *choose_temp_folder(const sort_options *chosen, const sort_endpoints *ends,
                               char room[PATH_MAX]) {
    if (chosen->temp_folder) {
        spill_check(chosen->temp_folder);
        return chosen->temp_folder;
    }
    for (size_t i = 0; i < ends->output_count; i++) {
        if (find_folder(&ends->outputs[i], room)) {
            return room;
        }
    }
    return ".";
}

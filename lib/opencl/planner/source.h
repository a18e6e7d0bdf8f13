/* The text and the build options of a program. */
#ifndef DUOSORT_SOURCE_H
#define DUOSORT_SOURCE_H

#include "lib/opencl/planner/shape.h"

enum { DUO_MAX_SOURCES = 40, DUO_OPTIONS_SIZE = 1024 };

typedef struct {
    const char *files[DUO_MAX_SOURCES];
    unsigned file_count;
    char options[DUO_OPTIONS_SIZE];
} duo_source;

void duo_compose_source(const duo_device_facts *facts, const duo_target *target,
                        const duo_program *program, duo_source *source);

#endif

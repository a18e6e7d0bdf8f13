/* Sorts particles by cell, once a time step, with one plan. */
#include <duosort.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 6 };

typedef struct {
    float x, y, z;
} particle;

static void require(duosort_status status) {
    if (status != DUOSORT_OK) {
        fprintf(stderr, "%s: %s\n", duosort_strerror(status), duosort_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    uint32_t cells[COUNT] = {7, 2, 7, 0, 2, 5};
    particle particles[COUNT] = {{0, 0, 0}, {1, 0, 0}, {2, 0, 0}, {3, 0, 0}, {4, 0, 0}, {5, 0, 0}};
    uint32_t came_from[COUNT];

    duosort_context *context;
    require(duosort_context_create(NULL, &context));

    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = DUOSORT_U32;
    desc.max_count = COUNT;
    desc.value_size = sizeof(particle);
    duosort_plan *plan;
    require(duosort_plan_create(context, &desc, &plan));

    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = COUNT;
    arrays.keys = cells;
    arrays.values = particles;
    arrays.permutation = came_from;
    require(duosort_sort(plan, &arrays));

    duosort_plan_destroy(plan);
    duosort_context_destroy(context);

    /* Particles of one cell keep their order. */
    static const uint32_t expected[COUNT] = {3, 1, 4, 5, 0, 2};
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        printf("cell %u: particle %u\n", cells[i], came_from[i]);
        wrong |= came_from[i] != expected[i] || (uint32_t)particles[i].x != expected[i];
    }
    return wrong;
}

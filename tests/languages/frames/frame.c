/* The variables that the manual's C statements may use without declaring them. */
#include <duosort.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 6 };

typedef struct {
    float x, y, z;
} particle;

size_t count = COUNT;
float keys[COUNT] = {2.5F, -1, 0.25F, 2.5F, 9, -7};
float depths[COUNT] = {0.5F, 9, 0.25F, 4, 9, 1};
uint32_t cells[COUNT] = {7, 2, 7, 0, 2, 5};
double masses[COUNT] = {1, 2, 3, 4, 5, 6};
float positions[COUNT][3];
particle particles[COUNT];
size_t order[COUNT];

int main(void) {
    /* The page's statements go here. */
    fputs(duosort_last_error(), stderr);
    return *duosort_last_error() != '\0';
}

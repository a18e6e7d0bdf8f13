/* Targets: the rows of constants that describe a kind of device. docs/targets.md explains each. */
#ifndef DUOSORT_TARGET_H
#define DUOSORT_TARGET_H

#include "lib/core/backend.h"

enum { DUO_LAYER_LOCAL, DUO_LAYER_SUBGROUP, DUO_LAYER_PTX };
enum { DUO_RANK_MATCH, DUO_RANK_ATOMIC };

typedef enum { DUO_ROW_PORTABLE, DUO_ROW_NVIDIA, DUO_ROW_AMD, DUO_ROW_INTEL, DUO_ROWS } duo_row;

typedef struct {
    duo_row row; /* the one that the constants started from */
    unsigned layer;
    unsigned lanes;
    unsigned group;
    unsigned keys;
    unsigned finish;
    unsigned rank;
    unsigned lookback;
    unsigned resident;
    unsigned heavy_resident;
    unsigned single;
    unsigned small;
    unsigned wide;
    unsigned stress;
} duo_target;

/* Reads "[ROW][,NAME=VALUE]..." or NULL. Without a ROW it starts from `usual`. */
duosort_status duo_target_parse(const char *text, duo_row usual, duo_target *target);

void duo_target_print(const duo_target *target, char text[DUO_TARGET_TEXT_SIZE]);

#endif

#include "lib/opencl/planner/facts.h"

#include "kernels/common/sort_args.h"
#include "lib/core/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { K = 1024, G = K * K * K };

static const char *const row_names[] = {"portable", "nvidia", "amd", "intel", NULL};

/* The NVIDIA row is tuned on an H200. The AMD and Intel rows are untested on hardware, and come
 * from the reports of scripts/check-kernels. AMD's tiles and batches are small enough for three
 * work-groups to share a compute unit. Intel's has 8 lanes, which leaves each twice the registers
 * of 16: with 16, the local sort and segments spill on Arc even with 5 keys for each work-item. */
/* clang-format off */
static const duo_target rows[DUO_ROWS] = {
    /*                 layer               lanes group keys finish rank          lookback resident single small    wide */
    {DUO_ROW_PORTABLE, DUO_LAYER_LOCAL,    32,   256,  16,  15,    DUO_RANK_MATCH,  0,    3, 3,    1024,  16 * K,  G, 0},
    {DUO_ROW_NVIDIA,   DUO_LAYER_PTX,      32,   256,  36,  23,    DUO_RANK_ATOMIC, 4,    3, 2,    4096,  64 * K,  G, 0},
    {DUO_ROW_AMD,      DUO_LAYER_SUBGROUP, 64,   256,  8,   9,     DUO_RANK_MATCH,  0,    3, 3,    2048,  32 * K,  G, 0},
    {DUO_ROW_INTEL,    DUO_LAYER_SUBGROUP, 8,    128,  16,  7,     DUO_RANK_MATCH,  0,    1, 1,    1024,  16 * K,  G, 0},
};
/* clang-format on */

static const char *const layer_names[] = {"local", "subgroup", "ptx", NULL};
static const char *const rank_names[] = {"match", "atomic", NULL};

typedef struct {
    const char *name;
    size_t offset;
    unsigned least;
    unsigned most;
    bool power_of_two;
    const char *const *words; /* for a constant that is named rather than counted */
} constant;

#define NAMED(member) #member, offsetof(duo_target, member)

static const constant constants[] = {
    {NAMED(layer), 0, 0, false, layer_names},    {NAMED(lanes), 1, 64, true, NULL},
    {NAMED(group), 1, RADIX, true, NULL},        {NAMED(keys), 1, 64, false, NULL},
    {NAMED(finish), 0, 32, false, NULL},         {NAMED(rank), 0, 0, false, rank_names},
    {NAMED(lookback), 0, 16, false, NULL},       {NAMED(resident), 1, 32, false, NULL},
    {NAMED(heavy_resident), 1, 32, false, NULL}, {NAMED(single), 32, 8192, true, NULL},
    {NAMED(small), 0, 4 * K *K, false, NULL},    {NAMED(wide), 1, G, false, NULL},
    {NAMED(stress), 0, 1, false, NULL},
};

static bool is_word(const char *text, size_t length, const char *word) {
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static duosort_status parse_word(const char *text, size_t length, const char *const *words,
                                 unsigned *index) {
    char choices[64] = "";
    for (*index = 0; words[*index]; ++*index) {
        if (is_word(text, length, words[*index])) {
            return DUOSORT_OK;
        }
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, " %s", words[*index]);
    }
    return DUO_FAIL(DUOSORT_ERROR_INVALID, "the target names \"%.*s\", which is not one of:%s",
                    (int)length, text, choices);
}

static duosort_status parse_value(const constant *which, const char *text, size_t length,
                                  unsigned *value) {
    if (which->words) {
        return parse_word(text, length, which->words, value);
    }
    char *end;
    const long number = strtol(text, &end, 10);
    if (length == 0 || end != text + length || number < which->least || number > which->most ||
        (which->power_of_two && (number & (number - 1)) != 0)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "the target's %s is \"%.*s\", not a %s from %u to %u", which->name,
                        (int)length, text, which->power_of_two ? "power of two" : "number",
                        which->least, which->most);
    }
    *value = (unsigned)number;
    return DUOSORT_OK;
}

static duosort_status parse_setting(const char *text, size_t length, duo_target *target) {
    const size_t name_length = strcspn(text, "=,");
    for (size_t i = 0; i < DUO_LENGTH(constants) && name_length < length; i++) {
        if (is_word(text, name_length, constants[i].name)) {
            return parse_value(&constants[i], text + name_length + 1, length - name_length - 1,
                               (void *)((char *)target + constants[i].offset));
        }
    }
    return DUO_FAIL(DUOSORT_ERROR_INVALID,
                    "the target has \"%.*s\", which is not NAME=VALUE for a known constant",
                    (int)length, text);
}

duosort_status duo_target_parse(const char *text, duo_row usual, duo_target *target) {
    *target = rows[usual];
    for (const char *part = text; part && *part;) {
        const size_t length = strcspn(part, ",");
        if (part == text && !memchr(part, '=', length)) {
            unsigned row;
            DUO_TRY(parse_word(part, length, row_names, &row));
            *target = rows[row];
        } else {
            DUO_TRY(parse_setting(part, length, target));
        }
        part += length + (part[length] == ',');
    }
    return DUOSORT_OK;
}

/* A row keeps its algorithms on a device without its lane layer: the lanes are emulated. */
duosort_status duo_resolve_target(const duo_device_facts *facts, const char *text,
                                  duo_target *target) {
    DUO_TRY(duo_target_parse(text, facts->row, target));
    const bool has_widths = (facts->has_subgroups || facts->has_amdgcn) && facts->lane_widths != 0;
    if (target->layer == DUO_LAYER_SUBGROUP && has_widths) {
        /* The widest that is no wider than the row's, or else the narrowest. */
        const uint32_t narrower = facts->lane_widths & (2 * target->lanes - 1);
        target->lanes = narrower ? 1U << (duo_bit_width(narrower) - 1)
                                 : facts->lane_widths & (0 - facts->lane_widths);
    } else if (target->layer != DUO_LAYER_PTX || !facts->has_ptx) {
        target->layer = DUO_LAYER_LOCAL;
    }
    return DUOSORT_OK;
}

duosort_status duo_target_check(const char *target) {
    duo_target parsed;
    return duo_target_parse(target, DUO_ROW_PORTABLE, &parsed);
}

void duo_target_print(const duo_target *target, char text[DUO_TARGET_TEXT_SIZE]) {
    snprintf(text, DUO_TARGET_TEXT_SIZE, "%s", row_names[target->row]);
    for (size_t i = 0; i < DUO_LENGTH(constants); i++) {
        const constant *which = &constants[i];
        unsigned value;
        memcpy(&value, (const char *)target + which->offset, sizeof value);
        const size_t used = strlen(text);
        if (which->words) {
            snprintf(text + used, DUO_TARGET_TEXT_SIZE - used, ",%s=%s", which->name,
                     which->words[value]);
        } else {
            snprintf(text + used, DUO_TARGET_TEXT_SIZE - used, ",%s=%u", which->name, value);
        }
    }
}

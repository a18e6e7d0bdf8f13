#include "lib/core/operations.h"

/* clang-format off */
const duo_operation_entry duo_operations[DUO_OPERATIONS] = {
    [DUO_OP_SORT] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_MOVED_RECORD, 0},
        [DUO_VALUES]      = {"values",          DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_VALUE, 0},
        [DUO_VALUES_OUT]  = {"values_out",      DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_VALUE, 0},
        [DUO_PERMUTATION] = {"permutation",     DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_INVERSE]     = {"inverse",         DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_OFFSETS]     = {"segment_offsets", DUO_REQUIRED_INPUT,  DUO_PER_OFFSET,   DUO_INDEX, 0},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_OPTIONAL_INPUT,  DUO_SINGLE,       DUO_INDEX, 0},
    }, .order = DUO_PERMUTATION, .reads_outputs = true, .is_divisible = true, .may_prefer_gpu = true},

    [DUO_OP_TOP] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_REQUIRED_OUTPUT, DUO_PER_OUTPUT,   DUO_MOVED_RECORD, 0},
        [DUO_VALUES]      = {"values",          DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_VALUE, 0},
        [DUO_VALUES_OUT]  = {"values_out",      DUO_REQUIRED_OUTPUT, DUO_PER_OUTPUT,   DUO_VALUE, 0},
        [DUO_PERMUTATION] = {"permutation",     DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_OFFSETS]     = {"segment_offsets", DUO_REQUIRED_INPUT,  DUO_PER_OFFSET,   DUO_INDEX, 0},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_OPTIONAL_INPUT,  DUO_SINGLE,       DUO_INDEX, 0},
    }, .order = DUO_PERMUTATION, .reads_outputs = true, .is_divisible = true},

    [DUO_OP_SELECT] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_REQUIRED_OUTPUT, DUO_PER_OUTPUT,   DUO_MOVED_RECORD, 0},
        [DUO_VALUES]      = {"values",          DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_VALUE, 0},
        [DUO_VALUES_OUT]  = {"values_out",      DUO_REQUIRED_OUTPUT, DUO_PER_OUTPUT,   DUO_VALUE, 0},
        [DUO_PERMUTATION] = {"permutation",     DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_RANKS]       = {"ranks",           DUO_REQUIRED_INPUT,  DUO_PER_RESULT,   DUO_INDEX, 0},
    }, .order = DUO_PERMUTATION, .reads_outputs = true},

    [DUO_OP_PARTITION] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_MOVED_RECORD, 0},
        [DUO_VALUES]      = {"values",          DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_VALUE, 0},
        [DUO_VALUES_OUT]  = {"values_out",      DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_VALUE, 0},
        [DUO_PERMUTATION] = {"permutation",     DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_INVERSE]     = {"inverse",         DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_RANKS]       = {"ranks",           DUO_REQUIRED_INPUT,  DUO_PER_RESULT,   DUO_INDEX, 0},
    }, .order = DUO_PERMUTATION, .reads_outputs = true},

    [DUO_OP_MERGE] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_MOVED_RECORD, 0},
        [DUO_VALUES]      = {"values",          DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_VALUE, 0},
        [DUO_VALUES_OUT]  = {"values_out",      DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,   DUO_VALUE, 0},
        [DUO_PERMUTATION] = {"permutation",     DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_INVERSE]     = {"inverse",         DUO_OPTIONAL_OUTPUT, DUO_PER_OUTPUT,   DUO_INDEX, 0},
        [DUO_OFFSETS]     = {"segment_offsets", DUO_REQUIRED_INPUT,  DUO_PER_OFFSET,   DUO_INDEX, 0},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_OPTIONAL_INPUT,  DUO_SINGLE,       DUO_INDEX, 0},
    }, .order = DUO_PERMUTATION, .reads_outputs = true},

    [DUO_OP_UNIQUE] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_RECORD, DUO_GROUP_COUNT},
        [DUO_GROUPS]      = {"groups",          DUO_OPTIONAL_OUTPUT, DUO_PER_ELEMENT,  DUO_INDEX, 0},
        [DUO_GROUP_SIZES] = {"counts",          DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, DUO_GROUP_COUNT},
        [DUO_OFFSETS]     = {"offsets",         DUO_OPTIONAL_OUTPUT, DUO_PER_BOUNDARY, DUO_INDEX, DUO_GROUP_COUNT},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_REQUIRED_OUTPUT, DUO_SINGLE,       DUO_INDEX, 0},
    }, .order = DUO_OFFSETS, .reads_outputs = true},

    [DUO_OP_REDUCE] = {.arrays = {
        [DUO_VALUES]      = {"input",           DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_ELEMENT, 0},
        [DUO_VALUES_OUT]  = {"output",          DUO_REQUIRED_OUTPUT, DUO_PER_RESULT,   DUO_ELEMENT, 0},
        [DUO_OFFSETS]     = {"segment_offsets", DUO_REQUIRED_INPUT,  DUO_PER_OFFSET,   DUO_INDEX, 0},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_OPTIONAL_INPUT,  DUO_SINGLE,       DUO_INDEX, 0},
    }},

    /* Callers cannot ask for its offsets. */
    [DUO_OP_REDUCE_BY_KEY] = {{
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_RECORD, 0},
        [DUO_KEYS_OUT]    = {"keys_out",        DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_RECORD, DUO_GROUP_COUNT},
        [DUO_VALUES]      = {"input",           DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT,  DUO_ELEMENT, 0},
        [DUO_VALUES_OUT]  = {"output",          DUO_REQUIRED_OUTPUT, DUO_PER_RESULT,   DUO_ELEMENT, DUO_GROUP_COUNT},
        [DUO_OFFSETS]     = {"offsets",         DUO_OPTIONAL_OUTPUT, DUO_PER_BOUNDARY, DUO_INDEX, DUO_GROUP_COUNT},
        [DUO_GROUP_COUNT] = {"group_count",     DUO_REQUIRED_OUTPUT, DUO_SINGLE,       DUO_INDEX, 0},
    }, .order = DUO_OFFSETS, .reads_outputs = true},

    [DUO_OP_BOUNDS] = {.arrays = {
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_RECORD, 0},
        [DUO_LOWER]       = {"lower",           DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, 0},
        [DUO_UPPER]       = {"upper",           DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, 0},
        [DUO_COUNTS]      = {"counts",          DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, 0},
    }},

    [DUO_OP_SEARCH] = {.arrays = {
        [DUO_KEYS]        = {"keys",            DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_RECORD, 0},
        [DUO_QUERIES]     = {"queries",         DUO_REQUIRED_INPUT,  DUO_PER_RESULT,   DUO_KEY, 0},
        [DUO_LOWER]       = {"lower",           DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, 0},
        [DUO_UPPER]       = {"upper",           DUO_OPTIONAL_OUTPUT, DUO_PER_RESULT,   DUO_INDEX, 0},
    }},

    [DUO_OP_SCAN] = {.arrays = {
        [DUO_INPUT]       = {"input",           DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_ELEMENT, 0},
        [DUO_OUTPUT]      = {"output",          DUO_IN_PLACE_OUTPUT, DUO_PER_ELEMENT, DUO_ELEMENT, 0},
        [DUO_TOTAL]       = {"total",           DUO_OPTIONAL_OUTPUT, DUO_SINGLE,      DUO_ELEMENT, 0},
    }},

    [DUO_OP_GATHER] = {{
        [DUO_INPUT]       = {"input",           DUO_REQUIRED_INPUT,  DUO_PER_RANGE,   DUO_ELEMENT, 0},
        [DUO_OUTPUT]      = {"output",          DUO_REQUIRED_OUTPUT, DUO_PER_ELEMENT, DUO_ELEMENT, 0},
        [DUO_INDICES]     = {"indices",         DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_INDEX, 0},
    }, .writes_sparsely = true},

    [DUO_OP_SCATTER] = {{
        [DUO_INPUT]       = {"input",           DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_ELEMENT, 0},
        [DUO_OUTPUT]      = {"output",          DUO_REQUIRED_OUTPUT, DUO_PER_RANGE,   DUO_ELEMENT, 0},
        [DUO_INDICES]     = {"indices",         DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_INDEX, 0},
    }, .writes_sparsely = true},

    [DUO_OP_INVERT] = {{
        [DUO_OUTPUT]      = {"output",          DUO_REQUIRED_OUTPUT, DUO_PER_RANGE,   DUO_INDEX, 0},
        [DUO_INDICES]     = {"indices",         DUO_REQUIRED_INPUT,  DUO_PER_ELEMENT, DUO_INDEX, 0},
    }, .writes_sparsely = true},
};
/* clang-format on */

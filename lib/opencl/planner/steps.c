#include "lib/opencl/planner/steps.h"

/* Work-groups for each compute unit, in kernels that stride over their items. It is several times
 * what a unit holds, so that uneven work evens out. */
enum { OPS_GROUPS_PER_UNIT = 32 };

char duo_scratch_placeholder;

void duo_start_sequence(duo_planner *planner, const duo_format *format, unsigned clean_digits,
                        duo_sequence *sequence) {
    const size_t digits = duo_min(format->record_size, MAX_DIGITS);
    sequence->length = 0;
    sequence->scratch_size = 0;
    sequence->clean_digits = (unsigned)duo_min(clean_digits, digits);
    planner->sequence = sequence;
    planner->taken = sizeof(sort_control) + digits * sizeof(digit_table);
    planner->lacks_program = false;
}

duo_array duo_take_scratch(duo_planner *planner, size_t size) {
    const duo_array array = {&duo_scratch_placeholder, duo_reserve(&planner->taken, size)};
    planner->sequence->scratch_size = duo_max(planner->sequence->scratch_size, planner->taken);
    return array;
}

const duo_program *duo_need_program(duo_planner *planner, const duo_variant *variant) {
    if (planner->lacks_program) {
        return NULL;
    }
    const duo_program *program = duo_find_program(planner->programs, variant);
    planner->lacks_program = !program;
    planner->lacking = *variant;
    return program;
}

const duo_program *duo_need_ops(duo_planner *planner) {
    static const duo_variant variant = {
        .kind = DUO_PROGRAM_OPS, .key = {8, 8, 0, false}, .word_size = 1};
    return duo_need_program(planner, &variant);
}

void duo_add_step(duo_planner *planner, const duo_step *step) {
    planner->sequence->steps[planner->sequence->length++] = *step;
}

void duo_add_ops_step(duo_planner *planner, size_t items, duo_step step) {
    if ((items == 0 && step.groups == 0) || !(step.program = duo_need_ops(planner))) {
        return;
    }
    if (step.groups == 0) {
        step.groups = duo_min(duo_divide_up(items, step.program->shape.group),
                              (size_t)planner->units * OPS_GROUPS_PER_UNIT);
    }
    duo_add_step(planner, &step);
}

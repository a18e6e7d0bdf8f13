#include "lib/opencl/planner/steps.h"

/* Work-groups for each compute unit, in kernels that stride over their items. It is several times
 * what a unit holds, so that uneven work evens out. */
enum { OPS_GROUPS_PER_UNIT = 32 };

char duo_scratch_placeholder;

void duo_start_sequence(duo_planner *planner, bool is_clean, duo_sequence *sequence) {
    sequence->length = 0;
    sequence->scratch_size = 0;
    sequence->is_clean = is_clean;
    planner->sequence = sequence;
    planner->taken = sizeof(sort_control);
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

const duo_program *duo_need_generic(duo_planner *planner, duo_program_kind kind) {
    const duo_variant variant = duo_generic_variant(kind, sizeof(uint64_t));
    return duo_need_program(planner, &variant);
}

void duo_add_step(duo_planner *planner, const duo_step *step) {
    duo_sequence *sequence = planner->sequence;
    if (sequence->length < sequence->room) {
        sequence->steps[sequence->length] = *step;
    }
    sequence->length++;
}

void duo_add_generic_step(duo_planner *planner, size_t items, duo_step step) {
    if (items == 0 && step.groups == 0) {
        return;
    }
    step.program =
        step.program ? step.program : duo_need_generic(planner, duo_kind_with(step.kernel));
    if (!step.program) {
        return;
    }
    if (step.groups == 0) {
        step.groups = duo_min(duo_divide_up(items, step.program->shape.group),
                              (size_t)planner->units * OPS_GROUPS_PER_UNIT);
    }
    duo_add_step(planner, &step);
}

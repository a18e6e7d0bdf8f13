#include "lib/opencl/planner/steps.h"

enum { UTILITY_RESIDENT = 32 }; /* work-groups to a compute unit, where they take turns at items */

char duo_scratch_placeholder;

duo_planner duo_start_planning(duo_device *device, duo_purpose purpose, const duo_format *format,
                               unsigned clean_digits, duo_sequence *sequence) {
    const size_t digits = duo_min(format->record_size, MAX_DIGITS);
    sequence->length = 0;
    sequence->scratch_size = 0;
    sequence->clean_digits = (unsigned)duo_min(clean_digits, digits);
    return (duo_planner){.device = device,
                         .purpose = purpose,
                         .sequence = sequence,
                         .taken = sizeof(sort_control) + digits * sizeof(digit_table)};
}

duo_array duo_take_scratch(duo_planner *planner, size_t size) {
    const duo_array array = {&duo_scratch_placeholder, duo_reserve(&planner->taken, size)};
    planner->sequence->scratch_size = duo_max(planner->sequence->scratch_size, planner->taken);
    return array;
}

const duo_program *duo_need_program(duo_planner *planner, const duo_variant *variant) {
    const duo_program *program = duo_find_program(planner->device, variant);
    if (!program && planner->status == DUOSORT_OK) {
        planner->status = planner->purpose == DUO_TO_PEEK
                              ? DUOSORT_ERROR_NO_DEVICE
                              : duo_build_program(planner->device, variant, &program);
    }
    return planner->status == DUOSORT_OK ? program : NULL;
}

static const duo_program *need_utilities(duo_planner *planner) {
    static const duo_variant variant = {
        .kind = DUO_PROGRAM_OPS, .key = {8, 8, 0, false}, .word_size = 1};
    const duo_program *program = duo_need_program(planner, &variant);
    if (program && planner->purpose == DUO_TO_RUN && !duo_is_trusted(program)) {
        planner->status =
            duo_self_check(planner->device, (duo_route){variant, false}, &program->shape);
        duo_set_trusted(program, planner->status == DUOSORT_OK);
    }
    return planner->status == DUOSORT_OK ? program : NULL;
}

const duo_shape *duo_ops_shape(duo_planner *planner) {
    const duo_program *program = need_utilities(planner);
    return program ? &program->shape : NULL;
}

void duo_add_step(duo_planner *planner, const duo_step *step) {
    if (planner->status == DUOSORT_OK) {
        planner->sequence->steps[planner->sequence->length++] = *step;
    }
}

void duo_add_ops_step(duo_planner *planner, size_t items, duo_step step) {
    if ((items == 0 && step.groups == 0) || !(step.program = need_utilities(planner))) {
        return;
    }
    if (step.groups == 0) {
        step.groups = duo_min(duo_divide_up(items, step.program->shape.group),
                              (size_t)planner->device->facts.units * UTILITY_RESIDENT);
    }
    duo_add_step(planner, &step);
}

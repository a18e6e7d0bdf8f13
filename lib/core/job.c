#include "lib/core/job.h"

#include <string.h>

void duo_start_job(duo_job *job, duo_operation operation, const duo_format *format, size_t count) {
    memset(job, 0, offsetof(duo_job, arrays));
    job->operation = operation;
    job->format = format;
    job->count = count;
    job->writes_sparsely = duo_operations[operation].writes_sparsely;
}

size_t duo_length_of(const duo_job *job, const duo_array_rule *rule) {
    const size_t lengths[] = {[DUO_PER_ELEMENT] = job->count,
                              [DUO_PER_OUTPUT] = job->output_count,
                              [DUO_PER_RESULT] = job->entries,
                              [DUO_PER_BOUNDARY] = job->entries + 1,
                              [DUO_PER_RANGE] = job->range,
                              [DUO_PER_OFFSET] = job->segment_count + (job->segment_count > 0),
                              [DUO_SINGLE] = 1};
    return rule->name ? lengths[rule->length] : 0;
}

void duo_give_array(duo_job *job, duo_role role, void *memory) {
    job->sizes[role] = duo_length_of(job, job->rules[role]) * job->widths[role];
    job->arrays[role] = (duo_array){job->sizes[role] > 0 ? memory : NULL, 0};
}

static void add_array(duo_job *job, const duo_array_rule *rule, const void *memory, size_t width) {
    const duo_role role = job->array_count++;
    job->rules[role] = rule;
    job->widths[role] = width;
    duo_give_array(job, role, (void *)memory);
}

void duo_add_later_key(duo_job *job, duo_array array) {
    static const duo_array_rule rule = {"later_keys", DUO_REQUIRED_INPUT, DUO_PER_ELEMENT, DUO_KEY,
                                        0};
    const duo_role role = job->array_count;
    add_array(job, &rule, array.memory, job->format->keys[role - DUO_ROLES + 1].type.size);
    job->arrays[role].offset = array.offset;
}

void duo_add_table_arrays(duo_job *job, const void *const memory[DUO_ROLES]) {
    const duo_format *format = job->format;
    const size_t widths[] = {[DUO_RECORD] = format->record_size,
                             [DUO_MOVED_RECORD] = format->keep_keys ? 0 : format->record_size,
                             [DUO_KEY] = format->key_size,
                             [DUO_VALUE] = format->value_size,
                             [DUO_INDEX] = format->index_size,
                             [DUO_ELEMENT] = job->element_size};
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        const duo_array_rule *rule = &duo_operations[job->operation].arrays[role];
        add_array(job, rule, memory[role], widths[rule->width]);
    }
}

bool duo_has_work(const duo_job *job) {
    bool has_output = job->column_count > 0;
    for (duo_role role = 0; role < job->array_count; role++) {
        has_output |= duo_is_output(job, role) && job->arrays[role].memory;
    }
    return has_output && !(job->writes_sparsely && job->count == 0);
}

duo_job duo_model_job(const duo_format *format, duo_workload workload) {
    static const char placeholders[DUO_MAX_ARRAYS];
    const char *const at = placeholders;
    const void *const memory[DUO_ROLES] = {
        [DUO_KEYS] = at + DUO_KEYS,
        [DUO_KEYS_OUT] = at + (workload.top ? DUO_KEYS_OUT : DUO_KEYS),
        [DUO_VALUES] = at + DUO_VALUES,
        [DUO_VALUES_OUT] = at + (workload.top ? DUO_VALUES_OUT : DUO_VALUES),
        [DUO_PERMUTATION] = workload.permutation ? at + DUO_PERMUTATION : NULL,
        [DUO_INVERSE] = workload.inverse ? at + DUO_INVERSE : NULL,
        [DUO_OFFSETS] = at + DUO_OFFSETS};
    duo_job job;
    duo_start_job(&job, workload.top ? DUO_OP_TOP : DUO_OP_SORT, format, workload.count);
    job.kept = job.output_count = workload.count;
    job.segment_count = workload.segments ? 2 : 0;
    duo_add_table_arrays(&job, memory);
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        job.sizes[role] = job.arrays[role].memory ? job.sizes[role] : 0;
    }
    for (unsigned key = 1; format->has_key_arrays && key < format->key_count; key++) {
        duo_add_later_key(&job, (duo_array){(void *)(at + duo_role_of_key(format, key)), 0});
    }
    return job;
}

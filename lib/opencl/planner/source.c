/* Composes a program from the embedded kernel files, and the options that specialise it. */
#include "lib/opencl/planner/source.h"

#include "kernels/embedded.h"

#include <stdio.h>
#include <string.h>

static const char *const unsigned_types[] = {
    [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};

static void add_files(duo_source *source, const unsigned char *const *files) {
    /* A file past the limit would be missed by the compiler, at the first test. */
    for (; *files && source->file_count < DUO_MAX_SOURCES; files++) {
        source->files[source->file_count++] = (const char *)*files;
    }
}

#define BATCH_FILES group_large_bins_cl, group_batch_cl
#define TILE_FILES                                                                                 \
    group_counters_cl, radix_copy_cl, radix_float_map_cl, radix_look_back_cl, radix_rank_cl,       \
        radix_write_cl, radix_tile_cl, radix_count_cl

/* OpenCL C has no includes without a file system, so each list is in the order of use. */
static const struct {
    const char *kernels; /* its list in the manifest */
    const unsigned char *files[DUO_MAX_SOURCES];
} programs[DUO_PROGRAM_KINDS] = {
    [DUO_PROGRAM_MERGE] = {"MERGE_KERNELS", {group_group_cl, group_arrays_cl, merge_merge_cl}},
    [DUO_PROGRAM_RADIX] = {"RADIX_KERNELS",
                           {group_group_cl, group_arrays_cl, group_reset_cl, TILE_FILES,
                            radix_passes_cl, radix_sample_cl, radix_fit_map_cl, radix_histogram_cl,
                            radix_schedule_cl, radix_branches_cl}},
    [DUO_PROGRAM_LOCAL_SORT] = {"LOCAL_SORT_KERNELS",
                                {group_group_cl, group_arrays_cl, BATCH_FILES, TILE_FILES,
                                 radix_bare_batch_cl, radix_local_sort_cl, radix_deferred_cl}},
    [DUO_PROGRAM_PRESORTED] = {"PRESORTED_KERNELS",
                               {group_group_cl, group_arrays_cl, group_counters_cl,
                                presorted_outliers_cl, presorted_slots_cl, presorted_blocks_cl}},
    [DUO_PROGRAM_SEGMENTS] = {"SEGMENTS_KERNELS",
                              {group_group_cl, group_arrays_cl, BATCH_FILES,
                               segments_block_merge_cl, segments_offsets_cl, segments_segments_cl}},
    [DUO_PROGRAM_SHORT_SEGMENTS] = {"SHORT_SEGMENTS_KERNELS",
                                    {group_group_cl, group_arrays_cl, group_reset_cl,
                                     segments_offsets_cl, segments_short_cl}},
    [DUO_PROGRAM_MERGE_PATH] = {"MERGE_PATH_KERNELS",
                                {group_group_cl, group_arrays_cl, BATCH_FILES,
                                 segments_block_merge_cl, segments_offsets_cl,
                                 segments_merge_path_cl}},
    [DUO_PROGRAM_OPS] = {"OPS_KERNELS",
                         {ops_words_cl, ops_sums_cl, ops_column_cl, ops_reorder_cl, ops_scan_cl,
                          ops_chained_scan_cl, ops_search_cl, ops_bounds_cl}},
    [DUO_PROGRAM_KEYS] = {"KEYS_KERNELS",
                          {ops_words_cl, segments_offsets_cl, keys_table_cl, keys_prefixes_cl,
                           keys_ties_cl, keys_search_cl}},
    [DUO_PROGRAM_UNIQUE] = {"UNIQUE_KERNELS",
                            {ops_words_cl, ops_sums_cl, keys_table_cl, keys_heads_cl,
                             keys_unique_cl}},
    [DUO_PROGRAM_SELECT] = {"SELECT_KERNELS",
                            {ops_words_cl, ops_sums_cl, segments_offsets_cl, keys_table_cl,
                             keys_select_cl, keys_ranks_cl}},
    [DUO_PROGRAM_NUMBERS] = {"NUMBERS_KERNELS",
                             {ops_words_cl, segments_offsets_cl, numbers_combine_cl,
                              numbers_reduce_cl, numbers_tiles_cl, numbers_scan_cl}},
};

static void list_files(const duo_device_facts *facts, const duo_program *program,
                       duo_source *source) {
    static const unsigned char *const common[] = {
        common_rules_h,    common_sort_args_h, common_ops_args_h, common_table_args_h,
        common_manifest_h, common_types_cl,    common_order_h,    NULL};
    static const unsigned char *const amdgcn[] = {lanes_amdgcn_cl, lanes_match_cl, lanes_memory_cl,
                                                  NULL};
    static const unsigned char *const layers[][4] = {
        [DUO_LAYER_LOCAL] = {lanes_local_cl, lanes_memory_cl},
        [DUO_LAYER_SUBGROUP] = {lanes_subgroup_cl, lanes_match_cl, lanes_memory_cl},
        [DUO_LAYER_PTX] = {lanes_ptx_cl, lanes_match_cl},
    };
    const unsigned layer = program->shape.layer;
    source->file_count = 0;
    add_files(source, common);
    add_files(source, layer == DUO_LAYER_SUBGROUP && facts->has_amdgcn ? amdgcn : layers[layer]);
    add_files(source, (const unsigned char *[]){common_declarations_cl, group_prefetch_cl, NULL});
    add_files(source, programs[program->variant.kind].files);
}

static void add_option(duo_source *source, const char *option, const char *value) {
    const size_t used = strlen(source->options);
    snprintf(source->options + used, sizeof source->options - used, " %s=%s", option, value);
}

static void add_number(duo_source *source, const char *option, size_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%zu", value);
    add_option(source, option, digits);
}

/* Left alone, NVIDIA's compiler spends so many registers that one work-group fills a compute unit.
 */
static void limit_registers(const duo_device_facts *facts, const duo_shape *shape,
                            duo_source *source) {
    enum { GRANULE = 8, MIN_REGISTERS = 32, MAX_REGISTERS = 255 }; /* as the hardware allots them */
    const unsigned share = facts->registers / (shape->group * shape->resident) / GRANULE * GRANULE;
    add_number(source, "-cl-nv-maxrregcount",
               duo_min(duo_max(share, MIN_REGISTERS), MAX_REGISTERS));
}

static void specialise(const duo_device_facts *facts, const duo_target *target,
                       const duo_program *program, duo_source *source) {
    const duo_variant *variant = &program->variant;
    const duo_shape *shape = &program->shape;
    const duo_key_shape key = variant->key;
    add_option(source, "-DPROGRAM_KERNELS", programs[variant->kind].kernels);
    add_option(source, "-DKEY_TYPE", unsigned_types[key.size]);
    add_option(source, "-DHELD_TYPE", unsigned_types[duo_max(key.size, 4)]);
    add_number(source, "-DKEY_BYTES", key.key_size);
    add_number(source, "-DKEY_SHIFT", (size_t)8 * key.key_offset);
    add_option(source, "-DWORD_TYPE", unsigned_types[duo_max(key.key_size, 4)]);
    add_number(source, "-DIS_FLOAT", key.is_float);
    add_option(source, "-DVALUE_TYPE", unsigned_types[variant->word_size]);
    add_number(source, "-DVALUE_WORDS", variant->words);
    add_option(source, "-DPOSITION_TYPE", variant->wide ? "ulong" : "uint");
    add_number(source, "-DGROUP", shape->group);
    add_number(source, "-DLANES", shape->lanes);
    add_number(source, "-DEMULATED_LANES", shape->layer == DUO_LAYER_LOCAL);
    add_number(source, "-DREQUIRE_LANES", facts->can_require_lanes);
    add_number(source, "-DON_GPU", facts->is_gpu);
    if (variant->kind == DUO_PROGRAM_MERGE) {
        add_number(source, "-DCHUNK", shape->chunk);
        return;
    }
    add_number(source, "-DTILE_ROWS", shape->tile_rows);
    add_number(source, "-DBATCH_ROWS", shape->batch_rows);
    if (variant->kind <= DUO_PROGRAM_PRESORTED) {
        add_number(source, "-DCOPIES", shape->copies);
        add_number(source, "-DATOMIC_RANK", shape->atomic_rank);
        add_number(source, "-DALWAYS_BARE", variant->always_bare);
        add_number(source, "-DSHORT_TILES", variant->short_tiles);
    }
    if (variant->kind <= DUO_PROGRAM_PRESORTED || variant->kind == DUO_PROGRAM_OPS) {
        add_number(source, "-DLOOKBACK", shape->lookback);
        add_number(source, "-DSTRESS", target->stress);
    }
    if (shape->layer == DUO_LAYER_PTX) {
        limit_registers(facts, shape, source);
    }
}

void duo_compose_source(const duo_device_facts *facts, const duo_target *target,
                        const duo_program *program, duo_source *source) {
    list_files(facts, program, source);
    /* -w, because some drivers print their count of warnings to the program's stderr. */
    snprintf(source->options, sizeof source->options, "-w%s",
             duo_verbosity() > 0 && facts->has_ptx ? " -cl-nv-verbose" : "");
    if (program->shape.layer == DUO_LAYER_SUBGROUP && !facts->has_amdgcn) {
        add_option(source, "-cl-std", facts->opencl_major >= 3 ? "CL3.0" : "CL2.0");
    }
    specialise(facts, target, program, source);
}

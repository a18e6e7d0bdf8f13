/* Composes a program from the embedded kernel files, and the options that specialise it. */
#include "lib/opencl/runtime/programs.h"

#include "kernels/embedded.h"

#include <stdio.h>
#include <string.h>

static const char *const unsigned_types[] = {
    [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong"};

static void add_files(duo_source *source, const unsigned char *const *files) {
    for (; *files; files++) {
        source->files[source->file_count++] = (const char *)*files;
    }
}

static void list_files(const duo_variant *variant, unsigned layer, duo_source *source) {
    static const unsigned char *const prelude[] = {common_rules_h, common_sort_args_h,
                                                   common_types_cl, common_order_h, NULL};
    static const unsigned char *const layers[][4] = {
        [DUO_LAYER_LOCAL] = {lanes_local_cl, lanes_memory_cl},
        [DUO_LAYER_SUBGROUP] = {lanes_subgroup_cl, lanes_match_cl, lanes_memory_cl},
        [DUO_LAYER_PTX] = {lanes_ptx_cl, lanes_match_cl},
    };
    static const unsigned char *const bodies[][11] = {
        [DUO_PROGRAM_MERGE] = {group_group_cl, group_arrays_cl, merge_merge_cl},
        [DUO_PROGRAM_RADIX] = {group_group_cl, group_arrays_cl, radix_look_back_cl, radix_rank_cl,
                               radix_write_cl, radix_tile_cl, radix_count_cl, radix_passes_cl,
                               radix_histogram_cl, radix_schedule_cl},
        [DUO_PROGRAM_LOCAL_SORT] = {group_group_cl, group_arrays_cl, radix_look_back_cl,
                                    radix_rank_cl, radix_write_cl, radix_tile_cl, radix_count_cl,
                                    group_batch_cl, radix_local_sort_cl},
        [DUO_PROGRAM_SEGMENTS] = {group_group_cl, group_arrays_cl, group_batch_cl,
                                  segments_block_merge_cl, segments_offsets_cl,
                                  segments_segments_cl},
        [DUO_PROGRAM_OPS] = {common_ops_args_h, ops_words_cl, ops_column_cl, ops_reorder_cl,
                             ops_scan_cl, ops_search_cl, ops_bounds_cl, ops_top_cl},
    };
    source->file_count = 0;
    add_files(source, prelude);
    add_files(source, layers[layer]);
    add_files(source, bodies[variant->kind]);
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

static void specialise(const duo_device *device, const duo_variant *variant, const duo_shape *shape,
                       duo_source *source) {
    const duo_key_shape key = variant->key;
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
    add_number(source, "-DREQUIRE_LANES", device->facts.can_require_lanes);
    add_number(source, "-DON_GPU", device->facts.is_gpu);
    if (variant->kind == DUO_PROGRAM_MERGE) {
        add_number(source, "-DCHUNK", shape->chunk);
        return;
    }
    add_number(source, "-DTILE_ROWS", shape->tile_rows);
    add_number(source, "-DBATCH_ROWS", shape->batch_rows);
    if (variant->kind <= DUO_PROGRAM_LOCAL_SORT) {
        add_number(source, "-DCOPIES", shape->copies);
        add_number(source, "-DATOMIC_RANK", device->target.rank == DUO_RANK_ATOMIC);
        add_number(source, "-DLOOKBACK", shape->lookback);
        add_number(source, "-DSTRESS", device->target.stress);
    }
    if (shape->layer == DUO_LAYER_PTX) {
        /* Left alone, the compiler spends so many registers that one work-group fills a unit. */
        const unsigned share = device->facts.registers / (shape->group * shape->resident) / 8 * 8;
        add_number(source, "-cl-nv-maxrregcount", duo_min(duo_max(share, 32), 255));
    }
}

void duo_compose_source(const duo_device *device, const duo_variant *variant,
                        const duo_shape *shape, duo_source *source) {
    list_files(variant, shape->layer, source);
    /* -w, because some drivers print their count of warnings to the program's stderr. */
    snprintf(source->options, sizeof source->options, "-w%s",
             duo_verbosity() > 0 && device->facts.has_ptx ? " -cl-nv-verbose" : "");
    if (shape->layer == DUO_LAYER_SUBGROUP) {
        add_option(source, "-cl-std", device->facts.opencl_major >= 3 ? "CL3.0" : "CL2.0");
    }
    specialise(device, variant, shape, source);
}

#include "lib/opencl/route.h"

#include "kernels/launch.h"

/* A value of one word goes through the passes as cheaply as an index. A larger one is better
 * gathered once, unless the indices for that would take the scratch past a copy and a tenth. */
static bool carries_values(const duo_format *format) {
    const size_t data = format->key_size + format->value_size;
    const size_t gathering =
        format->index_size + duo_max(format->key_size + format->index_size, format->value_size);
    return duo_word_size(format->value_size) == format->value_size || gathering > data + data / 16;
}

/* The finish costs as much as two passes over 4-byte elements. On keys of up to four digits it
 * saves two at best, so there it takes a payload to pay, and enough keys to hide its three
 * launches. */
static bool may_finish(const duo_target *target, const duo_format *format, size_t count,
                       size_t payload_size) {
    const size_t digits = duo_divide_up(format->rank_bits, DIGIT_BITS);
    const bool heavy = format->key_size + payload_size > 4 && count / 128 >= target->small;
    return target->finish > 0 && digits > (heavy ? 2 : 4);
}

duo_route duo_choose_route(const duo_target *target, const duo_format *format, duo_demand demand) {
    duo_route route = {.indexed = demand.permutation || demand.inverse || !carries_values(format),
                       .payload_size = format->value_size};
    if (route.indexed) {
        route.payload_size = duo_carried_index_size(format, demand.count);
    }
    const size_t word_size = duo_max(duo_word_size(route.payload_size), 1);
    route.variant = (duo_variant){.kind = DUO_PROGRAM_MERGE,
                                  .key_size = (unsigned)format->key_size,
                                  .is_float = format->is_float,
                                  .word_size = (unsigned)word_size,
                                  .words = (unsigned)(route.payload_size / word_size)};
    if (demand.count > target->small) {
        route.variant.kind = demand.count < target->wide ? DUO_PROGRAM_RADIX : DUO_PROGRAM_WIDE;
        route.finishes = may_finish(target, format, demand.count, route.payload_size);
    }
    return route;
}

size_t duo_route_variants(const duo_route *route, duo_variant variants[DUO_ROUTE_PROGRAMS]) {
    variants[0] = variants[1] = route->variant;
    variants[1].finish = true;
    return route->finishes ? 2 : 1;
}

/* The passes and then the finish use one table. These set their spans, and return the size they
 * need. */
static size_t plan_pass_table(const duo_device *device, size_t count, size_t data_size,
                              const duo_shape *shape, duo_layout *layout) {
    const size_t row_size = RADIX * sizeof(cl_uint);
    const size_t full_device = (size_t)device->facts.units * shape->resident;
    const size_t tiles = duo_divide_up(count, (size_t)shape->group * shape->tile_rows);

    /* A span's counts have 32 bits, and their table is to stay small beside the data. */
    const size_t spans = duo_min(duo_min(full_device, tiles), data_size / (16 * row_size));
    layout->pass_spans = (unsigned)duo_max(spans, count / INT32_MAX + 1);
    return (shape->lookback > 0 ? tiles : layout->pass_spans) * row_size;
}

static size_t plan_finish_table(const duo_device *device, size_t count, const duo_shape *shape,
                                duo_layout *layout) {
    /* Any two batches in a row take a batch's worth of keys, unless a span ends between them. */
    const size_t batches = 2 * count / ((size_t)shape->group * shape->batch_rows) + 1;
    const size_t full_device = (size_t)device->facts.units * shape->resident;
    layout->finish_spans = (unsigned)duo_min(duo_min(full_device, batches), count);
    return (layout->finish_spans + 1) * sizeof(cl_ulong) +
           (batches + layout->finish_spans) * sizeof(key_range);
}

duo_layout duo_lay_out(const duo_device *device, const duo_format *format, duo_demand demand,
                       const duo_route *route, const duo_shape *const shapes[DUO_ROUTE_PROGRAMS]) {
    const size_t keys_size = demand.count * format->key_size;
    const size_t payload_size = demand.count * route->payload_size;
    duo_layout layout = {0};
    size_t end = 0;
    if (route->variant.kind != DUO_PROGRAM_MERGE) {
        end = sizeof(sort_control) + format->key_size * sizeof(digit_table);
        const size_t passes =
            plan_pass_table(device, demand.count, keys_size + payload_size, shapes[0], &layout);
        const size_t finish =
            route->finishes ? plan_finish_table(device, demand.count, shapes[1], &layout) : 0;
        layout.table = duo_reserve(&end, duo_max(passes, finish));
    }
    layout.order = duo_reserve(&end, route->indexed && !demand.permutation ? payload_size : 0);

    size_t gather_end = end;
    layout.gathered =
        duo_reserve(&gather_end, route->indexed ? demand.count * format->value_size : 0);
    layout.sorted_keys = duo_reserve(&end, format->keep_keys ? keys_size : 0);
    layout.spare_keys = duo_reserve(&end, keys_size);
    layout.spare_payload = duo_reserve(&end, demand.inverse ? 0 : payload_size);
    layout.size = duo_max(end, gather_end);
    return layout;
}

size_t duo_extreme_demands(const duo_target *target, duo_demand most,
                           duo_demand extremes[DUO_MAX_EXTREMES]) {
    /* The last count before each change of program. */
    const size_t counts[] = {target->small, target->wide - 1, UINT32_MAX, most.count};
    size_t found = 0;
    for (size_t i = 0; i < DUO_LENGTH(counts); i++) {
        const size_t count = duo_min(counts[i], most.count);
        for (int permutation = 0; permutation <= most.permutation && count > 0; permutation++) {
            for (int inverse = 0; inverse <= most.inverse; inverse++) {
                extremes[found++] = (duo_demand){count, permutation, inverse};
            }
        }
    }
    return found;
}

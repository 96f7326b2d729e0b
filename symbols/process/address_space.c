#include "symbols/process/address_space.h"

WeftAddressSpace *weft_address_space_create(int32_t pid, const WeftAddressSpace *parent)
{
    WeftAddressSpace *space = g_new0(WeftAddressSpace, 1);
    space->pid = pid;
    space->ranges = g_array_new(FALSE, FALSE, sizeof(WeftMappedRange));
    if (parent) {
        g_array_append_vals(space->ranges, parent->ranges->data, parent->ranges->len);
        space->jit_host = parent->jit_host;
    }
    return space;
}

void weft_address_space_destroy(WeftAddressSpace *space)
{
    g_clear_pointer(&space->generated, weft_binary_destroy);
    g_clear_pointer(&space->jit_map, weft_jit_map_destroy);
    g_array_unref(space->ranges);
    g_free(space);
}

/* Makes `address` a boundary between ranges. Returns how many ranges lie below it. */
static guint split_at(GArray *ranges, uint64_t address)
{
    guint count = weft_address_ranges_count_up_to(ranges, address);
    WeftMappedRange *lower = count ? &g_array_index(ranges, WeftMappedRange, count - 1) : NULL;
    if (lower && lower->span.start == address)
        return count - 1;
    if (lower && address < lower->span.end) {
        WeftMappedRange upper = *lower;
        upper.file_offset += address - lower->span.start;
        upper.span.start = lower->span.end = address;
        g_array_insert_val(ranges, count, upper);
    }
    return count;
}

void weft_address_space_add(WeftAddressSpace *space, const WeftMappedRange *range)
{
    guint first = split_at(space->ranges, range->span.start);
    guint end = split_at(space->ranges, range->span.end);
    if (end > first)
        g_array_remove_range(space->ranges, first, end - first);
    g_array_insert_vals(space->ranges, first, range, 1);
}

uint64_t weft_range_offset(WeftMappedRange *range, uint64_t address)
{
    if (!range->has_bias) {
        uint64_t shift = 0;
        weft_binary_find_shift(range->binary, range->file_offset,
                               range->span.end - range->span.start, &shift);
        range->bias = range->span.start - range->file_offset - shift;
        range->has_bias = true;
    }
    return address - range->bias;
}

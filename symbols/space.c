#include "symbols/space.h"

WeftSpace *weft_space_create(int32_t pid, const WeftSpace *parent)
{
    WeftSpace *space = g_new0(WeftSpace, 1);
    space->pid = pid;
    space->ranges = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    if (parent)
        g_array_append_vals(space->ranges, parent->ranges->data, parent->ranges->len);
    return space;
}

void weft_space_destroy(WeftSpace *space)
{
    g_clear_pointer(&space->generated, weft_binary_destroy);
    g_clear_pointer(&space->jit_map, weft_jit_map_destroy);
    g_array_unref(space->ranges);
    g_free(space);
}

/* Makes `address` a boundary between ranges. Returns how many ranges lie below it. */
static guint split_at(GArray *ranges, uint64_t address)
{
    guint count = weft_spans_count_up_to(ranges, address);
    WeftRange *lower = count ? &g_array_index(ranges, WeftRange, count - 1) : NULL;
    if (lower && lower->span.start == address)
        return count - 1;
    if (lower && address < lower->span.end) {
        WeftRange upper = *lower;
        upper.file_offset += address - lower->span.start;
        upper.span.start = lower->span.end = address;
        g_array_insert_val(ranges, count, upper);
    }
    return count;
}

void weft_space_add(WeftSpace *space, const WeftRange *range)
{
    guint first = split_at(space->ranges, range->span.start);
    guint end = split_at(space->ranges, range->span.end);
    if (end > first)
        g_array_remove_range(space->ranges, first, end - first);
    g_array_insert_vals(space->ranges, first, range, 1);
}

uint64_t weft_range_offset(WeftRange *range, uint64_t address)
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

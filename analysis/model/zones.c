#include "analysis/model/zones.h"

static void clear_counter(gpointer counter)
{
    g_array_unref(((WeftCounter *)counter)->points);
}

void weft_zones_init(WeftZones *zones)
{
    *zones = (WeftZones){
        .names = g_ptr_array_new(),
        .zones = g_array_new(FALSE, FALSE, sizeof(WeftZone)),
        .rows = g_array_new(FALSE, FALSE, sizeof(WeftZoneRow)),
        .counters = g_array_new(FALSE, FALSE, sizeof(WeftCounter)),
    };
    g_array_set_clear_func(zones->counters, clear_counter);
}

void weft_zones_deinit(WeftZones *zones)
{
    g_ptr_array_unref(zones->names);
    g_array_unref(zones->zones);
    g_array_unref(zones->rows);
    g_array_unref(zones->counters);
}

static uint64_t row_key(const WeftZone *zone)
{
    return (uint64_t)zone->thread << 33 | (uint64_t)!zone->is_frame << 32 |
           (zone->is_frame ? zone->name : zone->depth);
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    return (row_key(a) > row_key(b)) - (row_key(a) < row_key(b));
}

void weft_zones_index(WeftZones *zones)
{
    /* The sort is stable, and each row's zones were added in order. */
    g_array_sort(zones->zones, compare_rows);
    for (guint i = 0; i < zones->zones->len; i++) {
        const WeftZoneRow row = {&g_array_index(zones->zones, WeftZone, i), 0};
        if (i == 0 || compare_rows(row.zones - 1, row.zones) != 0)
            g_array_append_val(zones->rows, row);
        g_array_index(zones->rows, WeftZoneRow, zones->rows->len - 1).count++;
    }
}

typedef bool (*IsBefore)(const void *rows, uint32_t index, int64_t limit);

static uint32_t count_before(const void *rows, uint32_t count, IsBefore is_before, int64_t limit)
{
    uint32_t low = 0;
    while (low < count) {
        const uint32_t middle = low + (count - low) / 2;
        if (is_before(rows, middle, limit))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool is_of_earlier_thread(const void *rows, uint32_t index, int64_t thread)
{
    return ((const WeftZoneRow *)rows)[index].zones->thread < thread;
}

WeftSlice weft_zones_thread_rows(const WeftZones *zones, uint32_t thread)
{
    const GArray *rows = zones->rows;
    return (WeftSlice){
        count_before(rows->data, rows->len, is_of_earlier_thread, thread),
        count_before(rows->data, rows->len, is_of_earlier_thread, (int64_t)thread + 1),
    };
}

static bool starts_before(const void *zones, uint32_t index, int64_t time)
{
    return ((const WeftZone *)zones)[index].range.from < time;
}

WeftSlice weft_zone_row_slice(const WeftZoneRow *row, WeftRange range)
{
    uint32_t first = count_before(row->zones, row->count, starts_before, range.from);
    first -= first > 0 && row->zones[first - 1].range.to > range.from;
    const uint32_t end = count_before(row->zones, row->count, starts_before, range.to);
    return (WeftSlice){first, MAX(first, end)};
}

static bool is_point_before(const void *points, uint32_t index, int64_t time)
{
    return ((const WeftCounterPoint *)points)[index].time < time;
}

WeftSlice weft_counter_slice(const WeftCounter *counter, WeftRange range)
{
    const GArray *points = counter->points;
    const uint32_t first = count_before(points->data, points->len, is_point_before, range.from);
    const uint32_t end = count_before(points->data, points->len, is_point_before, range.to);
    return (WeftSlice){first, MAX(first, end)};
}

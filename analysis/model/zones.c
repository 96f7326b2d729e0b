#include "analysis/model/zones.h"
#include "analysis/model/index/search.h"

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
    return WEFT_COMPARE(row_key(a), row_key(b));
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

WeftSlice weft_zones_thread_rows(const WeftZones *zones, uint32_t thread)
{
    const WeftZoneRow *rows = (const WeftZoneRow *)zones->rows->data;
    return (WeftSlice){WEFT_BISECT(i, zones->rows->len, rows[i].zones->thread < thread),
                       WEFT_BISECT(i, zones->rows->len, rows[i].zones->thread <= thread)};
}

WeftSlice weft_zone_row_slice(const WeftZoneRow *row, WeftRange range)
{
    uint32_t first = WEFT_BISECT(i, row->count, row->zones[i].range.from < range.from);
    first -= first > 0 && row->zones[first - 1].range.to > range.from;
    const uint32_t end = WEFT_BISECT(i, row->count, row->zones[i].range.from < range.to);
    return (WeftSlice){first, MAX(first, end)};
}

WeftSlice weft_counter_slice(const WeftCounter *counter, WeftRange range)
{
    const WeftCounterPoint *points = (const WeftCounterPoint *)counter->points->data;
    const uint32_t first = WEFT_BISECT(i, counter->points->len, points[i].time < range.from);
    const uint32_t end = WEFT_BISECT(i, counter->points->len, points[i].time < range.to);
    return (WeftSlice){first, MAX(first, end)};
}

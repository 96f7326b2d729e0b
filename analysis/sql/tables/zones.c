/* The tables `zones` and `counters`. */
#include "analysis/sql/tables/columns.h"

static uint32_t count_zone_rows(WeftSqlSource *source)
{
    return source->trace->zones.rows->len;
}

static WeftSlice slice_zones(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return weft_zone_row_slice(weft_zones_row(&source->trace->zones, part), range);
}

static bool read_zone(WeftSqlRow *row)
{
    const WeftZone *zone = row->item =
        &weft_zones_row(&row->trace->zones, row->part)->zones[row->index];
    row->thread = zone->thread;
    row->range = zone->range;
    return true;
}

static WeftSqlValue get_zone_name(const WeftSqlRow *row)
{
    return weft_sql_text(weft_zones_name(&row->trace->zones, ((const WeftZone *)row->item)->name));
}

static WeftSqlValue is_cut(const WeftSqlRow *row)
{
    const WeftZone *zone = row->item;
    return weft_sql_integer(zone->is_cut ||
                            weft_range_length(row->range) < weft_range_length(zone->range));
}

static const WeftSqlColumn zone_columns[] = {
    WEFT_SQL_COLUMN("name", TEXT, get_zone_name, "its name"),
    WEFT_SQL_TID("the thread that it was on", WEFT_SQL_KEY),
    WEFT_SQL_THREAD(WEFT_SQL_KEY),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_MEMBER("depth", WeftZone, depth, "how many zones are around it"),
    WEFT_SQL_MEMBER("is_frame", WeftZone, is_frame, "whether it lies between two frame marks"),
    WEFT_SQL_COLUMN("is_cut", INTEGER, is_cut, "whether its start or its end is missing"),
    {0},
};

const WeftSqlTable weft_sql_zones = {
    "zones",
    "each zone or frame that a program marked or a probe timed",
    zone_columns,
    count_zone_rows,
    slice_zones,
    read_zone,
    .typical_rows = 1e4,
    .is_timed = true,
    .is_by_thread = true,
};

static const WeftCounter *counter_of(const WeftTrace *trace, uint32_t part)
{
    return &g_array_index(trace->zones.counters, WeftCounter, part);
}

static uint32_t count_counters(WeftSqlSource *source)
{
    return source->trace->zones.counters->len;
}

static WeftSlice slice_points(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    return weft_counter_slice(counter_of(source->trace, part), range);
}

static bool read_point(WeftSqlRow *row)
{
    const WeftCounter *counter = counter_of(row->trace, row->part);
    const WeftCounterPoint *point = row->item =
        &g_array_index(counter->points, WeftCounterPoint, row->index);
    row->process = counter->process;
    row->range = (WeftRange){point->time, point->time};
    return true;
}

static WeftSqlValue get_counter_name(const WeftSqlRow *row)
{
    return weft_sql_text(
        weft_zones_name(&row->trace->zones, counter_of(row->trace, row->part)->name));
}

static const WeftSqlColumn counter_columns[] = {
    WEFT_SQL_INSTANT("when it was reported"),
    WEFT_SQL_COLUMN("name", TEXT, get_counter_name, "the counter", WEFT_SQL_KEY),
    WEFT_SQL_MEMBER("value", WeftCounterPoint, value, "its value from then on"),
    WEFT_SQL_COLUMN("pid", INTEGER, weft_sql_pid, "the process that reported it", WEFT_SQL_KEY),
    {0},
};

const WeftSqlTable weft_sql_counters = {
    "counters",          "each value that a program reported for a counter",
    counter_columns,     count_counters,
    slice_points,        read_point,
    .typical_rows = 1e4, .is_timed = true,
};

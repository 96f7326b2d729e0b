/* The tables `track_spans` and `track_values`, whose parts are the trace's series. */
#include "analysis/query/system/totals.h"
#include "analysis/sql/tables/columns.h"

static uint32_t count_series(WeftSqlSource *source)
{
    return source->trace->series.count;
}

static const WeftSeries *series_of(const WeftSqlRow *row)
{
    return &row->trace->series.all[row->part];
}

static void read_owner(WeftSqlRow *row)
{
    const WeftSeries *series = series_of(row);
    const WeftOwnerKind kind = weft_series_type(series->kind)->owner;
    if (kind == WEFT_OWNER_CPU)
        row->cpu = series->owner;
    else if (kind == WEFT_OWNER_THREAD)
        row->thread = series->owner;
}

static WeftSqlValue get_kind(const WeftSqlRow *row)
{
    return weft_sql_text(weft_series_type(series_of(row)->kind)->name);
}

static WeftSqlValue get_device(const WeftSqlRow *row)
{
    return weft_sql_text(*series_of(row)->device ? series_of(row)->device : NULL);
}

static WeftSqlValue get_unit(const WeftSqlRow *row)
{
    return weft_sql_text(weft_series_type(series_of(row)->kind)->unit);
}

#define TRACK_COLUMNS(kinds)                                                                       \
    WEFT_SQL_COLUMN("kind", TEXT, get_kind, kinds, WEFT_SQL_KEY),                                  \
        WEFT_SQL_COLUMN("cpu", INTEGER, weft_sql_cpu, "the CPU that it belongs to", WEFT_SQL_KEY), \
        WEFT_SQL_COLUMN("device", TEXT, get_device, "or else its disk, ring or other track",       \
                        WEFT_SQL_KEY)

static WeftSlice slice_spans(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    const WeftSeries *series = &source->trace->series.all[part];
    /* Priorities have a table of their own. */
    return series->spans && series->kind != WEFT_SERIES_PRIORITY ? weft_series_slice(series, range)
                                                                 : (WeftSlice){0};
}

static bool read_span(WeftSqlRow *row)
{
    const WeftSeriesSpan *span = row->item = &series_of(row)->spans[row->index];
    row->range = span->range;
    row->thread = span->thread;
    read_owner(row);
    return true;
}

static WeftSqlValue get_name(const WeftSqlRow *row)
{
    const char *name = ((const WeftSeriesSpan *)row->item)->name;
    return weft_sql_text(*name ? name : NULL);
}

static WeftSqlValue get_self_time(const WeftSqlRow *row)
{
    return weft_sql_integer(weft_series_own_time(row->trace, series_of(row), row->range));
}

static WeftSqlValue get_queued(const WeftSqlRow *row)
{
    const WeftSeriesSpan *span = row->item;
    return weft_sql_integer_if(series_of(row)->has_queue, span->range.from - span->queued);
}

static WeftSqlValue get_span_value(const WeftSqlRow *row)
{
    return weft_sql_integer_if(weft_series_type(series_of(row)->kind)->unit != NULL,
                               ((const WeftSeriesSpan *)row->item)->value);
}

static WeftSqlValue get_waiter_tid(const WeftSqlRow *row)
{
    WeftSqlRow waiter = *row;
    waiter.thread = ((const WeftSeriesSpan *)row->item)->waiter;
    return weft_sql_tid(&waiter);
}

static WeftSqlValue is_cut(const WeftSqlRow *row)
{
    const WeftSeriesSpan *span = row->item;
    return weft_sql_integer(span->flags & WEFT_SPAN_CUT ||
                            weft_range_length(row->range) < weft_range_length(span->range));
}

static WeftSqlValue is_continued(const WeftSqlRow *row)
{
    return weft_sql_integer((((const WeftSeriesSpan *)row->item)->flags & WEFT_SPAN_CONTINUED) !=
                            0);
}

static const WeftSqlColumn span_columns[] = {
    TRACK_COLUMNS("irq, softirq, workqueue, idle, block, gpu, vblank or slices"),
    WEFT_SQL_COLUMN("name", TEXT, get_name, "its handler, work function, idle state or operation"),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_COLUMN("self_ns", INTEGER, get_self_time,
                    "its duration without the interrupts that came on top of it"),
    WEFT_SQL_COLUMN("queued_ns", INTEGER, get_queued, "how long it waited before it began"),
    WEFT_SQL_COLUMN("bytes", INTEGER, get_span_value, "the size of a block request"),
    WEFT_SQL_TID("the thread that submitted it, or that it ran on top of", WEFT_SQL_PLAIN),
    WEFT_SQL_THREAD(WEFT_SQL_PLAIN),
    WEFT_SQL_COLUMN("waiter_tid", INTEGER, get_waiter_tid, "the thread whose wait it ended"),
    WEFT_SQL_COLUMN("is_cut", INTEGER, is_cut, "whether its start or its end is missing"),
    WEFT_SQL_COLUMN("is_continued", INTEGER, is_continued,
                    "whether it is a further part of one that was preempted"),
    {0},
};

const WeftSqlTable weft_sql_track_spans = {
    "track_spans",
    "each interrupt, softirq, work item, idle state, block request, GPU job or vblank",
    span_columns,
    count_series,
    slice_spans,
    read_span,
    .typical_rows = 1e5,
    .is_timed = true,
};

static WeftSlice slice_values(WeftSqlSource *source, uint32_t part, WeftRange range)
{
    const WeftSeries *series = &source->trace->series.all[part];
    return series->points ? weft_series_slice(series, range) : (WeftSlice){0};
}

static bool read_value(WeftSqlRow *row)
{
    const WeftSeries *series = series_of(row);
    const WeftCounterPoint *point = row->item = &series->points[row->index];
    const int64_t end = row->index + 1 < series->count ? point[1].time : row->trace->range.to;
    row->range = (WeftRange){point->time, MAX(point->time, end)};
    read_owner(row);
    return point->value != WEFT_VALUE_UNKNOWN;
}

static const WeftSqlColumn value_columns[] = {
    TRACK_COLUMNS("frequency, block-depth, gpu-depth, clock or counter"),
    WEFT_SQL_RANGE(WEFT_SQL_TIME),
    WEFT_SQL_MEMBER("value", WeftCounterPoint, value, "its value for that time"),
    WEFT_SQL_COLUMN("unit", TEXT, get_unit, "such as kHz"),
    {0},
};

const WeftSqlTable weft_sql_track_values = {
    "track_values",
    "each stretch of time in which a frequency or a queue's depth had one value",
    value_columns,
    count_series,
    slice_values,
    read_value,
    .typical_rows = 1e4,
    .is_timed = true,
};

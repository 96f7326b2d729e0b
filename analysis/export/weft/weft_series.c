/* Writes the series as they were concluded, since a crop or a scrub takes away their evidence. */
#include "analysis/export/weft/weft_copy.h"

static int32_t tid_of(const WeftTrace *trace, uint32_t thread)
{
    return thread == WEFT_NONE ? 0 : trace->threads[thread].kernel_tid;
}

static void copy_row(WeftCopy *copy, const WeftSeries *series, uint32_t row)
{
    const WeftSeriesType *type = weft_series_type(series->kind);
    const WeftSeriesSpan span = weft_series_row(series, row, copy->range);
    const bool is_known = span.value != WEFT_VALUE_UNKNOWN;
    const WeftSpanRecord record = {
        .time = span.range.from,
        .kind = type->name,
        .cpu = type->owner == WEFT_OWNER_CPU ? series->owner : 0,
        .duration = series->spans ? weft_range_length(span.range) : 0,
        .name = span.name,
        .tid = tid_of(copy->trace, type->owner == WEFT_OWNER_THREAD ? series->owner : span.thread),
        .value = is_known ? span.value : 0,
        .device = series->device,
        .queue_time = span.range.from - span.queued,
        .waiter_tid = tid_of(copy->trace, span.waiter),
        .flags = span.flags | (is_known ? 0 : WEFT_SPAN_UNKNOWN),
    };
    if (span.range.to >= span.range.from)
        WEFT_COPY_ADD(copy, SPAN, .span = record);
}

void weft_copy_series(WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    /* The trace may end with an event. */
    const WeftRange range = {copy->range.from,
                             copy->range.to + (copy->range.to >= trace->range.to)};
    for (uint32_t i = 0; i < trace->series.count; i++) {
        const WeftSeries *series = &trace->series.all[i];
        const WeftSeriesType *type = weft_series_type(series->kind);
        if ((type->flags & WEFT_SERIES_IS_DERIVED) ||
            (copy->request->scrub && (type->flags & WEFT_SERIES_IS_PRIVATE)))
            continue;
        const WeftSlice slice = weft_series_slice(series, range);
        const WeftSlice due =
            WEFT_COPY_DUE(copy, slice, row,
                          series->spans ? series->spans[row].range.from : series->points[row].time);
        for (uint32_t row = due.first; row < due.end; row++)
            copy_row(copy, series, row);
    }
}

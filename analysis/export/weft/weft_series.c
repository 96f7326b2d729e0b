/* Writes the series as they were concluded, since a crop or a scrub takes away their evidence. */
#include "analysis/export/weft/weft_copy.h"

static int32_t tid_of(const WeftTrace *trace, uint32_t thread)
{
    return thread == WEFT_NONE ? 0 : trace->threads[thread].kernel_tid;
}

static void copy_point(WeftCopy *copy, const WeftCounterPoint *point, WeftSpanRecord record)
{
    const bool is_known = point->value != WEFT_VALUE_UNKNOWN;
    record.time = MAX(point->time, copy->range.from);
    record.value = is_known ? point->value : 0;
    record.flags = is_known ? 0 : WEFT_SPAN_UNKNOWN;
    WEFT_COPY_ADD(copy, SPAN, .span = record);
}

static void copy_span(WeftCopy *copy, const WeftSeriesSpan *span, WeftSpanRecord record)
{
    if (span->range.from < copy->range.from && span->range.to <= copy->range.from)
        return;
    const WeftRange kept = weft_range_intersect(span->range, copy->range);
    const bool is_cut = weft_range_length(kept) < weft_range_length(span->range);
    record.time = kept.from;
    record.duration = weft_range_length(kept);
    record.queue_time = kept.from - MAX(span->queued, copy->range.from);
    record.name = span->name;
    record.value = span->value;
    record.flags = span->flags | (is_cut ? WEFT_SPAN_CUT : 0);
    if (record.tid == 0)
        record.tid = tid_of(copy->trace, span->thread);
    if (kept.to == span->range.to)
        record.waiter_tid = tid_of(copy->trace, span->waiter);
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
        if ((type->flags & WEFT_SERIES_IS_DEPTH) ||
            (copy->request->scrub && (type->flags & WEFT_SERIES_IS_PRIVATE)))
            continue;
        const WeftSpanRecord owner = {
            .kind = type->name,
            .cpu = type->owner == WEFT_OWNER_CPU ? series->owner : 0,
            .tid = type->owner == WEFT_OWNER_THREAD ? tid_of(trace, series->owner) : 0,
            .device = series->device,
        };
        const WeftSlice slice = weft_series_slice(series, range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            if (series->points)
                copy_point(copy, &series->points[k], owner);
            else
                copy_span(copy, &series->spans[k], owner);
        }
    }
}

/* Writes the tracks of CPUs and devices. */
#include "analysis/export/pftrace/writer.h"

/* Points in a packet. */
#define BUNDLE_SIZE 4096

/* As ftrace's events, for which Perfetto has tracks of its own. They cannot say "unknown". */
static void put_frequency(Writer *writer, const WeftSeries *series, WeftSlice slice)
{
    GByteArray *packet = writer->packet;
    for (uint32_t first = slice.first; first < slice.end; first += BUNDLE_SIZE) {
        const guint start = weft_pftrace_begin(writer, -1, PACKET_FTRACE_EVENTS);
        weft_proto_put_number(packet, BUNDLE_CPU, series->owner);
        for (uint32_t i = first; i < MIN(first + BUNDLE_SIZE, slice.end); i++) {
            const WeftCounterPoint *point = &series->points[i];
            if (point->value == WEFT_VALUE_UNKNOWN)
                continue;
            const guint event = weft_proto_open(packet, BUNDLE_EVENT);
            weft_proto_put_number(packet, FTRACE_TIME,
                                  (uint64_t)MAX(point->time, writer->scope->range.from));
            weft_proto_put_number(packet, FTRACE_PID, 0);
            const guint inner = weft_proto_open(packet, FTRACE_CPU_FREQUENCY);
            weft_proto_put_number(packet, POWER_STATE, (uint64_t)point->value);
            weft_proto_put_number(packet, POWER_CPU, series->owner);
            weft_proto_close(packet, inner);
            weft_proto_close(packet, event);
        }
        weft_pftrace_end(writer, start);
    }
}

static char *title_of(const WeftTrace *trace, const WeftSeries *series)
{
    const WeftSeriesType *type = weft_series_type(series->kind);
    if (type->owner == WEFT_OWNER_CPU)
        return g_strdup_printf("CPU %u %s", series->owner, type->label);
    if (type->owner == WEFT_OWNER_THREAD)
        return g_strdup_printf("%s %s", trace->threads[series->owner].name, type->label);
    return type->flags & WEFT_SERIES_IS_PRIVATE
               ? g_strdup(series->device)
               : g_strdup_printf("%s %s", series->device, type->label);
}

static void put_points(Writer *writer, const WeftSeries *series, WeftSlice slice, const char *title)
{
    const char *unit = weft_series_type(series->kind)->unit;
    const TrackRef track = {.uuid = weft_pftrace_add_track(writer, 0, title, unit ? unit : "")};
    for (uint32_t i = slice.first; i < slice.end; i++)
        if (series->points[i].value != WEFT_VALUE_UNKNOWN)
            weft_pftrace_put_value(writer, track, series->points[i].time, series->points[i].value);
}

/* Slices on one track must nest, so each row of spans is a track. Perfetto draws tracks of one name
 * together. */
static void put_spans(Writer *writer, const WeftSeries *series, WeftSlice slice, const char *title)
{
    const WeftSeriesType *type = weft_series_type(series->kind);
    const bool is_instant = type->flags & WEFT_SERIES_IS_INSTANT;
    g_autofree TrackRef *rows = g_new0(TrackRef, series->row_count);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftSeriesSpan *span = &series->spans[i];
        if (span->range.to < writer->scope->range.from)
            continue;
        TrackRef *track = &rows[span->row];
        if (!track->uuid)
            track->uuid = weft_pftrace_add_track(writer, 0, title, NULL);
        const guint start = weft_pftrace_begin_event(writer, *track, span->range.from,
                                                     is_instant ? TYPE_INSTANT : TYPE_BEGIN,
                                                     *span->name ? span->name : type->item);
        if (type->unit)
            weft_pftrace_annotate(writer, type->unit, NULL, span->value);
        if (span->queued < span->range.from)
            weft_pftrace_annotate(writer, "queued_ns", NULL, span->range.from - span->queued);
        weft_pftrace_end(writer, start);
        if (!is_instant)
            weft_pftrace_put_event(writer, *track, span->range.to, TYPE_END, NULL);
    }
}

void weft_pftrace_put_series(Writer *writer)
{
    const WeftSeriesSet *set = &writer->trace->series;
    for (uint32_t index = 0; index < set->count; index++) {
        const WeftSeries *series = &set->all[index];
        const WeftSlice slice = weft_series_slice(series, writer->scope->range);
        if (slice.first == slice.end ||
            (weft_series_type(series->kind)->owner == WEFT_OWNER_THREAD &&
             !writer->scope->has_thread[series->owner]))
            continue;
        g_autofree char *title = title_of(writer->trace, series);
        if (series->kind == WEFT_SERIES_FREQUENCY)
            put_frequency(writer, series, slice);
        else if (series->points)
            put_points(writer, series, slice, title);
        else
            put_spans(writer, series, slice, title);
    }
}

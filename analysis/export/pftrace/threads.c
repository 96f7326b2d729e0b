/* Writes track events: each thread's zones and waits, and the program's counters. */
#include "analysis/export/ftrace/schedule.h"
#include "analysis/export/pftrace/writer.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/model/index/search.h"

/* The ids of all other tracks count up from after these. */
static uint64_t thread_track(uint32_t thread)
{
    return thread + UINT64_C(1);
}

static void describe_thread(Writer *writer, uint32_t index)
{
    const WeftThread *thread = &writer->trace->threads[index];
    GByteArray *packet = writer->packet;
    const guint start = weft_pftrace_begin(writer, weft_pftrace_known_since(writer, thread),
                                           PACKET_TRACK_DESCRIPTOR);
    weft_proto_put_number(packet, TRACK_UUID, thread_track(index));
    const guint owner = weft_proto_open(packet, TRACK_THREAD);
    weft_proto_put_number(packet, THREAD_PID, (uint64_t)weft_schedule_pid(writer->trace, thread));
    weft_proto_put_number(packet, THREAD_TID, (uint64_t)thread->tid);
    weft_proto_close(packet, owner);
    weft_pftrace_end(writer, start);
}

static void put_wait(Writer *writer, TrackRef track, const WeftThread *thread, const WeftWait *wait)
{
    const WeftTrace *trace = writer->trace;
    const WeftRange span = weft_track_interval(&thread->track, wait->interval);
    if (weft_range_length(weft_range_intersect(span, writer->scope->range)) == 0)
        return;
    const WeftReason reason = thread->track.reason[wait->interval];
    g_autofree char *name =
        weft_summary_describe_wait(trace, reason, wait->lock, weft_wait_object(thread, wait));
    const guint start = weft_pftrace_begin_event(writer, track, span.from, TYPE_BEGIN, name);
    weft_pftrace_annotate_text(writer, "reason", weft_reason_name(reason));
    weft_pftrace_annotate_text(writer, "object", weft_wait_object(thread, wait));
    if (wait->waker_kind != WEFT_WAKER_NONE)
        weft_pftrace_annotate_text(writer, "woken_by", weft_waker_kind_name(wait->waker_kind));
    /* A storm's borrowed stacks are only estimates. */
    if (!(wait->flags & WEFT_WAIT_ESTIMATED))
        weft_pftrace_annotate_stack(writer, "stack", weft_place_trim(&trace->stacks, wait->stack));
    weft_pftrace_end(writer, start);
    weft_pftrace_put_event(writer, track, span.to, TYPE_END, NULL);
}

static int compare_zones(gconstpointer left, gconstpointer right)
{
    const WeftZone *a = left, *b = right;
    return a->range.from != b->range.from ? WEFT_COMPARE(a->range.from, b->range.from)
                                          : WEFT_COMPARE(a->depth, b->depth);
}

/* Begins and ends must come in the order in which they nest. */
static void put_nested(Writer *writer, TrackRef track, GArray *zones)
{
    g_array_sort(zones, compare_zones);
    const WeftZone *open[WEFT_MAX_ZONE_DEPTH + 1];
    size_t depth = 0;
    for (guint i = 0; i <= zones->len; i++) {
        const WeftZone *zone = i < zones->len ? &g_array_index(zones, WeftZone, i) : NULL;
        while (depth > 0 && (!zone || open[depth - 1]->depth >= zone->depth ||
                             open[depth - 1]->range.to < zone->range.to))
            weft_pftrace_put_event(writer, track, open[--depth]->range.to, TYPE_END, NULL);
        if (zone) {
            open[depth++] = zone;
            weft_pftrace_put_event(writer, track, zone->range.from, TYPE_BEGIN,
                                   weft_zones_name(&writer->trace->zones, zone->name));
        }
    }
    g_array_set_size(zones, 0);
}

/* A thread's rows of frames come before those of its zones. */
static void put_zones(Writer *writer, uint32_t thread)
{
    const WeftZones *all = &writer->trace->zones;
    const WeftSlice rows = weft_zones_thread_rows(all, thread);
    g_autoptr(GArray) zones = g_array_new(FALSE, FALSE, sizeof(WeftZone));
    for (uint32_t i = rows.first; i < rows.end; i++) {
        const WeftZoneRow *row = weft_zones_row(all, i);
        const WeftSlice slice = weft_zone_row_slice(row, writer->scope->range);
        g_array_append_vals(zones, row->zones + slice.first, slice.end - slice.first);
        if (zones->len > 0 && row->zones->is_frame)
            put_nested(writer,
                       (TrackRef){.uuid = weft_pftrace_add_track(
                                      writer, thread_track(thread),
                                      weft_zones_name(all, row->zones->name), NULL)},
                       zones);
    }
    put_nested(writer, (TrackRef){.uuid = thread_track(thread)}, zones);
}

static void put_thread(Writer *writer, uint32_t index)
{
    const WeftThread *thread = &writer->trace->threads[index];
    describe_thread(writer, index);
    put_zones(writer, index);
    const WeftSlice waits = weft_thread_waits(thread, writer->scope->range);
    if (waits.first == waits.end)
        return;
    const TrackRef track = {weft_pftrace_add_track(writer, thread_track(index), "Waits", NULL),
                            true};
    for (uint32_t i = waits.first; i < waits.end; i++)
        put_wait(writer, track, thread, &thread->waits[i]);
}

static void put_counter(Writer *writer, const WeftCounter *counter)
{
    const WeftSlice points = weft_counter_slice(counter, writer->scope->range);
    if (points.first == points.end)
        return;
    const TrackRef track = {
        .uuid = weft_pftrace_add_track(writer, thread_track(counter->thread),
                                       weft_zones_name(&writer->trace->zones, counter->name), "")};
    for (uint32_t i = points.first; i < points.end; i++) {
        const WeftCounterPoint *point = &g_array_index(counter->points, WeftCounterPoint, i);
        weft_pftrace_put_value(writer, track, point->time, point->value);
    }
}

void weft_pftrace_put_threads(Writer *writer)
{
    g_autoptr(GArray) threads = weft_summary_threads(writer->scope);
    for (guint i = 0; i < threads->len; i++)
        put_thread(writer, g_array_index(threads, uint32_t, i));
    const GArray *counters = writer->trace->zones.counters;
    for (guint i = 0; i < counters->len; i++)
        if (writer->scope->has_thread[g_array_index(counters, WeftCounter, i).thread])
            put_counter(writer, &g_array_index(counters, WeftCounter, i));
}

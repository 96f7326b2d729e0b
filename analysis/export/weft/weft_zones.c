/* Writes zones, frames and counters as the marks that give them back. */
#include "analysis/export/weft/weft_copy.h"

static void add_mark(WeftCopy *copy, uint32_t thread, uint32_t name, WeftMarkRecord mark)
{
    mark.tid = copy->trace->threads[thread].kernel_tid;
    if (mark.kind != WEFT_MARK_END)
        mark.name = weft_scrub_text(copy->scrub, weft_zones_name(&copy->trace->zones, name));
    WEFT_COPY_ADD(copy, MARK, .mark = mark);
}

static bool is_inside(const WeftCopy *copy, const WeftZone *frame)
{
    return frame->range.from >= copy->range.from && frame->range.to <= copy->range.to;
}

static void copy_frames(WeftCopy *copy, const WeftZoneRow *row)
{
    const WeftSlice slice = weft_zone_row_slice(row, copy->range);
    const WeftSlice due = WEFT_COPY_DUE(copy, slice, i, row->zones[i].range.from);
    for (uint32_t i = due.first; i < due.end; i++) {
        const WeftZone *frame = &row->zones[i];
        const WeftRange range = frame->range;
        if (!is_inside(copy, frame))
            continue;
        if (i == slice.first || frame[-1].range.to != range.from || !is_inside(copy, frame - 1))
            add_mark(copy, frame->thread, frame->name,
                     (WeftMarkRecord){range.from, .kind = WEFT_MARK_FRAME, .flags = WEFT_MARK_CUT});
        add_mark(copy, frame->thread, frame->name,
                 (WeftMarkRecord){range.to, .kind = WEFT_MARK_FRAME});
    }
}

/* Writes the zones of `rows[0]` that end by `until`, each around those inside it. `next` has each
 * row's first zone that is not yet written. */
static void copy_nested(WeftCopy *copy, const WeftZoneRow *rows, WeftSlice *next, uint32_t count,
                        int64_t until)
{
    for (; count > 0 && next->first < next->end; next->first++) {
        const WeftZone *zone = &rows->zones[next->first];
        if (zone->range.to > until)
            return;
        const WeftRange kept = weft_range_intersect(zone->range, copy->range);
        const bool is_cut =
            zone->is_cut || weft_range_length(kept) < weft_range_length(zone->range);
        add_mark(copy, zone->thread, zone->name,
                 (WeftMarkRecord){kept.from, .kind = WEFT_MARK_BEGIN});
        copy_nested(copy, rows + 1, next + 1, count - 1, zone->range.to);
        add_mark(
            copy, zone->thread, zone->name,
            (WeftMarkRecord){kept.to, .kind = WEFT_MARK_END, .flags = is_cut ? WEFT_MARK_CUT : 0});
    }
}

static void copy_thread(WeftCopy *copy, uint32_t thread)
{
    const WeftZones *zones = &copy->trace->zones;
    WeftSlice rows = weft_zones_thread_rows(zones, thread);
    for (; rows.first < rows.end && weft_zones_row(zones, rows.first)->zones->is_frame;
         rows.first++)
        copy_frames(copy, weft_zones_row(zones, rows.first));
    const uint32_t count = rows.end - rows.first;
    if (count == 0)
        return;

    /* An outermost zone is written whole in the step in which it starts. */
    const WeftZoneRow *nested = weft_zones_row(zones, rows.first);
    const WeftSlice outermost = weft_zone_row_slice(nested, copy->range);
    g_autofree WeftSlice *next = g_new(WeftSlice, count);
    next[0] = WEFT_COPY_DUE(copy, outermost, i, nested->zones[i].range.from);
    const int64_t written_until =
        next->first > outermost.first ? nested->zones[next->first - 1].range.to : INT64_MIN;
    for (uint32_t depth = 1; depth < count; depth++) {
        const WeftSlice all = weft_zone_row_slice(&nested[depth], copy->range);
        const uint32_t written =
            WEFT_BISECT(i, all.end, nested[depth].zones[i].range.to <= written_until);
        next[depth] = (WeftSlice){MAX(all.first, written), all.end};
    }
    copy_nested(copy, nested, next, count, INT64_MAX);
}

static void copy_counter(WeftCopy *copy, const WeftCounter *counter)
{
    const WeftCounterPoint *points = (const WeftCounterPoint *)counter->points->data;
    const WeftProcess *process = &copy->trace->processes[counter->process];
    WeftSlice slice = weft_counter_slice(counter, copy->range);
    /* The last point before the range gives the value at its start. */
    slice.first -= slice.first > 0;
    const WeftSlice due = WEFT_COPY_DUE(copy, slice, i, points[i].time);
    uint32_t teller = 0;
    for (uint32_t i = due.first; i < due.end; i++) {
        const WeftCounterPoint *point = &points[i];
        const int64_t time = MAX(point->time, copy->range.from);
        while (teller + 1 < process->thread_count &&
               weft_thread_life(&copy->trace->threads[process->threads[teller]]).to < time)
            teller++;
        add_mark(copy, process->threads[teller], counter->name,
                 (WeftMarkRecord){time, .kind = WEFT_MARK_COUNTER, .value = point->value});
    }
}

void weft_copy_zones(WeftCopy *copy)
{
    const WeftTrace *trace = copy->trace;
    const bool takes_all = !copy->request->scrub && !copy->request->is_narrowed;
    for (uint32_t i = 0; trace->zones.rows->len > 0 && i < trace->thread_count; i++) {
        if (takes_all || copy->request->scope->has_thread[i])
            copy_thread(copy, i);
    }
    for (guint i = 0; i < trace->zones.counters->len; i++) {
        const WeftCounter *counter = &g_array_index(trace->zones.counters, WeftCounter, i);
        if (takes_all || copy->scrub->is_told[counter->process])
            copy_counter(copy, counter);
    }
}

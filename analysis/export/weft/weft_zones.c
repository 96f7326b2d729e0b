/* Writes zones, frames and counters as the marks that give them back. */
#include "analysis/export/weft/weft_copy.h"

static void add_mark(WeftCopy *copy, uint32_t thread, uint32_t name, WeftMarkRecord mark)
{
    mark.tid = copy->trace->threads[thread].kernel_tid;
    if (mark.kind != WEFT_MARK_END)
        mark.name = weft_scrub_text(copy->scrub, weft_zones_name(&copy->trace->zones, name));
    WEFT_COPY_ADD(copy, MARK, .mark = mark);
}

static void copy_frames(WeftCopy *copy, const WeftZoneRow *row)
{
    const WeftSlice slice = weft_zone_row_slice(row, copy->range);
    int64_t last = INT64_MIN;
    for (const WeftZone *frame = row->zones + slice.first; frame < row->zones + slice.end;
         frame++) {
        const WeftRange range = frame->range;
        if (range.from < copy->range.from || range.to > copy->range.to)
            continue;
        if (range.from != last)
            add_mark(copy, frame->thread, frame->name,
                     (WeftMarkRecord){range.from, .kind = WEFT_MARK_FRAME, .flags = WEFT_MARK_CUT});
        add_mark(copy, frame->thread, frame->name,
                 (WeftMarkRecord){range.to, .kind = WEFT_MARK_FRAME});
        last = range.to;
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
    g_autofree WeftSlice *next = g_new(WeftSlice, count);
    for (uint32_t i = 0; i < count; i++)
        next[i] = weft_zone_row_slice(weft_zones_row(zones, rows.first + i), copy->range);
    if (count > 0)
        copy_nested(copy, weft_zones_row(zones, rows.first), next, count, INT64_MAX);
}

static void copy_counter(WeftCopy *copy, const WeftCounter *counter)
{
    const WeftSlice slice = weft_counter_slice(counter, copy->range);
    const WeftProcess *process = &copy->trace->processes[counter->process];
    uint32_t teller = 0;
    /* The last point before the range gives the value at its start. */
    for (uint32_t i = slice.first - (slice.first > 0); i < slice.end; i++) {
        const WeftCounterPoint *point = &g_array_index(counter->points, WeftCounterPoint, i);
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

/* Turns the drafts into the trace's series, without what the trace cannot vouch for. */
#include "analysis/import/machine/series/series.h"

#include "analysis/import/machine/passes/passes.h"

/* Spans may overlap without limit, and any sum of them must fit in 64 bits. This is 73 years. */
#define MAX_TOTAL_SPAN_TIME (INT64_C(1) << 61)

static bool overlaps_gap(const GArray *gaps, WeftRange range)
{
    const WeftRange *all = (const WeftRange *)gaps->data;
    const uint32_t next = WEFT_BISECT(i, gaps->len, all[i].to <= range.from);
    return next < gaps->len && all[next].from < range.to;
}

static uint32_t find_thread(const WeftTrace *trace, uint32_t tid, int64_t time)
{
    return is_valid_tid((int32_t)tid) ? weft_trace_find_thread(trace, (int32_t)tid, time)
                                      : WEFT_NONE;
}

/* Keeps the waiter only if it was blocked when the span ended, and explains its wait. */
static void join_waiter(WeftTrace *trace, WeftSeriesSpan *span, WeftReason reason)
{
    span->waiter = find_thread(trace, span->waiter, span->range.to);
    if (span->waiter == WEFT_NONE)
        return;
    WeftTrack *track = &trace->threads[span->waiter].track;
    const uint32_t interval = weft_track_find(track, span->range.to - 1);
    if (interval == WEFT_NONE || !weft_state_is_blocked(track->state[interval])) {
        span->waiter = WEFT_NONE;
        return;
    }
    if (track->reason[interval] == WEFT_REASON_UNKNOWN && reason != WEFT_REASON_NONE)
        track->reason[interval] = (uint8_t)reason;
}

/* Gives each run of the span's thread to the CPU that it was on. Returns false if the trace does
 * not show the thread running at its start, and the span must stay whole. */
static bool split_span(WeftMachine *machine, WeftSeriesKind kind, const WeftSeriesSpan *span)
{
    if (span->thread == WEFT_NONE)
        return false;
    const WeftTrack *track = &machine->trace->threads[span->thread].track;
    const WeftSlice slice = weft_track_slice(track, span->range);
    if (slice.end - slice.first <= 1)
        return false;
    WeftSeriesSpan part = *span;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        part.range = weft_range_intersect(span->range, weft_track_interval(track, i));
        part.queued = part.range.from;
        if (track->state[i] != WEFT_STATE_RUNNING || weft_range_length(part.range) == 0 ||
            track->detail[i] >= machine->trace->cpu_count)
            continue;
        g_array_append_val(weft_series_draft(machine, kind, track->detail[i], NULL)->rows, part);
        part.flags |= WEFT_SPAN_CONTINUED;
    }
    return true;
}

/* Puts the gathered spans back in the drafts, as they are to be in the trace. */
static void settle_spans(WeftMachine *machine, const Draft *gathered, const GArray *gaps)
{
    WeftTrace *trace = machine->trace;
    const WeftSeriesType *type = weft_series_type(gathered->kind);
    const bool is_serial = !gathered->is_stated && (type->flags & WEFT_SERIES_IS_SERIAL);
    const bool is_split = !gathered->is_stated && (type->flags & WEFT_SERIES_IS_PREEMPTIBLE);
    GArray *rows =
        weft_series_draft(machine, gathered->kind, gathered->owner, gathered->device)->rows;
    int64_t last_end = 0;
    for (guint i = 0; i < gathered->rows->len; i++) {
        WeftSeriesSpan span = g_array_index(gathered->rows, WeftSeriesSpan, i);
        if (is_serial)
            span.range.from = MIN(MAX(span.range.from, last_end), span.range.to);
        last_end = span.range.to;
        if (span.range.to < trace->range.from || span.range.from > trace->range.to ||
            (!gathered->is_stated && overlaps_gap(gaps, span.range)))
            continue;
        if (span.range.from < trace->range.from || span.range.to > trace->range.to)
            span.flags |= WEFT_SPAN_CUT;
        span.range = weft_range_intersect(span.range, trace->range);
        span.queued = MAX(span.queued, trace->range.from);
        if (span.range.to - span.queued > MAX_TOTAL_SPAN_TIME - machine->series->total_time)
            continue;
        machine->series->total_time += span.range.to - span.queued;
        span.thread = find_thread(trace, span.thread, span.queued);
        join_waiter(trace, &span, type->reason);
        if (!is_split || !split_span(machine, gathered->kind, &span))
            g_array_append_val(rows, span);
    }
}

/* Puts the points in order and inside the trace, and keeps only those that change the value. */
static void settle_points(GArray *rows, WeftRange range)
{
    g_array_sort(rows, weft_compare_times);
    WeftCounterPoint *points = (WeftCounterPoint *)rows->data;
    guint count = 0;
    for (guint i = 0; i < rows->len && points[i].time <= range.to; i++) {
        const WeftCounterPoint point = {MAX(points[i].time, range.from), points[i].value};
        count -= count > 0 && points[count - 1].time == point.time;
        if (point.value != (count > 0 ? points[count - 1].value : WEFT_VALUE_UNKNOWN))
            points[count++] = point;
    }
    g_array_set_size(rows, count);
}

/* Any CPU may have set the value in an event that was lost. */
static void doubt_points(GArray *rows, const GArray *gaps)
{
    for (guint i = 0; i < gaps->len; i++) {
        const WeftRange gap = g_array_index(gaps, WeftRange, i);
        const WeftCounterPoint unknown = {gap.from + 1, WEFT_VALUE_UNKNOWN};
        g_array_append_val(rows, unknown);
    }
}

/* Where buffers were overwritten, some CPUs' events start later than the trace. */
static int64_t start_of_all_cpus(const WeftTrace *trace)
{
    int64_t start = trace->range.from;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        const WeftCpuTrack *track = &trace->cpus[cpu].track;
        if (track->count > 1 && track->thread[0] == WEFT_CPU_UNKNOWN)
            start = MAX(start, weft_cpu_track_time(track, 1));
    }
    return start;
}

static GArray *count_depth(const WeftTrace *trace, const GArray *spans, const GArray *gaps)
{
    GArray *changes = g_array_sized_new(FALSE, FALSE, sizeof(WeftCounterPoint), 2 * spans->len + 1);
    g_array_append_vals(changes, &(WeftCounterPoint){start_of_all_cpus(trace), 0}, 1);
    for (guint i = 0; i < spans->len; i++) {
        const WeftSeriesSpan *span = &g_array_index(spans, WeftSeriesSpan, i);
        g_array_append_vals(changes, (WeftCounterPoint[]){{span->queued, 1}, {span->range.to, -1}},
                            2);
    }
    for (guint i = 0; i < gaps->len; i++) {
        const WeftRange gap = g_array_index(gaps, WeftRange, i);
        g_array_append_vals(changes, (WeftCounterPoint[]){{gap.from, 0}, {gap.to, 0}}, 2);
    }
    g_array_sort(changes, weft_compare_times);
    int64_t depth = 0;
    for (guint i = 0; i < changes->len; i++) {
        WeftCounterPoint *point = &g_array_index(changes, WeftCounterPoint, i);
        depth += point->value;
        point->value = overlaps_gap(gaps, (WeftRange){point->time, point->time + 1})
                           ? WEFT_VALUE_UNKNOWN
                           : depth;
    }
    return changes;
}

/* The kernel tells only of changes, and with some drivers not even of those. The recorder's
 * readings stand for the time before a CPU's first event. */
static void add_polled_frequencies(WeftMachine *machine)
{
    const WeftTrace *trace = machine->trace;
    g_autofree int64_t *first_events = g_new0(int64_t, trace->cpu_count);
    for (guint i = 0; i < trace->cpu_usage->len; i++) {
        const WeftCpuUsageRecord *usage = &g_array_index(trace->cpu_usage, WeftCpuUsageRecord, i);
        if (usage->khz == 0 || usage->cpu >= trace->cpu_count)
            continue;
        GArray *rows = weft_series_draft(machine, WEFT_SERIES_FREQUENCY, usage->cpu, NULL)->rows;
        if (first_events[usage->cpu] == 0)
            first_events[usage->cpu] =
                rows->len > 0 ? g_array_index(rows, WeftCounterPoint, 0).time : INT64_MAX;
        if (usage->time < first_events[usage->cpu])
            g_array_append_vals(rows, &(WeftCounterPoint){usage->time, usage->khz}, 1);
    }
}

/* Only a priority that changes is worth a series. */
static GArray *list_priorities(WeftTrace *trace, const WeftThread *thread)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftSeriesSpan));
    const WeftPriorities *priorities = &thread->priorities;
    for (uint32_t i = 0; i < priorities->count; i++) {
        const WeftPriority *step = &priorities->steps[i];
        const WeftRange held =
            weft_range_intersect(weft_thread_life(thread),
                                 (WeftRange){i > 0 ? step->since : 0,
                                             i + 1 < priorities->count ? step[1].since : MAX_TIME});
        const WeftSeriesSpan span = {
            held, held.from, .name = weft_trace_intern(trace, weft_priority_describe(*step).text),
            .thread = WEFT_NONE, .waiter = WEFT_NONE};
        if (weft_range_length(held) > 0 && *span.name)
            g_array_append_val(rows, span);
    }
    return g_array_set_size(rows, rows->len > 1 ? rows->len : 0);
}

/* Takes `rows`. */
static void add_series(GArray *all, const WeftTrace *trace, WeftSeries series, GArray *rows)
{
    const bool is_counter = weft_series_type(series.kind)->flags & WEFT_SERIES_IS_COUNTER;
    if (is_counter)
        settle_points(rows, trace->range);
    series.count = rows->len;
    void *data = g_array_free(rows, series.count == 0);
    if (series.count == 0)
        return;
    series.points = is_counter ? data : NULL;
    series.spans = is_counter ? NULL : data;
    weft_series_index(&series);
    g_array_append_val(all, series);
}

static void settle_drafts(WeftMachine *machine, const GArray *gaps)
{
    /* A span may be split among the drafts of other CPUs, so all are emptied first. */
    GArray *drafts = machine->series->drafts.rows;
    g_autoptr(GArray) gathered = g_array_new(FALSE, FALSE, sizeof(Draft));
    for (guint i = 0; i < drafts->len; i++) {
        Draft *draft = &g_array_index(drafts, Draft, i);
        if (!(weft_series_type(draft->kind)->flags & WEFT_SERIES_IS_COUNTER)) {
            g_array_append_vals(gathered, draft, 1);
            draft->rows = g_array_new(FALSE, FALSE, sizeof(WeftSeriesSpan));
        } else if (!draft->is_stated) {
            doubt_points(draft->rows, gaps);
        }
    }
    for (guint i = 0; i < gathered->len; i++) {
        const Draft *draft = &g_array_index(gathered, Draft, i);
        const bool has_cpu = weft_series_type(draft->kind)->owner == WEFT_OWNER_CPU;
        g_autoptr(GArray) own =
            weft_find_gaps(machine->trace, has_cpu ? draft->owner : WEFT_NO_CPU);
        settle_spans(machine, draft, own);
        g_array_unref(draft->rows);
    }
}

void weft_pass_build_series(WeftMachine *machine)
{
    WeftTrace *trace = machine->trace;
    weft_series_close(machine);
    if (!machine->series->is_stated[WEFT_SERIES_FREQUENCY])
        add_polled_frequencies(machine);
    g_autoptr(GArray) gaps = weft_find_gaps(trace, WEFT_NO_CPU);
    settle_drafts(machine, gaps);

    GArray *all = g_array_new(FALSE, FALSE, sizeof(WeftSeries));
    for (guint i = 0; i < machine->series->drafts.rows->len; i++) {
        Draft *draft = &g_array_index(machine->series->drafts.rows, Draft, i);
        const WeftSeries series = {draft->kind, draft->owner, .device = draft->device};
        const WeftSeries depth = {draft->kind + 1, draft->owner, .device = draft->device};
        if (draft->rows->len > 0 && depth.kind < WEFT_SERIES_KIND_COUNT &&
            (weft_series_type(depth.kind)->flags & WEFT_SERIES_IS_DEPTH))
            add_series(all, trace, depth, count_depth(trace, draft->rows, gaps));
        add_series(all, trace, series, g_steal_pointer(&draft->rows));
    }
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        if (trace->threads[i].priorities.count > 1)
            add_series(all, trace, (WeftSeries){WEFT_SERIES_PRIORITY, i, .device = ""},
                       list_priorities(trace, &trace->threads[i]));
    }
    trace->series.count = all->len;
    trace->series.all = (WeftSeries *)g_array_free(all, FALSE);
    weft_series_set_index(&trace->series);
}

void weft_pass_name_awaited_devices(WeftTrace *trace)
{
    for (uint32_t i = 0; i < trace->series.awaited_count; i++) {
        const WeftSpanRef awaited = trace->series.awaited[i];
        WeftThread *thread = &trace->threads[awaited.span->waiter];
        const uint32_t interval = weft_track_find(&thread->track, awaited.span->range.to - 1);
        if (interval == WEFT_NONE || !weft_state_is_blocked(thread->track.state[interval]) ||
            thread->track.reason[interval] != weft_series_type(awaited.series->kind)->reason)
            continue;
        if (!thread->objects)
            thread->objects = g_new0(const char *, thread->wait_count);
        const char **object = &thread->objects[weft_thread_wait_index(thread, interval)];
        *object = *object ? *object : awaited.series->device;
    }
}

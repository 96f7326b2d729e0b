#include "analysis/query/system/totals.h"

#include "analysis/model/index/row_set.h"
#include "analysis/model/index/search.h"
#include "analysis/query/system/cpu_walk.h"
#include "analysis/query/system/labels.h"

#include <math.h>

static void take_interrupt(const WeftCpuPiece *piece, void *data)
{
    WeftCpuTotals *totals = data;
    if (weft_cpu_piece_is_interrupt(piece))
        *(piece->thread == WEFT_CPU_IDLE      ? &totals->idle
          : piece->thread == WEFT_CPU_UNKNOWN ? &totals->unknown
                                              : &totals->running) -=
            weft_range_length(piece->range);
}

GArray *weft_scope_cpu_totals(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftCpuTotals));
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        const WeftSlice owned = weft_series_of_owner(&trace->series, WEFT_OWNER_CPU, cpu);
        if (!trace->cpus[cpu].is_online && owned.first == owned.end)
            continue;
        WeftCpuShares shares;
        weft_cpu_track_shares(&trace->cpus[cpu].track, trace->is_target, scope->range, &shares);
        const WeftSeries *frequency = weft_series_find(&trace->series, WEFT_SERIES_FREQUENCY, cpu);
        WeftCpuTotals totals = {
            .cpu = cpu,
            .running = shares.target + shares.other,
            .idle = shares.idle,
            .unknown = shares.unknown,
            .interrupts = weft_series_interrupts(&trace->series, cpu, scope->range),
            .mean_khz = frequency ? weft_series_mean(frequency, scope->range) : NAN,
        };
        if (totals.interrupts.irq + totals.interrupts.softirq > 0)
            weft_cpu_walk(trace, cpu, scope->range, take_interrupt, &totals);
        g_array_append_val(rows, totals);
    }
    return rows;
}

WeftInterruptTime weft_thread_interrupts(const WeftTrace *trace, uint32_t thread, WeftRange range)
{
    WeftInterruptTime sum = {0};
    if (!weft_series_has_interrupts(&trace->series))
        return sum;
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (track->state[i] != WEFT_STATE_RUNNING)
            continue;
        const WeftInterruptTime time =
            weft_series_interrupts(&trace->series, track->detail[i],
                                   weft_range_intersect(weft_track_interval(track, i), range));
        sum.irq += time.irq;
        sum.softirq += time.softirq;
    }
    return sum;
}

WeftInterruptTime weft_scope_interrupts(const WeftScope *scope)
{
    WeftInterruptTime sum = {0};
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftInterruptTime time =
            weft_thread_interrupts(scope->trace, scope->threads[i], scope->range);
        sum = (WeftInterruptTime){sum.irq + time.irq, sum.softirq + time.softirq};
    }
    return sum;
}

static bool is_in_scope(const WeftScope *scope, uint32_t thread)
{
    return thread != WEFT_NONE && scope->has_thread[thread];
}

GPtrArray *weft_scope_series(const WeftScope *scope)
{
    GPtrArray *all = g_ptr_array_new();
    for (uint32_t i = 0; i < scope->trace->series.count; i++) {
        WeftSeries *series = &scope->trace->series.all[i];
        const WeftSlice slice = weft_series_slice(series, scope->range);
        if (slice.end > slice.first &&
            (weft_series_type(series->kind)->owner != WEFT_OWNER_THREAD ||
             scope->has_thread[series->owner]))
            g_ptr_array_add(all, series);
    }
    return all;
}

/* A group while it is counted. Its key ends with its kind. */
typedef struct {
    WeftSpanGroup group;
    GArray *lengths; /* int64_t, as is the next */
    GArray *queueing;
} Counted;

int64_t weft_series_own_time(const WeftTrace *trace, const WeftSeries *series, WeftRange range)
{
    if (weft_series_type(series->kind)->owner != WEFT_OWNER_CPU || series->kind == WEFT_SERIES_IRQ)
        return weft_range_length(range);
    const WeftInterruptTime inside = weft_series_interrupts(&trace->series, series->owner, range);
    return weft_range_length(range) - inside.irq -
           (series->kind == WEFT_SERIES_SOFTIRQ ? 0 : inside.softirq);
}

static void count_span(const WeftScope *scope, WeftSpanRef reference, WeftRowSet *groups)
{
    const WeftSeriesSpan *span = reference.span;
    const WeftSeries *series = reference.series;
    const bool begins = span->range.from >= scope->range.from;
    if (!begins && span->range.to <= scope->range.from)
        return;
    const Counted fresh = {
        .group = {series->device, weft_series_span_name(scope->trace, reference), series->kind}};
    Counted *counted = weft_row_set_get(groups, &fresh);
    if (!counted->lengths) {
        counted->lengths = g_array_new(FALSE, FALSE, sizeof(int64_t));
        counted->queueing = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    WeftSpanGroup *group = &counted->group;
    const int64_t time =
        weft_series_own_time(scope->trace, series, weft_range_intersect(span->range, scope->range));
    group->time += time;
    group->in_scope += is_in_scope(scope, span->thread) ? time : 0;
    if (!begins)
        return;
    group->count += !(span->flags & WEFT_SPAN_CONTINUED);
    group->value = (int64_t)((uint64_t)group->value + (uint64_t)span->value);
    group->waits_ended += is_in_scope(scope, span->waiter);
    const int64_t length = weft_range_length(span->range);
    const int64_t queueing = span->range.from - span->queued;
    if (!(span->flags & WEFT_SPAN_CUT))
        g_array_append_val(counted->lengths, length);
    if (series->has_queue)
        g_array_append_val(counted->queueing, queueing);
}

/* Frees `lengths`. */
static void distribute(GArray *lengths, WeftDistribution *distribution)
{
    WeftDurations durations;
    weft_durations_init(&durations, lengths->len);
    for (guint i = 0; i < lengths->len; i++)
        weft_durations_add(&durations, g_array_index(lengths, int64_t, i));
    weft_durations_finish(&durations, distribution);
    g_array_unref(lengths);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    const WeftSpanGroup *left = a;
    const WeftSpanGroup *right = b;
    return left->kind != right->kind ? WEFT_COMPARE(left->kind, right->kind)
                                     : WEFT_COMPARE(right->time, left->time);
}

GArray *weft_scope_span_groups(const WeftScope *scope)
{
    g_autoptr(GPtrArray) all = weft_scope_series(scope);
    g_auto(WeftRowSet) groups;
    weft_row_set_init(&groups, sizeof(Counted),
                      offsetof(WeftSpanGroup, kind) + sizeof(WeftSeriesKind));
    for (guint i = 0; i < all->len; i++) {
        const WeftSeries *series = all->pdata[i];
        if (!series->spans)
            continue;
        const WeftSlice slice = weft_series_slice(series, scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++)
            count_span(scope, (WeftSpanRef){series, &series->spans[k]}, &groups);
    }
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftSpanGroup));
    for (guint i = 0; i < groups.rows->len; i++) {
        Counted *counted = &g_array_index(groups.rows, Counted, i);
        distribute(counted->lengths, &counted->group.lengths);
        distribute(counted->queueing, &counted->group.queueing);
        g_array_append_val(rows, counted->group);
    }
    g_array_sort(rows, compare_groups);
    return rows;
}

GArray *weft_scope_counter_totals(const WeftScope *scope)
{
    g_autoptr(GPtrArray) all = weft_scope_series(scope);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(WeftCounterTotals));
    for (guint i = 0; i < all->len; i++) {
        const WeftSeries *series = all->pdata[i];
        if (!series->points)
            continue;
        WeftCounterTotals totals = {series, weft_series_mean(series, scope->range), INT64_MAX,
                                    INT64_MIN};
        const WeftSlice slice = weft_series_slice(series, scope->range);
        for (uint32_t k = slice.first; k < slice.end; k++) {
            const int64_t value = series->points[k].value;
            totals.least = value == WEFT_VALUE_UNKNOWN ? totals.least : MIN(totals.least, value);
            totals.most = MAX(totals.most, value);
        }
        if (!isnan(totals.mean))
            g_array_append_val(rows, totals);
    }
    return rows;
}

#include "analysis/query/sched/runnable.h"

#include "analysis/model/index/search.h"
#include "analysis/query/sched/affinity.h"

/* The times at which some CPU of a set stood idle. */
typedef struct {
    GArray *spans;   /* WeftRange */
    int64_t *before; /* the idle time before each span */
} Idleness;

static GArray *merge_idle(const GArray *spans, const WeftCpuTrack *track, WeftRange range)
{
    GArray *merged = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    const WeftRange *old = (const WeftRange *)spans->data;
    const WeftSlice slice = weft_cpu_track_slice(track, range);
    guint next = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (track->thread[i] != WEFT_CPU_IDLE)
            continue;
        while (next < spans->len && old[next].from < weft_cpu_track_time(track, i))
            weft_ranges_append(merged, old[next++]);
        weft_ranges_append(merged, weft_cpu_track_interval(track, i));
    }
    while (next < spans->len)
        weft_ranges_append(merged, old[next++]);
    return merged;
}

static Idleness idleness_create(const WeftScope *scope, const char *cpus)
{
    const WeftTrace *trace = scope->trace;
    g_autofree bool *has_cpu = g_new0(bool, trace->cpu_count + 1);
    weft_cpus_add(trace, cpus, has_cpu);
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(WeftRange));
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++) {
        if (!has_cpu[cpu])
            continue;
        g_autoptr(GArray) old = spans;
        spans = merge_idle(old, &trace->cpus[cpu].track, scope->range);
    }
    int64_t *before = g_new0(int64_t, spans->len + 1);
    for (guint i = 0; i < spans->len; i++)
        before[i + 1] = before[i] + weft_range_length(g_array_index(spans, WeftRange, i));
    return (Idleness){spans, before};
}

static int64_t idle_before(const Idleness *idleness, int64_t time)
{
    const WeftRange *spans = (const WeftRange *)idleness->spans->data;
    const uint32_t next = WEFT_BISECT(i, idleness->spans->len, spans[i].to <= time);
    const int64_t part = next < idleness->spans->len ? time - spans[next].from : 0;
    return idleness->before[next] + MAX(part, 0);
}

/* Works on threads of one affinity at a time. A long queue behind many short runs would take
 * quadratic time, so whole runs are only counted at first. */
typedef struct {
    const WeftScope *scope;
    WeftRunnable *result;
    WeftTally holders;
    Idleness idleness;
    int32_t **joining; /* by CPU, then interval: the change in the number of threads queued */
} Query;

/* `count` threads were queued behind this run of the CPU for this time. */
static void add_behind(Query *query, uint32_t cpu, uint32_t run, WeftRange time, int32_t count)
{
    WeftRunnable *result = query->result;
    const WeftTrace *trace = query->scope->trace;
    const uint32_t holder = trace->cpus[cpu].track.thread[run];
    int64_t total = count * weft_range_length(time);
    if (weft_series_has_interrupts(&trace->series) && total > 0) {
        const WeftInterruptTime inside = weft_series_interrupts(&trace->series, cpu, time);
        result->interrupts += count * (inside.irq + inside.softirq);
        total -= count * (inside.irq + inside.softirq);
    }
    if (holder == WEFT_CPU_IDLE)
        result->waking_cpu += total;
    if (holder >= WEFT_CPU_IDLE || total == 0)
        return;
    *(query->scope->has_thread[holder] ? &result->behind_own : &result->behind_others) += total;
    weft_tally_add(&query->holders, holder, total, (uint64_t)count);
    const int64_t beside_idle =
        count * (idle_before(&query->idleness, time.to) - idle_before(&query->idleness, time.from));
    result->beside_idle_cpu += MIN(beside_idle, total);
}

static void add_queued(Query *query, uint32_t cpu, WeftRange queued)
{
    const WeftCpuTrack *track = &query->scope->trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, queued);
    if (slice.first == slice.end)
        return;
    const uint32_t last = slice.end - 1;
    add_behind(query, cpu, last, weft_range_intersect(weft_cpu_track_interval(track, last), queued),
               1);
    if (slice.first < last)
        add_behind(query, cpu, slice.first,
                   weft_range_intersect(weft_cpu_track_interval(track, slice.first), queued), 1);
    if (slice.first + 1 < last) {
        if (!query->joining[cpu])
            query->joining[cpu] = g_new0(int32_t, track->count);
        query->joining[cpu][slice.first + 1]++;
        query->joining[cpu][last]--;
    }
}

static void add_whole_runs(Query *query, uint32_t cpu)
{
    g_autofree int32_t *joining = g_steal_pointer(&query->joining[cpu]);
    const WeftCpuTrack *track = &query->scope->trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, query->scope->range);
    int32_t queued = 0;
    for (uint32_t i = slice.first; joining && i < slice.end; i++) {
        queued += joining[i];
        add_behind(query, cpu, i, weft_cpu_track_interval(track, i), queued);
    }
}

static void add_thread(Query *query, const WeftTrack *track)
{
    const WeftScope *scope = query->scope;
    const WeftSlice slice = weft_track_slice(track, scope->range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (!weft_state_is_runnable(track->state[i]))
            continue;
        const WeftRange queued = weft_range_intersect(weft_track_interval(track, i), scope->range);
        query->result->total += weft_range_length(queued);
        if (track->reason[i] == WEFT_REASON_THROTTLED)
            query->result->throttled += weft_range_length(queued);
        else if (track->detail[i] < scope->trace->cpu_count)
            add_queued(query, track->detail[i], queued);
    }
}

/* Adds the scope's threads, from its `first` on, that may use these CPUs. */
static void add_affinity(Query *query, uint32_t first, const char *cpus)
{
    const WeftScope *scope = query->scope;
    query->idleness = idleness_create(scope, cpus);
    for (uint32_t i = first; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        if (thread->cpus == cpus)
            add_thread(query, &thread->track);
    }
    for (uint32_t cpu = 0; cpu < scope->trace->cpu_count; cpu++)
        add_whole_runs(query, cpu);
    g_array_unref(query->idleness.spans);
    g_free(query->idleness.before);
}

WeftRunnable *weft_runnable_create(const WeftScope *scope)
{
    WeftRunnable *result = g_new0(WeftRunnable, 1);
    g_autofree int32_t **joining = g_new0(int32_t *, scope->trace->cpu_count);
    Query query = {.scope = scope, .result = result, .joining = joining};
    weft_tally_init(&query.holders);
    g_autoptr(GHashTable) affinities = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const char *cpus = scope->trace->threads[scope->threads[i]].cpus;
        if (g_hash_table_add(affinities, (char *)cpus))
            add_affinity(&query, i, cpus);
    }
    result->holders = weft_tally_finish(&query.holders);
    result->unknown = result->total - result->behind_own - result->behind_others -
                      result->waking_cpu - result->interrupts - result->throttled;
    return result;
}

void weft_runnable_destroy(WeftRunnable *runnable)
{
    g_array_unref(runnable->holders);
    g_free(runnable);
}

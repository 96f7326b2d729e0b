/* Turns threads' intervals into steps, and works out who denied runnable threads a CPU. */
#include "analysis/classify/names.h"
#include "analysis/query/sched/affinity.h"
#include "analysis/query/sched/usage.h"
#include "analysis/query/sweep.h"
#include "analysis/replay/builder.h"

/* The scheduler moves a queued thread to an idle CPU within a tick or so. A shorter delay after a
 * wakeup is part of that wakeup. */
#define MAX_HANDOVER (INT64_C(1000) * 1000)

/* A runnable interval is split among denials by looking at up to this many instants of it. */
#define MOST_PROBES 4

typedef struct {
    GraphBuilder *builder;
    uint32_t cpus;
    uint32_t *origin; /* by thread: where its interval 0 would be in `denied`, modulo 2^32 */
    double *denied;
    GHashTable *pinned; /* from an affinity to the number of workers that have it */
    uint32_t workers;
    uint32_t scrubbed_recorder; /* a process, or WEFT_NONE */
    uint32_t next_cpu;          /* where the search for a CPU without the program goes on */
} Layer;

/* Scrubbing takes the recorder's name, but it is still the parent of the command that it ran. */
static uint32_t find_scrubbed_recorder(const WeftTrace *trace)
{
    if (!(trace->flags & WEFT_SESSION_SCRUBBED) || trace->end.exit_status < 0)
        return WEFT_NONE;
    uint32_t first = 0;
    while (first + 1 < trace->thread_count && !trace->is_target[first])
        first++;
    return first < trace->thread_count ? trace->processes[trace->threads[first].process].parent
                                       : WEFT_NONE;
}

/* At each instant, the CPUs that the program is not on are shared among its runnable threads. */
static void measure_denials(Layer *layer)
{
    const WeftScope *scope = layer->builder->scope;
    uint32_t count = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftSlice slice =
            weft_track_slice(&scope->trace->threads[scope->threads[i]].track, scope->range);
        layer->origin[scope->threads[i]] = count - slice.first;
        count += slice.end - slice.first;
    }
    layer->denied = g_new0(double, count + 1);

    g_auto(WeftSweep) sweep;
    weft_sweep_init(&sweep, scope);
    int64_t running = 0;
    int64_t runnable = 0;
    int64_t now = scope->range.from;
    double clock = 0; /* what a thread that had been runnable all along would have been denied */
    for (bool has_more = true; has_more;) {
        WeftChange change = {.time = scope->range.to, .from = WEFT_NONE, .to = WEFT_NONE};
        has_more = weft_sweep_next(&sweep, &change);
        if (runnable > 0)
            clock += (double)(change.time - now) *
                     (double)CLAMP(layer->cpus - running, 0, runnable) / (double)runnable;
        now = change.time;
        for (int sign = -1; sign <= 1; sign += 2) {
            const uint32_t interval = sign < 0 ? change.from : change.to;
            if (interval == WEFT_NONE)
                continue;
            const WeftState state = scope->trace->threads[change.thread].track.state[interval];
            running += state == WEFT_STATE_RUNNING ? sign : 0;
            runnable += weft_state_is_runnable(state) ? sign : 0;
            layer->denied[layer->origin[change.thread] + interval] -= sign * clock;
        }
    }
    /* The sweep does not end the intervals that reach the end of the range. */
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const uint32_t last =
            weft_track_find(&scope->trace->threads[scope->threads[i]].track, scope->range.to - 1);
        if (last != WEFT_NONE && weft_range_length(scope->range) > 0)
            layer->denied[layer->origin[scope->threads[i]] + last] += clock;
    }
}

/* What one of the CPUs that the program lacks was doing. Successive calls take them in turn. */
static uint32_t find_other_occupant(Layer *layer, int64_t time)
{
    const WeftScope *scope = layer->builder->scope;
    for (uint32_t i = 0; i < scope->trace->cpu_count; i++) {
        const uint32_t cpu = layer->next_cpu = (layer->next_cpu + 1) % scope->trace->cpu_count;
        if (!layer->builder->source->may_use_cpu[cpu])
            continue;
        const uint32_t occupant = weft_cpu_occupant(scope->trace, cpu, time);
        if (occupant >= WEFT_CPU_IDLE || !scope->has_thread[occupant])
            return occupant;
    }
    return WEFT_CPU_IDLE;
}

static WeftDenial explain_denial(Layer *layer, WeftStep *step, bool is_woken, bool is_confined,
                                 int64_t time)
{
    const WeftScope *scope = layer->builder->scope;
    uint32_t occupant = weft_cpu_occupant(scope->trace, step->target, time);
    const bool is_brief = weft_range_length(step->range) <= MAX_HANDOVER;
    const bool has_all_tasks = scope->trace->contents & WEFT_HAS_ALL_TASKS;
    /* A long delay on a CPU that is not known to have been idle may be behind anything. */
    if (occupant >= WEFT_CPU_IDLE)
        return is_woken && (is_brief || (occupant == WEFT_CPU_IDLE && has_all_tasks))
                   ? WEFT_DENIAL_WAKEUP
                   : WEFT_DENIAL_UNKNOWN;
    const bool is_handover = is_woken && (weft_reason_is_lock(step->reason) ||
                                          weft_reason_passes_work(step->reason) || is_brief);
    if (scope->has_thread[occupant] && is_confined)
        return WEFT_DENIAL_AFFINITY;
    if (scope->has_thread[occupant])
        occupant = find_other_occupant(layer, time);
    if (occupant == WEFT_CPU_UNKNOWN || !has_all_tasks)
        return is_handover ? WEFT_DENIAL_WAKEUP : WEFT_DENIAL_UNKNOWN;
    if (occupant == WEFT_CPU_IDLE)
        return is_handover ? WEFT_DENIAL_WAKEUP : WEFT_DENIAL_PLACEMENT;
    step->intruder = occupant;
    return scope->trace->threads[occupant].process == layer->scrubbed_recorder ||
                   weft_thread_is_recorders(scope->trace, occupant)
               ? WEFT_DENIAL_RECORDER
               : WEFT_DENIAL_PROCESS;
}

static void lay_denials(Layer *layer, WeftStep step, uint32_t interval, bool is_confined)
{
    const WeftTrack *track = &layer->builder->scope->trace->threads[step.thread].track;
    const int64_t length = weft_range_length(step.range);
    const int64_t probes = MIN(1 + length * MOST_PROBES / MAX_HANDOVER, MOST_PROBES);
    step.kind = WEFT_STEP_DENIED;
    step.duration = (int64_t)layer->denied[layer->origin[step.thread] + interval] / probes;
    for (int64_t i = 0; step.duration > 0 && i < probes; i++) {
        WeftStep part = step;
        part.denial = track->reason[interval] == WEFT_REASON_THROTTLED
                          ? WEFT_DENIAL_QUOTA
                          : (uint8_t)explain_denial(
                                layer, &part, track->state[interval] == WEFT_STATE_WOKEN,
                                is_confined, step.range.from + length / (2 * probes) * (2 * i + 1));
        part.range = (WeftRange){step.range.from + length / probes * i,
                                 step.range.to - length / probes * (probes - 1 - i)};
        g_array_append_val(layer->builder->steps, part);
    }
}

static void lay_thread(Layer *layer, uint32_t index)
{
    const WeftScope *scope = layer->builder->scope;
    const WeftThread *thread = &scope->trace->threads[index];
    const WeftTrack *track = &thread->track;
    const WeftSlice slice = weft_track_slice(track, scope->range);
    if (slice.first == slice.end)
        return;
    /* Pinning that gives every CPU as many workers takes nothing from the program. */
    const uint64_t sharers = GPOINTER_TO_UINT(g_hash_table_lookup(layer->pinned, thread->cpus));
    const uint64_t own_cpus =
        thread->cpus ? weft_cpus_count(scope->trace, thread->cpus) : layer->cpus;
    const bool is_confined =
        own_cpus < layer->cpus && sharers * layer->cpus > layer->workers * own_cpus;
    const WeftStep blank = {.thread = index, .target = WEFT_NONE, .blend = WEFT_NONE};

    /* Every chain begins with a step for the time before its thread's birth. */
    WeftStep step = blank;
    step.kind = WEFT_STEP_DELAY;
    step.range = (WeftRange){scope->range.from, MAX(weft_track_time(track, 0), scope->range.from)};
    step.duration = weft_range_length(step.range);
    g_array_append_val(layer->builder->steps, step);

    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftState state = track->state[i];
        const uint32_t blocked = state == WEFT_STATE_WOKEN && i > 0 ? i - 1 : i;
        step = blank;
        step.range = weft_range_intersect(weft_track_interval(track, i), scope->range);
        step.duration = weft_range_length(step.range);
        if (weft_state_is_blocked(track->state[blocked])) {
            step.wait = weft_thread_wait(thread, blocked);
            step.reason = track->reason[blocked];
        }
        if (state == WEFT_STATE_RUNNING || weft_state_is_runnable(state))
            step.target = track->detail[i];
        if (weft_state_is_runnable(state)) {
            lay_denials(layer, step, i, is_confined);
            continue;
        }
        step.kind = state == WEFT_STATE_RUNNING ? WEFT_STEP_WORK : WEFT_STEP_DELAY;
        if (state == WEFT_STATE_UNKNOWN)
            step.denial = WEFT_DENIAL_UNKNOWN;
        g_array_append_val(layer->builder->steps, step);
    }
}

void weft_builder_lay_steps(GraphBuilder *builder)
{
    const WeftScope *scope = builder->scope;
    Layer layer = {builder, .origin = g_new0(uint32_t, scope->trace->thread_count + 1)};
    layer.scrubbed_recorder = find_scrubbed_recorder(scope->trace);
    for (uint32_t cpu = 0; cpu < scope->trace->cpu_count; cpu++)
        layer.cpus += builder->source->may_use_cpu[cpu];
    g_autoptr(GHashTable) pinned = layer.pinned = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const char *cpus = scope->trace->threads[scope->threads[i]].cpus; /* which is interned */
        const guint count = GPOINTER_TO_UINT(g_hash_table_lookup(pinned, cpus));
        const bool is_worker = builder->source->is_worker[scope->threads[i]];
        g_hash_table_insert(pinned, (gpointer)cpus, GUINT_TO_POINTER(count + is_worker));
        layer.workers += is_worker;
    }
    measure_denials(&layer);
    for (uint32_t i = 0; i < scope->thread_count; i++)
        lay_thread(&layer, scope->threads[i]);
    g_free(layer.origin);
    g_free(layer.denied);
}

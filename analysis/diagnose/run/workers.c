#include "analysis/diagnose/run/workers.h"

#include "analysis/classify/runtimes/managed.h"
#include "analysis/classify/runtimes/start_up.h"
#include "analysis/model/runs.h"
#include "analysis/query/live_threads.h"
#include "analysis/query/sched/affinity.h"

#include <math.h>

/* Less than this share of something is marginal: of the busiest thread's time for one thread, of
 * the program's work for a group of threads or for a number of threads at once. */
#define MARGINAL 0.05

/* Each probe visits every thread. */
#define MOST_PROBES 1000
#define MOST_VISITS 4000000
#define SIZE_CLASS_COUNT 64

/* Time for which a thread had work in hand. */
static int64_t demand_of(const WeftShares *shares)
{
    int64_t demand = shares->state[WEFT_STATE_RUNNING];
    for (int reason = 0; reason < WEFT_REASON_COUNT; reason++)
        demand += weft_reason_is_lock((WeftReason)reason) ? shares->reason[reason] : 0;
    return demand;
}

static int64_t start_up_time(const WeftThread *thread, WeftRange range, const bool *is_start_up)
{
    const WeftSlice samples = weft_thread_samples(thread, range);
    int64_t time = 0;
    for (uint32_t i = samples.first; i < samples.end; i++)
        time += is_start_up[thread->samples[i].stack] ? thread->samples[i].weight : 0;
    return time;
}

static bool mostly_awaits_the_outside(const WeftShares *shares)
{
    int64_t time = weft_shares_blocked(shares) - shares->reason[WEFT_REASON_PIPE];
    for (int reason = 0; reason < WEFT_REASON_COUNT; reason++)
        time -= weft_reason_is_futex((WeftReason)reason) ? shares->reason[reason] : 0;
    return time > weft_shares_total(shares) / 2;
}

/* Each of 64 threads may have little to do beside one with serial work, so a thread also counts by
 * what all threads of about its size do together. */
bool *weft_scope_workers(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    g_autofree int64_t *demands = g_new(int64_t, scope->thread_count + 1);
    g_autofree bool *is_idler = g_new(bool, scope->thread_count + 1);
    g_autofree bool *is_start_up = g_new(bool, trace->stacks.stack_count);
    const bool has_start_up = weft_find_start_up(&trace->stacks, is_start_up);
    int64_t by_size[SIZE_CLASS_COUNT + 2] = {0};
    int64_t busiest = 0;
    int64_t total = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&trace->threads[scope->threads[i]].track, scope->range, &shares);
        if (weft_thread_is_housekeeping(&trace->stacks, &trace->threads[scope->threads[i]])) {
            demands[i] = 0;
            is_idler[i] = true;
            continue;
        }
        const int64_t start_up = has_start_up ? start_up_time(&trace->threads[scope->threads[i]],
                                                              scope->range, is_start_up)
                                              : 0;
        demands[i] = MAX(demand_of(&shares) - start_up, 0);
        is_idler[i] = mostly_awaits_the_outside(&shares);
        by_size[g_bit_storage((gulong)demands[i])] += is_idler[i] ? 0 : demands[i];
        busiest = MAX(busiest, shares.state[WEFT_STATE_RUNNING]);
        total += shares.state[WEFT_STATE_RUNNING];
        /* However short a thread is, it is a worker if it hardly waits. */
        if (demands[i] > weft_shares_blocked(&shares) && demands[i] > weft_shares_runnable(&shares))
            demands[i] = INT64_MAX;
    }
    bool *is_worker = g_new0(bool, trace->thread_count + 1);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const int64_t *size = &by_size[g_bit_storage((gulong)demands[i])];
        is_worker[scope->threads[i]] =
            (double)demands[i] > MARGINAL * (double)busiest ||
            (!is_idler[i] && (double)(size[-1] + size[0] + size[1]) > MARGINAL * (double)total);
    }
    return is_worker;
}

const WeftWait *weft_thread_awaited_at_once(const WeftTrace *trace, uint32_t thread)
{
    const WeftThread *child = &trace->threads[thread];
    if (child->creator == WEFT_NONE || trace->threads[child->creator].process != child->process)
        return NULL;
    const WeftThread *creator = &trace->threads[child->creator];
    const WeftRange life = weft_thread_life(child);
    const int64_t margin = weft_range_length(life) / 4;
    const uint32_t index = weft_track_find(&creator->track, life.from + margin);
    if (index == WEFT_NONE || !weft_state_is_blocked(creator->track.state[index]) ||
        weft_track_time(&creator->track, index) < life.from ||
        weft_track_time(&creator->track, index + 1) < life.to - margin)
        return NULL;
    const WeftWait *wait = weft_thread_wait(creator, index);
    return wait->waker_kind == WEFT_WAKER_THREAD && wait->waker == thread ? wait : NULL;
}

/* A thread that waits for its helpers to end is not one of them meanwhile, and neither is one that
 * has handed the work over and sleeps through most of the run. */
static bool is_present(const WeftTrack *track, uint32_t index, int64_t length)
{
    const WeftReason reason = track->reason[index];
    const bool is_long = weft_range_length(weft_track_interval(track, index)) > length / 2;
    return !weft_reason_is_join(reason) &&
           !(is_long && weft_state_is_blocked(track->state[index]) &&
             !weft_reason_is_lock(reason) && reason != WEFT_REASON_BARRIER);
}

/* A number of workers counts by the work done while there are that many, so that a short parallel
 * phase counts and a thread that overlaps its successor does not. */
static uint32_t count_simultaneous(const WeftScope *scope, const bool *is_worker)
{
    g_autofree uint64_t *work_with = g_new0(uint64_t, scope->thread_count + 1);
    const int64_t length = weft_range_length(scope->range);
    g_auto(WeftLiveThreads) live;
    weft_live_threads_init(&live, scope);
    uint64_t total = 0;
    const uint32_t probes =
        CLAMP(MOST_VISITS / MAX(scope->thread_count, 1), MOST_PROBES / 10, MOST_PROBES);
    for (uint32_t probe = 0; probe < probes; probe++) {
        /* Steps of the golden ratio keep the probes from falling in with a program's rhythm. */
        const double place = (probe + fmod(probe * 0.6180339887498949, 1)) / probes;
        const int64_t time = scope->range.from + (int64_t)((double)length * place);
        uint32_t count = 0;
        uint32_t running = 0;
        weft_live_threads_seek(&live, time);
        for (uint32_t i = 0; i < live.thread_count; i++) {
            const WeftTrack *track = &scope->trace->threads[live.threads[i]].track;
            const uint32_t index =
                is_worker[live.threads[i]] ? weft_track_find(track, time) : WEFT_NONE;
            count += index != WEFT_NONE && is_present(track, index, length);
            running += index != WEFT_NONE && track->state[index] == WEFT_STATE_RUNNING;
        }
        work_with[count] += MAX(running, 1);
        total += MAX(running, 1);
    }
    uint64_t work = 0;
    for (uint32_t count = scope->thread_count; count > 1; count--) {
        work += work_with[count];
        if ((double)work >= MARGINAL * (double)total)
            return count;
    }
    return 1;
}

uint32_t weft_scope_worker_count(const WeftScope *scope, const bool *is_worker)
{
    const uint32_t count = count_simultaneous(scope, is_worker);
    /* Several threads that are started one at a time were meant to run at once. */
    uint32_t in_turn = 0;
    for (uint32_t i = 0; count == 1 && i < scope->thread_count; i++)
        in_turn += is_worker[scope->threads[i]] &&
                   weft_thread_awaited_at_once(scope->trace, scope->threads[i]);
    return in_turn > 2 ? MIN(in_turn, weft_scope_usable_cpus(scope, NULL)) : count;
}

uint32_t weft_target_worker_count(const WeftTrace *trace)
{
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    scope->range = weft_target_life(trace);
    g_autofree bool *is_worker = weft_scope_workers(scope);
    return weft_scope_worker_count(scope, is_worker);
}

static uint32_t count_target_threads(const WeftTrace *trace)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < trace->thread_count; i++)
        count += trace->is_target[i];
    return count;
}

bool weft_targets_have_same_threads(const WeftTrace *a, const WeftTrace *b)
{
    return count_target_threads(a) == count_target_threads(b) &&
           weft_target_worker_count(a) == weft_target_worker_count(b);
}

uint32_t weft_scope_usable_cpus(const WeftScope *scope, bool *may_use_cpu)
{
    const WeftTrace *trace = scope->trace;
    g_autofree bool *own = may_use_cpu ? NULL : g_new0(bool, trace->cpu_count + 1);
    bool *flags = may_use_cpu ? may_use_cpu : own;
    const char *last = trace->start_cpus;
    weft_cpus_add(trace, last, flags);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const char *cpus = trace->threads[scope->threads[i]].cpus;
        if (cpus && cpus != last)
            weft_cpus_add(trace, last = cpus, flags);
    }
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        count += flags[cpu];
    return MAX(count, 1);
}

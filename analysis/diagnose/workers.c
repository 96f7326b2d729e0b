#include "analysis/diagnose/workers.h"

#include "analysis/model/runs.h"
#include "analysis/query/live_threads.h"
#include "analysis/query/sched/affinity.h"

/* A worker wants a CPU for this share of the time that the busiest thread does, or for this share
 * of its own life, however short that is. */
#define MIN_SHARE_OF_BUSIEST 0.08
#define MIN_SHARE_OF_LIFE 0.5
/* One that otherwise waits at a barrier is of the team with as little as this. */
#define MIN_TEAM_SHARE 0.01

/* A number of workers counts if it lasts for this share of the run. It is low so that a short
 * parallel phase counts, and not 0 so that a thread that overlaps its successor does not. */
#define MIN_SHARE_OF_RUN 0.03
#define PROBE_COUNT 400

static int64_t demand_of(const WeftShares *shares)
{
    int64_t demand = shares->state[WEFT_STATE_RUNNING] + weft_shares_runnable(shares);
    for (int reason = 0; reason < WEFT_REASON_COUNT; reason++)
        demand += weft_reason_is_lock((WeftReason)reason) ? shares->reason[reason] : 0;
    return demand;
}

bool *weft_scope_workers(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    g_autofree WeftShares *shares = g_new(WeftShares, scope->thread_count);
    int64_t busiest = 0;
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        weft_track_shares(&trace->threads[scope->threads[i]].track, scope->range, &shares[i]);
        busiest = MAX(busiest, shares[i].state[WEFT_STATE_RUNNING]);
    }
    bool *is_worker = g_new0(bool, trace->thread_count + 1);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const double demand = (double)demand_of(&shares[i]);
        const bool is_of_team =
            shares[i].reason[WEFT_REASON_BARRIER] > weft_shares_blocked(&shares[i]) / 2;
        is_worker[scope->threads[i]] =
            demand > (is_of_team ? MIN_TEAM_SHARE : MIN_SHARE_OF_BUSIEST) * (double)busiest ||
            demand > MIN_SHARE_OF_LIFE * (double)weft_shares_total(&shares[i]);
    }
    return is_worker;
}

/* A thread that waits for its helpers to end is not one of them meanwhile, and neither is one that
 * has handed the work over and sleeps through most of the run. */
static bool is_present(const WeftThread *thread, int64_t time, int64_t length)
{
    const uint32_t index = weft_track_find(&thread->track, time);
    if (index == WEFT_NONE)
        return false;
    const WeftReason reason = thread->track.reason[index];
    const bool is_long = weft_range_length(weft_track_interval(&thread->track, index)) > length / 2;
    return reason != WEFT_REASON_JOIN && reason != WEFT_REASON_CHILD &&
           !(is_long && weft_state_is_blocked(thread->track.state[index]) &&
             !weft_reason_is_lock(reason) && reason != WEFT_REASON_BARRIER);
}

uint32_t weft_scope_worker_count(const WeftScope *scope, const bool *is_worker)
{
    g_autofree uint32_t *probes_with = g_new0(uint32_t, scope->thread_count + 1);
    const int64_t length = weft_range_length(scope->range);
    g_auto(WeftLiveThreads) roster;
    weft_live_threads_init(&roster, scope);
    for (int probe = 0; probe < PROBE_COUNT; probe++) {
        const int64_t time =
            scope->range.from + (int64_t)((double)length * (probe + 0.5) / PROBE_COUNT);
        uint32_t count = 0;
        weft_live_threads_seek(&roster, time);
        for (uint32_t i = 0; i < roster.thread_count; i++)
            count += is_worker[roster.threads[i]] &&
                     is_present(&scope->trace->threads[roster.threads[i]], time, length);
        probes_with[count]++;
    }
    uint32_t probes = 0;
    for (uint32_t count = scope->thread_count; count > 1; count--) {
        probes += probes_with[count];
        if (probes >= MIN_SHARE_OF_RUN * PROBE_COUNT)
            return count;
    }
    return 1;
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

uint32_t weft_trace_usable_cpus(const WeftTrace *trace)
{
    return MAX(weft_cpus_count(trace, trace->start_cpus), 1);
}

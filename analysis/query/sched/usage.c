#include "analysis/query/sched/usage.h"

#include "analysis/query/latency/pace.h"

uint32_t weft_cpu_occupant(const WeftTrace *trace, uint32_t cpu, int64_t time)
{
    if (cpu >= trace->cpu_count)
        return WEFT_CPU_UNKNOWN;
    const uint32_t index = weft_cpu_track_find(&trace->cpus[cpu].track, time);
    return index == WEFT_NONE ? WEFT_CPU_UNKNOWN : trace->cpus[cpu].track.thread[index];
}

void weft_cpu_flag_threads(const WeftTrace *trace, uint32_t cpu, WeftRange range, bool *has_thread)
{
    const WeftCpuTrack *track = &trace->cpus[cpu].track;
    const WeftSlice slice = weft_cpu_track_slice(track, range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (track->thread[i] < WEFT_CPU_IDLE)
            has_thread[track->thread[i]] = true;
    }
}

GArray *weft_scope_running_threads(const WeftScope *scope)
{
    WeftTally tally;
    weft_tally_init(&tally);
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        WeftShares shares;
        weft_track_shares(&scope->trace->threads[scope->threads[i]].track, scope->range, &shares);
        if (shares.state[WEFT_STATE_RUNNING] > 0)
            weft_tally_add(&tally, scope->threads[i], shares.state[WEFT_STATE_RUNNING], 1);
    }
    return weft_tally_finish(&tally);
}

int64_t weft_shares_busy(const WeftShares *shares)
{
    int64_t busy = shares->state[WEFT_STATE_RUNNING] + weft_shares_runnable(shares);
    for (WeftReason reason = 0; reason < WEFT_REASON_COUNT; reason++) {
        if (weft_reason_is_lock(reason) || weft_reason_is_storage(reason))
            busy += shares->reason[reason];
    }
    return busy;
}

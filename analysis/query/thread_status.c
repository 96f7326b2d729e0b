#include "analysis/query/thread_status.h"

#include "analysis/query/sched/usage.h"

/* The stack of the sample closest to `time` among those of one run. */
static uint32_t nearest_stack(const WeftThread *thread, uint32_t run, int64_t time)
{
    const WeftRange range = weft_track_interval(&thread->track, run);
    const WeftSlice all = weft_thread_samples(thread, range);
    if (all.first == all.end)
        return WEFT_STACK_NONE;
    uint32_t next = weft_thread_samples(thread, (WeftRange){range.from, time}).end;
    if (next >= all.end || (next > all.first && time - thread->samples[next - 1].time <
                                                    thread->samples[next].time - time))
        next = MIN(next, all.end) - 1;
    return thread->samples[next].stack;
}

bool weft_thread_status_at(const WeftTrace *trace, uint32_t thread, int64_t time,
                           WeftThreadStatus *status)
{
    const WeftThread *subject = &trace->threads[thread];
    const WeftTrack *track = &subject->track;
    const uint32_t index = weft_track_find(track, time);
    if (index == WEFT_NONE)
        return false;
    *status = (WeftThreadStatus){
        .interval = index,
        .state = track->state[index],
        .reason = track->reason[index],
        .range = weft_track_interval(track, index),
        .cpu = WEFT_NO_CPU,
        .cpu_holder = WEFT_NONE,
    };
    const bool is_runnable = weft_state_is_runnable(status->state);
    if ((is_runnable || status->state == WEFT_STATE_RUNNING) &&
        track->detail[index] < trace->cpu_count)
        status->cpu = track->detail[index];
    if (is_runnable && status->cpu != WEFT_NO_CPU)
        status->cpu_holder = weft_cpu_occupant(trace, status->cpu, time);

    /* A runnable thread is still where it last left the CPU. */
    uint32_t source = index;
    while (source > 0 && weft_state_is_runnable(track->state[source]))
        source--;
    if (weft_state_is_blocked(track->state[source])) {
        status->wait = weft_thread_wait(subject, source);
        status->stack = status->wait->stack;
        status->is_estimated = status->wait->flags & WEFT_WAIT_ESTIMATED;
    } else if (track->state[source] == WEFT_STATE_RUNNING) {
        status->stack = nearest_stack(subject, source, time);
        status->is_estimated = status->stack != WEFT_STACK_NONE;
    }
    return true;
}

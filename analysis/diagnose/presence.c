#include "analysis/diagnose/presence.h"

/* A delay this short, this soon after a wait, is part of the hand-over that ended the wait. A
 * longer one is the scheduler's choice. */
#define MAX_HANDOVER (INT64_C(1000) * 1000)

/* Real chains are as long as a pipeline has stages. This stops one that flawed data has closed. */
#define MAX_CHAIN_LENGTH 64

static const WeftWait *wait_behind_delay(const WeftStudy *study, const WeftPresence *presence,
                                         int64_t time)
{
    const WeftThread *thread = &study->trace->threads[presence->thread];
    const WeftWait *wait = weft_study_nearby_wait(study, presence->thread, time, false);
    if (!wait || wait->interval > presence->moment.interval)
        return NULL;
    /* The scheduler tends to queue a lock's next owner behind the thread that woke it. */
    if (wait == presence->moment.wait && weft_reason_is_lock(thread->track.reason[wait->interval]))
        return wait;
    const WeftRange since = {thread->track.start[wait->interval + 1], presence->moment.range.to};
    return weft_range_length(since) <= MAX_HANDOVER ? wait : NULL;
}

bool weft_presence_find(const WeftStudy *study, uint32_t thread, int64_t time,
                        WeftPresence *presence)
{
    *presence = (WeftPresence){.thread = thread, .time = time};
    const WeftThreadStatus *moment = &presence->moment;
    if (!weft_thread_status_at(study->trace, thread, time, &presence->moment))
        return false;
    const uint16_t operations = study->operations[moment->stack];
    presence->is_spinning = moment->state == WEFT_STATE_RUNNING && (operations & WEFT_OP_OPENMP) &&
                            !(operations & WEFT_OP_LOCKING);
    presence->is_interrupted = moment->state == WEFT_STATE_PREEMPTED &&
                               moment->stack != WEFT_STACK_NONE && !(operations & WEFT_OP_OPENMP);
    if (weft_state_is_blocked(moment->state))
        presence->wait = moment->wait;
    else if (weft_state_is_runnable(moment->state))
        presence->wait = wait_behind_delay(study, presence, time);
    if (presence->wait)
        presence->reason = study->trace->threads[thread].track.reason[presence->wait->interval];
    return true;
}

bool weft_presence_awaits_peer(const WeftStudy *study, const WeftPresence *presence)
{
    const WeftWait *wait = presence->wait;
    return wait && wait->waker_kind == WEFT_WAKER_THREAD && study->scope->has_thread[wait->waker] &&
           presence->reason != WEFT_REASON_DISK && presence->reason != WEFT_REASON_PAGE_FAULT &&
           presence->reason != WEFT_REASON_TIMER;
}

WeftPresence weft_presence_root(const WeftStudy *study, WeftPresence presence, int64_t time)
{
    for (int step = 0; step < MAX_CHAIN_LENGTH; step++) {
        if (!weft_state_is_blocked(presence.moment.state) ||
            !weft_presence_awaits_peer(study, &presence) ||
            (presence.wait->lock != WEFT_NONE && study->use_of_lock[presence.wait->lock]))
            break;
        /* A waker that has not been born yet is itself waiting for its creator. */
        WeftPresence next;
        uint32_t thread = presence.wait->waker;
        while (thread != WEFT_NONE && !weft_presence_find(study, thread, time, &next))
            thread = study->trace->threads[thread].creator;
        if (thread == WEFT_NONE || thread == presence.thread || !study->scope->has_thread[thread])
            break;
        presence = next;
    }
    return presence;
}

WeftPresence weft_presence_origin(const WeftStudy *study, const WeftPresence *presence)
{
    if (!weft_state_is_runnable(presence->moment.state) ||
        !weft_presence_awaits_peer(study, presence))
        return *presence;
    const WeftRange delay = presence->moment.range;
    const WeftRange wait = weft_track_interval(&study->trace->threads[presence->thread].track,
                                               presence->wait->interval);
    const double part =
        (double)(presence->time - delay.from) / (double)MAX(weft_range_length(delay), 1);
    const int64_t time = wait.from + (int64_t)(part * (double)weft_range_length(wait));
    WeftPresence waiter;
    if (!weft_presence_find(study, presence->thread, time, &waiter))
        return *presence;
    const WeftPresence root = weft_presence_root(study, waiter, time);
    return weft_state_is_blocked(root.moment.state) ? root : *presence;
}

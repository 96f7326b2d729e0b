#include "tests/unit/diagnose/evidence.h"

static bool is_through(const WeftTrace *trace, uint32_t stack, uint32_t function)
{
    for (; weft_stack_has_frame(stack); stack = trace->stacks.stacks[stack].caller) {
        if (weft_stack_frame(&trace->stacks, stack)->function == function)
            return true;
    }
    return false;
}

static bool runs_function(const WeftTrace *trace, const WeftEvidence *evidence, uint32_t function)
{
    const WeftThread *thread = &trace->threads[evidence->thread];
    const WeftSlice samples =
        weft_thread_samples(thread, weft_track_interval(&thread->track, evidence->interval));
    for (uint32_t i = samples.first; i < samples.end; i++) {
        if (is_through(trace, thread->samples[i].stack, function))
            return true;
    }
    return false;
}

static bool is_of_cause(const WeftTrace *trace, const WeftFinding *finding)
{
    const WeftThread *thread = &trace->threads[finding->evidence.thread];
    const uint32_t interval = finding->evidence.interval;
    const WeftState state = thread->track.state[interval];
    const WeftReason reason = thread->track.reason[interval];
    const WeftWait *wait = weft_state_is_blocked(state) ? weft_thread_wait(thread, interval) : NULL;
    const bool runs = state == WEFT_STATE_RUNNING;
    const bool runs_it = runs && runs_function(trace, &finding->evidence, finding->function);
    switch (finding->cause) {
    case WEFT_CAUSE_LOCK_CONTENTION:
    case WEFT_CAUSE_KERNEL_LOCK_CONTENTION:
    case WEFT_CAUSE_PRIORITY_INVERSION:
        return wait ? weft_reason_is_lock(reason) || wait->lock == finding->lock : runs_it;
    case WEFT_CAUSE_SPINNING:
    case WEFT_CAUSE_FALSE_SHARING:
    case WEFT_CAUSE_TRUE_SHARING:
    case WEFT_CAUSE_EXTRA_WORK:
        return runs_it;
    case WEFT_CAUSE_PIPELINE_STALL:
        return wait ? wait->lock == finding->lock : runs;
    case WEFT_CAUSE_THUNDERING_HERD:
        return state == WEFT_STATE_WOKEN &&
               weft_thread_wait(thread, interval - 1)->lock == finding->lock;
    case WEFT_CAUSE_OVERSUBSCRIPTION:
        return finding->function ? finding->evidence.is_in_function : weft_state_is_runnable(state);
    case WEFT_CAUSE_SCHEDULING_LATENCY:
    case WEFT_CAUSE_LOAD_GENERATOR:
        return !runs;
    case WEFT_CAUSE_CPU_QUOTA:
        return reason == WEFT_REASON_THROTTLED;
    case WEFT_CAUSE_THREAD_CHURN:
        return thread->was_born || state == WEFT_STATE_WOKEN || runs_it;
    case WEFT_CAUSE_IO_WAIT:
        return wait && !weft_reason_is_futex(reason) && reason != WEFT_REASON_TIMER;
    case WEFT_CAUSE_SLEEP:
        return wait && (reason == WEFT_REASON_TIMER || wait->waker_kind == WEFT_WAKER_TIMER);
    default:
        return runs;
    }
}

void assert_evidence(const WeftTrace *trace, const GArray *findings)
{
    for (guint i = 0; i < findings->len; i++) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        const WeftEvidence *evidence = &finding->evidence;
        g_assert_cmpint(weft_range_length(evidence->stretch), >, 0);
        const WeftTrack *track = &trace->threads[evidence->thread].track;
        const WeftRange range = weft_track_interval(track, evidence->interval);
        g_assert_cmpint(range.from, >=, evidence->stretch.from);
        g_assert_cmpint(range.to, <=, evidence->stretch.to);
        g_assert_cmpint(weft_range_length(range), >=, weft_range_length(evidence->stretch) / 52);
        if (!is_of_cause(trace, finding))
            g_error("The evidence of %s is an interval that is %s (%s)",
                    weft_cause_name(finding->cause),
                    weft_state_name(track->state[evidence->interval]),
                    weft_reason_name(track->reason[evidence->interval]));
        if (evidence->is_in_function && track->state[evidence->interval] == WEFT_STATE_RUNNING)
            g_assert_true(runs_function(trace, evidence, finding->function));
    }
}

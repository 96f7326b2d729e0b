#include "gui/state/span.h"

WeftSpan weft_span_find(const WeftTrace *trace, uint32_t thread, int64_t time)
{
    const uint32_t interval =
        thread != WEFT_NONE ? weft_track_find(&trace->threads[thread].track, time) : WEFT_NONE;
    return interval != WEFT_NONE ? (WeftSpan){thread, interval} : WEFT_NO_SPAN;
}

WeftRange weft_span_range(const WeftTrace *trace, WeftSpan span)
{
    return weft_track_interval(&trace->threads[span.thread].track, span.interval);
}

const WeftWait *weft_span_wait(const WeftTrace *trace, WeftSpan span)
{
    if (span.thread == WEFT_NONE)
        return NULL;
    const WeftThread *thread = &trace->threads[span.thread];
    const uint8_t *state = thread->track.state;
    uint32_t interval = span.interval;
    if (interval > 0 && state[interval] == WEFT_STATE_RUNNING)
        interval--;
    if (interval > 0 && state[interval] == WEFT_STATE_WOKEN)
        interval--;
    return weft_state_is_blocked(state[interval]) ? weft_thread_wait(thread, interval) : NULL;
}

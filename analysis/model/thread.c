#include "analysis/model/thread.h"
#include "analysis/model/index/search.h"

static uint32_t samples_before(const WeftThread *thread, int64_t time)
{
    return WEFT_BISECT(i, thread->sample_count, thread->samples[i].time < time);
}

WeftSlice weft_thread_samples(const WeftThread *thread, WeftRange range)
{
    const uint32_t first = samples_before(thread, range.from);
    return (WeftSlice){first, range.to > range.from ? samples_before(thread, range.to) : first};
}

const WeftTimer *weft_thread_timer(const WeftThread *thread, int64_t woken)
{
    const uint32_t index = WEFT_BISECT(i, thread->timer_count, thread->timers[i].woken < woken);
    return index < thread->timer_count && thread->timers[index].woken == woken
               ? &thread->timers[index]
               : NULL;
}

static uint32_t waits_before(const WeftThread *thread, uint32_t interval)
{
    return WEFT_BISECT(i, thread->wait_count, thread->waits[i].interval < interval);
}

uint32_t weft_thread_search_wait(const WeftThread *thread, uint32_t interval)
{
    const uint32_t step = UINT16_MAX + 1, first = thread->track.detail[interval];
    return first + step * WEFT_BISECT(i, (thread->wait_count - 1 - first) / step,
                                      thread->waits[first + step * i].interval < interval);
}

int64_t weft_thread_weigh(const WeftThread *thread, WeftSlice samples)
{
    int64_t sum = 0;
    for (uint32_t i = samples.first; i < samples.end; i++)
        sum += thread->samples[i].weight;
    return sum;
}

WeftSlice weft_thread_waits(const WeftThread *thread, WeftRange range)
{
    const WeftSlice intervals = weft_track_slice(&thread->track, range);
    if (intervals.end - intervals.first == thread->track.count)
        return (WeftSlice){0, thread->wait_count};
    return (WeftSlice){waits_before(thread, intervals.first), waits_before(thread, intervals.end)};
}

const char *weft_waker_kind_name(WeftWakerKind kind)
{
    static const char *const names[] = {
        [WEFT_WAKER_NONE] = "none",
        [WEFT_WAKER_THREAD] = "thread",
        [WEFT_WAKER_TIMER] = "timer",
        [WEFT_WAKER_IRQ] = "irq",
    };
    return names[kind];
}

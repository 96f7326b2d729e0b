#include "analysis/model/thread.h"

static uint32_t samples_before(const WeftThread *thread, int64_t time)
{
    uint32_t low = 0;
    uint32_t high = thread->sample_count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (thread->samples[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WeftSlice weft_thread_samples(const WeftThread *thread, WeftRange range)
{
    const uint32_t first = samples_before(thread, range.from);
    return (WeftSlice){first, range.to > range.from ? samples_before(thread, range.to) : first};
}

static uint32_t waits_before(const WeftThread *thread, uint32_t interval)
{
    uint32_t low = 0;
    uint32_t high = thread->wait_count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (thread->waits[middle].interval < interval)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

WeftSlice weft_thread_waits(const WeftThread *thread, WeftRange range)
{
    const WeftSlice intervals = weft_track_slice(&thread->track, range);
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

#include "analysis/query/latency.h"

/* The CPU of the run before `index`, or WEFT_NO_CPU if unknown time lies between. */
static uint32_t previous_cpu(const WeftTrack *track, uint32_t index)
{
    while (index-- > 0 && track->state[index] != WEFT_STATE_UNKNOWN) {
        if (track->state[index] == WEFT_STATE_RUNNING)
            return track->detail[index];
    }
    return WEFT_NO_CPU;
}

/* Returns the new number of delays. */
static size_t add_thread(const WeftTrace *trace, uint32_t thread, WeftRange range, int64_t *delays,
                         size_t count, WeftScheduling *scheduling)
{
    const WeftTrack *track = &trace->threads[thread].track;
    const WeftSlice slice = weft_track_slice(track, range);
    for (uint32_t i = slice.first; i < slice.end; i++) {
        if (track->state[i] != WEFT_STATE_RUNNING || track->start[i] < range.from)
            continue;
        const uint32_t cpu = previous_cpu(track, i);
        scheduling->runs++;
        scheduling->migrations += cpu != WEFT_NO_CPU && cpu != track->detail[i];

        uint32_t first = i;
        while (first > 0 && weft_state_is_runnable(track->state[first - 1]))
            first--;
        /* A delay that began in unknown time has no known length. */
        if (first == i || (first > 0 && track->state[first - 1] == WEFT_STATE_UNKNOWN))
            continue;
        const WeftRange delay = {track->start[first], track->start[i]};
        scheduling->preemptions += track->state[first] == WEFT_STATE_PREEMPTED;
        delays[count++] = weft_range_length(delay);
        if (weft_range_length(delay) > weft_range_length(scheduling->worst)) {
            scheduling->worst = delay;
            scheduling->worst_thread = thread;
        }
    }
    return count;
}

static void compute(const WeftTrace *trace, const uint32_t *threads, uint32_t thread_count,
                    WeftRange range, WeftScheduling *scheduling)
{
    size_t room = 0;
    for (uint32_t i = 0; i < thread_count; i++) {
        const WeftSlice slice = weft_track_slice(&trace->threads[threads[i]].track, range);
        room += (slice.end - slice.first) / 2 + 1;
    }
    g_autofree int64_t *delays = g_new(int64_t, room);
    size_t count = 0;
    *scheduling = (WeftScheduling){.worst_thread = WEFT_NONE};
    for (uint32_t i = 0; i < thread_count; i++)
        count = add_thread(trace, threads[i], range, delays, count, scheduling);
    weft_distribution_compute(delays, count, &scheduling->latency);
}

void weft_thread_scheduling(const WeftTrace *trace, uint32_t thread, WeftRange range,
                            WeftScheduling *scheduling)
{
    compute(trace, &thread, 1, range, scheduling);
}

void weft_scope_scheduling(const WeftScope *scope, WeftScheduling *scheduling)
{
    compute(scope->trace, scope->threads, scope->thread_count, scope->range, scheduling);
}

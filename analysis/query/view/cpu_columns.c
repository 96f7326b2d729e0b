#include "analysis/query/view/cpu_columns.h"

#include "analysis/query/view/gallop.h"

#include <glib.h>

/* In a column of more intervals than this, no one thread stands for the rest. */
#define MOST_INTERVALS_TO_NAME 8

static void add(WeftCpuShares *shares, const bool *is_target, uint32_t thread, int64_t time)
{
    if (thread == WEFT_CPU_IDLE)
        shares->idle += time;
    else if (thread == WEFT_CPU_UNKNOWN)
        shares->unknown += time;
    else if (is_target[thread])
        shares->target += time;
    else
        shares->other += time;
}

/* The totals of the intervals before `interval`. */
typedef struct {
    uint32_t interval;
    WeftCpuShares before;
} Walk;

/* Moves on to the interval that holds `time`, and returns the totals up to that time. */
static WeftCpuShares walk_to(const WeftCpuTrack *track, const bool *is_target, int64_t time,
                             Walk *walk)
{
    time = CLAMP(time, track->start[0], track->start[track->count]);
    const WeftTimes starts = {track->start, sizeof(int64_t), track->count};
    const uint32_t holder = weft_times_gallop(starts, walk->interval, time + 1) - 1;
    if (holder / WEFT_TRACK_STRIDE > walk->interval / WEFT_TRACK_STRIDE)
        *walk =
            (Walk){holder - holder % WEFT_TRACK_STRIDE, track->sums[holder / WEFT_TRACK_STRIDE]};
    for (; walk->interval < holder; walk->interval++)
        add(&walk->before, is_target, track->thread[walk->interval],
            track->start[walk->interval + 1] - track->start[walk->interval]);
    WeftCpuShares totals = walk->before;
    add(&totals, is_target, track->thread[holder], time - track->start[holder]);
    return totals;
}

static uint32_t longest_runner(const WeftCpuTrack *track, WeftSlice slice, WeftRange column)
{
    if (slice.end - slice.first > MOST_INTERVALS_TO_NAME)
        return WEFT_NONE;
    uint32_t runner = WEFT_NONE;
    int64_t longest = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange run = {track->start[i], track->start[i + 1]};
        const int64_t length = weft_range_length(weft_range_intersect(run, column));
        if (length > longest && track->thread[i] < WEFT_CPU_IDLE) {
            longest = length;
            runner = track->thread[i];
        }
    }
    return runner;
}

void weft_cpu_columns(const WeftCpuTrack *track, const bool *is_target, const int64_t *edges,
                      uint32_t count, WeftCpuColumn *columns)
{
    if (track->count == 0) {
        for (uint32_t i = 0; i < count; i++)
            columns[i] = (WeftCpuColumn){.thread = WEFT_NONE};
        return;
    }
    Walk walk = {0};
    WeftCpuShares left = walk_to(track, is_target, edges[0], &walk);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t first = walk.interval;
        const WeftCpuShares right = walk_to(track, is_target, edges[i + 1], &walk);
        columns[i] = (WeftCpuColumn){
            {right.target - left.target, right.other - left.other, right.idle - left.idle,
             right.unknown - left.unknown},
            longest_runner(track, (WeftSlice){first, walk.interval + 1},
                           (WeftRange){edges[i], edges[i + 1]}),
        };
        left = right;
    }
}

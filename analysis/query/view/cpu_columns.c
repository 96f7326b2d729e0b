#include "analysis/query/view/cpu_columns.h"

#include <glib.h>

/* In a column of more intervals than this, no one thread stands for the rest. */
#define MOST_INTERVALS_TO_NAME 8

static uint32_t longest_runner(const WeftCpuTrack *track, WeftSlice slice, WeftRange column)
{
    if (slice.end - slice.first > MOST_INTERVALS_TO_NAME)
        return WEFT_NONE;
    uint32_t runner = WEFT_NONE;
    int64_t longest = 0;
    for (uint32_t i = slice.first; i < slice.end; i++) {
        const WeftRange run = weft_cpu_track_interval(track, i);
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
    g_autofree WeftCpuShares *shares = g_new(WeftCpuShares, count);
    g_autofree uint32_t *holders = g_new(uint32_t, count + 1);
    weft_cpu_track_columns(track, is_target, edges, count, shares, holders);
    for (uint32_t i = 0; i < count; i++) {
        const WeftSlice slice = {holders[i], MIN(holders[i + 1] + 1, track->count)};
        columns[i] = (WeftCpuColumn){
            shares[i], longest_runner(track, slice, (WeftRange){edges[i], edges[i + 1]})};
    }
}

#include "analysis/model/cpu_track.h"

#include "analysis/model/search.h"

#include <glib.h>

uint32_t weft_cpu_track_find(const WeftCpuTrack *track, int64_t time)
{
    return weft_times_find(track->start, track->count, time);
}

WeftSlice weft_cpu_track_slice(const WeftCpuTrack *track, WeftRange range)
{
    return weft_times_slice(track->start, track->count, range);
}

static inline void add_part(uint32_t thread, const bool *is_target, int64_t length,
                            WeftCpuShares *shares)
{
    if (thread == WEFT_CPU_IDLE)
        shares->idle += length;
    else if (thread == WEFT_CPU_UNKNOWN)
        shares->unknown += length;
    else if (is_target[thread])
        shares->target += length;
    else
        shares->other += length;
}

static void add_intervals(const WeftCpuTrack *track, const bool *is_target, uint32_t first,
                          uint32_t end, WeftCpuShares *shares)
{
    for (uint32_t i = first; i < end; i++)
        add_part(track->thread[i], is_target, track->start[i + 1] - track->start[i], shares);
}

static WeftCpuShares totals_before(const WeftCpuTrack *track, const bool *is_target, int64_t time)
{
    time = CLAMP(time, track->start[0], track->start[track->count]);
    const uint32_t index = weft_times_count_until(track->start + 1, track->count, time);
    WeftCpuShares totals = track->sums[index / WEFT_TRACK_STRIDE];
    add_intervals(track, is_target, index - index % WEFT_TRACK_STRIDE, index, &totals);
    if (index < track->count)
        add_part(track->thread[index], is_target, time - track->start[index], &totals);
    return totals;
}

void weft_cpu_track_shares(const WeftCpuTrack *track, const bool *is_target, WeftRange range,
                           WeftCpuShares *shares)
{
    const WeftCpuShares before = totals_before(track, is_target, range.from);
    const WeftCpuShares after = totals_before(track, is_target, MAX(range.from, range.to));
    *shares = (WeftCpuShares){
        .target = after.target - before.target,
        .other = after.other - before.other,
        .idle = after.idle - before.idle,
        .unknown = after.unknown - before.unknown,
    };
}

void weft_cpu_track_index(WeftCpuTrack *track, const bool *is_target)
{
    const uint32_t blocks = track->count / WEFT_TRACK_STRIDE + 1;
    track->sums = g_renew(WeftCpuShares, track->sums, blocks);
    track->sums[0] = (WeftCpuShares){0};
    for (uint32_t block = 1; block < blocks; block++) {
        track->sums[block] = track->sums[block - 1];
        add_intervals(track, is_target, (block - 1) * WEFT_TRACK_STRIDE, block * WEFT_TRACK_STRIDE,
                      &track->sums[block]);
    }
}

void weft_cpu_track_deinit(WeftCpuTrack *track)
{
    g_free(track->start);
    g_free(track->thread);
    g_free(track->sums);
}

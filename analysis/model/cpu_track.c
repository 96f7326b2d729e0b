#include "analysis/model/cpu_track.h"

#include "analysis/model/index/search.h"
#include "analysis/model/index/sums.h"

uint32_t weft_cpu_track_find(const WeftCpuTrack *track, int64_t time)
{
    return weft_starts_find(&track->starts, track->count, time);
}

WeftSlice weft_cpu_track_slice(const WeftCpuTrack *track, WeftRange range)
{
    return weft_starts_slice(&track->starts, track->count, range);
}

enum {
    KIND_OTHER,
    KIND_TARGET,
    KIND_IDLE,
    KIND_UNKNOWN,
    KIND_COUNT
};

typedef struct {
    const uint32_t *thread;
    const bool *is_target;
} Runners;

static inline uint32_t kind_of(const void *source, uint32_t interval)
{
    const Runners *runners = source;
    const uint32_t thread = runners->thread[interval];
    if (thread >= WEFT_CPU_IDLE)
        return thread == WEFT_CPU_IDLE ? KIND_IDLE : KIND_UNKNOWN;
    return runners->is_target[thread] ? KIND_TARGET : KIND_OTHER;
}

static inline void prefetch_kind(const void *source, uint32_t interval)
{
    __builtin_prefetch(((const Runners *)source)->thread + interval);
}

static inline WeftIntervals intervals_of(const WeftCpuTrack *track, const Runners *runners)
{
    return (WeftIntervals){&track->starts, track->count, runners, kind_of, prefetch_kind};
}

void weft_cpu_track_columns(const WeftCpuTrack *track, const bool *is_target, const int64_t *edges,
                            uint32_t count, WeftCpuShares *columns, uint32_t *holders)
{
    if (track->count == 0) {
        memset(columns, 0, count * sizeof *columns);
        if (holders)
            memset(holders, 0, (count + 1) * sizeof *holders);
        return;
    }
    const Runners runners = {track->thread, is_target};
    uint32_t nearest[WEFT_SUMS_MOST_COLUMNS + 1];
    int64_t times[WEFT_SUMS_MOST_COLUMNS * KIND_COUNT];
    for (uint32_t first = 0; first < count; first += WEFT_SUMS_MOST_COLUMNS) {
        const uint32_t batch = MIN(count - first, WEFT_SUMS_MOST_COLUMNS);
        weft_sums_find_nearest(track->sums, edges + first, batch + 1, nearest);
        weft_sums_columns(track->sums, intervals_of(track, &runners), edges + first, nearest, batch,
                          times, holders ? holders + first : NULL);
        const int64_t *time = times;
        for (uint32_t i = first; i < first + batch; i++, time += KIND_COUNT)
            columns[i] = (WeftCpuShares){time[KIND_TARGET], time[KIND_OTHER], time[KIND_IDLE],
                                         time[KIND_UNKNOWN]};
    }
}

void weft_cpu_track_shares(const WeftCpuTrack *track, const bool *is_target, WeftRange range,
                           WeftCpuShares *shares)
{
    weft_cpu_track_columns(track, is_target,
                           (const int64_t[]){range.from, MAX(range.from, range.to)}, 1, shares,
                           NULL);
}

void weft_cpu_track_index(WeftCpuTrack *track, const bool *is_target, WeftStride stride)
{
    g_free(track->sums);
    track->sums = weft_sums_create(intervals_of(track, &(Runners){track->thread, is_target}),
                                   KIND_COUNT, stride);
}

void weft_cpu_track_deinit(WeftCpuTrack *track)
{
    weft_starts_deinit(&track->starts);
    g_free(track->thread);
    g_free(track->sums);
}

/* Who ran on one CPU, as a gapless run of intervals over the whole trace. */
#pragma once

#include "analysis/model/track.h"

/* In place of a thread's index. */
#define WEFT_CPU_IDLE (UINT32_MAX - 1)
#define WEFT_CPU_UNKNOWN UINT32_MAX

typedef struct {
    int64_t target; /* running one of the target's threads */
    int64_t other;  /* running any other thread */
    int64_t idle;
    int64_t unknown;
} WeftCpuShares;

/* Interval i lasts from time i to time i + 1. */
typedef struct {
    uint32_t count;
    WeftStarts starts; /* count + 1 of them */
    uint32_t *thread;
    WeftSums *sums;
} WeftCpuTrack;

/* When an interval starts; with the track's count, when the last one ends. */
static inline int64_t weft_cpu_track_time(const WeftCpuTrack *track, uint32_t index)
{
    return weft_starts_get(&track->starts, index);
}

static inline WeftRange weft_cpu_track_interval(const WeftCpuTrack *track, uint32_t index)
{
    return (WeftRange){weft_cpu_track_time(track, index), weft_cpu_track_time(track, index + 1)};
}

/* The interval that holds `time`, or WEFT_NONE outside the trace. */
uint32_t weft_cpu_track_find(const WeftCpuTrack *track, int64_t time);
WeftSlice weft_cpu_track_slice(const WeftCpuTrack *track, WeftRange range);

/* Takes logarithmic time. `is_target` is the trace's own array. */
void weft_cpu_track_shares(const WeftCpuTrack *track, const bool *is_target, WeftRange range,
                           WeftCpuShares *shares);

/* The same for `count` columns, of which column i lasts from edges[i] to edges[i + 1]. `holders`,
 * unless it is NULL, gets the interval that holds each of the count + 1 edges: the first one before
 * the trace, and the track's count after it. */
void weft_cpu_track_columns(const WeftCpuTrack *track, const bool *is_target, const int64_t *edges,
                            uint32_t count, WeftCpuShares *columns, uint32_t *holders);

/* For importers: builds the cumulative index once the intervals are final. */
void weft_cpu_track_index(WeftCpuTrack *track, const bool *is_target, WeftStride stride);
void weft_cpu_track_deinit(WeftCpuTrack *track);

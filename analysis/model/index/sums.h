/* Running totals over a gapless run of intervals, each of which is of one of a few kinds.
 *
 * The totals are kept at a checkpoint every so many intervals. Those at any other time are
 * a short walk from the nearest checkpoint, and the time of each kind in a range is a subtraction.
 * The functions are inline so that each sort of track gets loops with its own `kind_of` in them. */
#pragma once

#include "analysis/model/index/edges.h"
#include "analysis/model/track.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define WEFT_SUMS_MOST_KINDS (WEFT_STATE_COUNT * WEFT_REASON_COUNT)

/* Longer rows are queried in parts, whose results stay in the first-level cache. */
#define WEFT_SUMS_MOST_COLUMNS 256U

/* Memory is asked for this many edges ahead of its use, which is about its latency. */
#define WEFT_SUMS_LOOKAHEAD 8U

/* One allocation, for g_free(). */
struct WeftSums {
    uint32_t kind_count;
    uint32_t checkpoint_count; /* the last one is at the end of the last interval */
    uint32_t stride;
    int64_t *totals; /* by checkpoint, then by kind */
    int64_t times[]; /* by checkpoint */
};

typedef struct {
    const WeftStarts *starts; /* count + 1 of them */
    uint32_t count;
    const void *source; /* for the two functions */
    uint32_t (*kind_of)(const void *source, uint32_t interval);
    void (*prefetch_kind)(const void *source, uint32_t interval);
} WeftIntervals;

#define WEFT_SUMS_INLINE static inline __attribute__((always_inline))

WEFT_SUMS_INLINE uint32_t weft_sums_interval_at(const WeftSums *sums, WeftIntervals intervals,
                                                uint32_t checkpoint)
{
    return (uint32_t)MIN((uint64_t)checkpoint * sums->stride, intervals.count);
}

/* Adds the intervals from `first` up to `end`, the first of which starts at `time`,
 * and returns the time at `end`. */
WEFT_SUMS_INLINE int64_t weft_sums_add(WeftIntervals intervals, uint32_t first, uint32_t end,
                                       int64_t time, int64_t *restrict totals)
{
    const WeftStarts *starts = intervals.starts;
    const int64_t last = weft_starts_get(starts, end);
    if (G_LIKELY(last - time <= UINT32_MAX)) {
        const uint32_t *lows = starts->lows;
        for (size_t i = first; i < end; i++)
            totals[intervals.kind_of(intervals.source, (uint32_t)i)] += lows[i + 1] - lows[i];
        return last;
    }
    for (uint32_t i = first; i < end; i++)
        totals[intervals.kind_of(intervals.source, i)] +=
            weft_starts_get(starts, i + 1) - weft_starts_get(starts, i);
    return last;
}

WEFT_SUMS_INLINE WeftSums *weft_sums_create(WeftIntervals intervals, uint32_t kind_count,
                                            WeftStride stride)
{
    const uint32_t count = intervals.count / stride + 2;
    WeftSums *sums = g_malloc(sizeof *sums + sizeof(int64_t) * count * (1 + kind_count));
    *sums = (WeftSums){kind_count, count, stride, sums->times + count};
    int64_t totals[WEFT_SUMS_MOST_KINDS];
    memset(totals, 0, kind_count * sizeof *totals);
    int64_t time = intervals.starts->lows ? weft_starts_get(intervals.starts, 0) : 0;
    for (uint32_t checkpoint = 0, first = 0; checkpoint < count; checkpoint++) {
        const uint32_t end = weft_sums_interval_at(sums, intervals, checkpoint);
        if (first < end)
            time = weft_sums_add(intervals, first, end, time, totals);
        first = end;
        sums->times[checkpoint] = time;
        memcpy(sums->totals + (size_t)checkpoint * kind_count, totals, kind_count * sizeof *totals);
    }
    return sums;
}

/* The checkpoint that is nearest to each of `count` edges. */
static inline void weft_sums_find_nearest(const WeftSums *sums, const int64_t *edges,
                                          uint32_t count, uint32_t *nearest)
{
    const int64_t *times = sums->times;
    const uint32_t last = sums->checkpoint_count - 1;
    weft_edges_place((WeftTimes){times + 1, sizeof *times, last - 1}, edges, count, nearest);
    for (uint32_t i = 0; i < count; i++) {
        const int64_t time = CLAMP(edges[i], times[0], times[last]);
        nearest[i] += times[nearest[i] + 1] - time < time - times[nearest[i]];
    }
}

/* Starts to fetch what a walk from a checkpoint to `time` will read. */
WEFT_SUMS_INLINE void weft_sums_prefetch(const WeftSums *sums, WeftIntervals intervals,
                                         uint32_t checkpoint, int64_t time)
{
    __builtin_prefetch(sums->totals + (size_t)checkpoint * sums->kind_count);
    __builtin_prefetch(sums->totals + (size_t)(checkpoint + 1) * sums->kind_count - 1);
    if (time == sums->times[checkpoint])
        return;
    const uint32_t half = WEFT_STRIDE_FINE / 2;
    const uint32_t from = weft_sums_interval_at(sums, intervals, checkpoint);
    const uint32_t first = from - (time < sums->times[checkpoint]) * MIN(from, half);
    __builtin_prefetch(intervals.starts->lows + first);
    __builtin_prefetch(intervals.starts->lows + MIN(first + half, intervals.count));
    __builtin_prefetch(intervals.starts->highs + first / WEFT_STARTS_BLOCK);
    intervals.prefetch_kind(intervals.source, MIN(first + half / 2, intervals.count));
}

typedef struct {
    uint32_t interval; /* the count at the very end */
    int64_t start;
} WeftSumsPlace;

/* Moves to the interval that holds `time`, and keeps `totals` at those of the intervals before it.
 */
WEFT_SUMS_INLINE WeftSumsPlace weft_sums_walk(WeftIntervals intervals, WeftSumsPlace place,
                                              int64_t time, int64_t *restrict totals)
{
    const WeftStarts starts = *intervals.starts;
    while (place.start > time) {
        const int64_t earlier = weft_starts_get(&starts, --place.interval);
        totals[intervals.kind_of(intervals.source, place.interval)] -= place.start - earlier;
        place.start = earlier;
    }
    for (int64_t later; place.interval < intervals.count &&
                        (later = weft_starts_get(&starts, place.interval + 1)) <= time;) {
        totals[intervals.kind_of(intervals.source, place.interval++)] += later - place.start;
        place.start = later;
    }
    return place;
}

/* Moves each edge that is within `slack` of its nearest checkpoint onto it. Those at the two ends
 * stay, since there is nothing to count beyond them. */
static inline void weft_sums_round(const WeftSums *sums, const uint32_t *nearest, int64_t slack,
                                   const int64_t *edges, uint32_t count, int64_t *rounded)
{
    const int64_t first = sums->times[0];
    const int64_t last = sums->times[sums->checkpoint_count - 1];
    for (uint32_t i = 0; i < count; i++) {
        const int64_t time = sums->times[nearest[i]];
        const bool is_near = llabs(time - edges[i]) <= slack && time > first && time < last;
        rounded[i] = is_near ? time : edges[i];
    }
}

/* The time of each kind in `count` columns, of which column i lasts from edges[i] to edges[i + 1].
 * `times` is by column, then by kind. `holders`, unless it is NULL, gets the interval that holds
 * each of the count + 1 edges: the first one before the start, and the count from the end on. There
 * must be at least one interval, and at most WEFT_SUMS_MOST_COLUMNS columns. `nearest` is from
 * weft_sums_find_nearest(). Without `holders`, an edge on a checkpoint reads no interval. */
WEFT_SUMS_INLINE void weft_sums_columns(const WeftSums *sums, WeftIntervals intervals,
                                        const int64_t *edges, const uint32_t *nearest,
                                        uint32_t count, int64_t *restrict times,
                                        uint32_t *restrict holders)
{
    const uint32_t kinds = sums->kind_count;
    for (uint32_t i = 1; i <= count && i < WEFT_SUMS_LOOKAHEAD; i++)
        weft_sums_prefetch(sums, intervals, nearest[i], edges[i]);

    int64_t totals[WEFT_SUMS_MOST_KINDS];   /* before the interval `holder` */
    int64_t previous[WEFT_SUMS_MOST_KINDS]; /* before the previous edge */
    uint32_t checkpoint = WEFT_NONE;
    WeftSumsPlace holder = {0};
    int64_t time = sums->times[0];
    const int64_t end = sums->times[sums->checkpoint_count - 1];
    for (uint32_t i = 0; i <= count; i++) {
        const uint32_t ahead = i + WEFT_SUMS_LOOKAHEAD;
        if (ahead <= count && nearest[ahead] != nearest[ahead - 1])
            weft_sums_prefetch(sums, intervals, nearest[ahead], edges[ahead]);
        time = CLAMP(edges[i], time, end);
        if (nearest[i] != checkpoint) {
            checkpoint = nearest[i];
            holder = (WeftSumsPlace){weft_sums_interval_at(sums, intervals, checkpoint),
                                     sums->times[checkpoint]};
            memcpy(totals, sums->totals + (size_t)checkpoint * kinds, kinds * sizeof *totals);
        }
        if (holders || time != holder.start)
            holder = weft_sums_walk(intervals, holder, time, totals);
        if (holders)
            holders[i] = holder.interval;

        const int64_t part = time - holder.start;
        const uint32_t open = part > 0 ? intervals.kind_of(intervals.source, holder.interval) : 0;
        totals[open] += part;
        for (uint32_t kind = 0; kind < kinds; kind++) {
            if (i > 0)
                *times++ = totals[kind] - previous[kind];
            previous[kind] = totals[kind];
        }
        totals[open] -= part;
    }
}

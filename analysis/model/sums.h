/* Running totals over a gapless run of intervals, each of which is of one of a few kinds.
 *
 * The totals are kept at a checkpoint every WEFT_SUMS_STRIDE intervals. Those at any other time are
 * a short walk from the nearest checkpoint, and the time of each kind in a range is a subtraction.
 * The functions are inline so that each sort of track gets loops with its own `kind_of` in them. */
#pragma once

#include "analysis/model/gallop.h"
#include "analysis/model/search.h"

#include <glib.h>
#include <string.h>

/* A walk then reads two cache lines of times, and three kinds take one byte for each interval. */
#define WEFT_SUMS_STRIDE 32U
#define WEFT_SUMS_MOST_KINDS (WEFT_STATE_COUNT * WEFT_REASON_COUNT)

/* Memory is asked for this many edges ahead of its use, which is about its latency. */
#define WEFT_SUMS_LOOKAHEAD 8U

/* One allocation, for g_free(). */
struct WeftSums {
    uint32_t kind_count;
    uint32_t checkpoint_count; /* the last one is at the end of the last interval */
    int64_t *totals;           /* by checkpoint, then by kind */
    int64_t times[];           /* by checkpoint */
};

typedef struct {
    const int64_t *start; /* count + 1 of them */
    uint32_t count;
    const void *source; /* for the two functions */
    uint32_t (*kind_of)(const void *source, uint32_t interval);
    void (*prefetch_kind)(const void *source, uint32_t interval);
} WeftIntervals;

#define WEFT_SUMS_INLINE static inline __attribute__((always_inline))

WEFT_SUMS_INLINE uint32_t weft_sums_interval_at(WeftIntervals intervals, uint32_t checkpoint)
{
    return (uint32_t)MIN((uint64_t)checkpoint * WEFT_SUMS_STRIDE, intervals.count);
}

WEFT_SUMS_INLINE WeftSums *weft_sums_create(WeftIntervals intervals, uint32_t kind_count)
{
    const uint32_t count = intervals.count / WEFT_SUMS_STRIDE + 2;
    WeftSums *sums = g_malloc(sizeof *sums + sizeof(int64_t) * count * (1 + kind_count));
    *sums = (WeftSums){kind_count, count, sums->times + count};
    int64_t totals[WEFT_SUMS_MOST_KINDS] = {0};
    for (uint32_t checkpoint = 0, i = 0; checkpoint < count; checkpoint++) {
        for (const uint32_t end = weft_sums_interval_at(intervals, checkpoint); i < end; i++)
            totals[intervals.kind_of(intervals.source, i)] +=
                intervals.start[i + 1] - intervals.start[i];
        sums->times[checkpoint] = intervals.start ? intervals.start[i] : 0;
        memcpy(sums->totals + (size_t)checkpoint * kind_count, totals, kind_count * sizeof *totals);
    }
    return sums;
}

/* An edge on its way through the query. */
typedef struct {
    int64_t time;
    uint32_t before;  /* the last checkpoint at or before it */
    uint32_t nearest; /* that one or the next */
} WeftSumsEdge;

/* Places the edge that follows `previous`, and starts to fetch what its walk will read. */
WEFT_SUMS_INLINE WeftSumsEdge weft_sums_place(const WeftSums *sums, WeftIntervals intervals,
                                              WeftSumsEdge previous, int64_t time)
{
    const uint32_t last = sums->checkpoint_count - 1;
    time = CLAMP(time, previous.time, sums->times[last]);
    const WeftTimes times = {sums->times, sizeof(int64_t), last};
    const uint32_t before = weft_times_gallop(times, previous.before + 1, time + 1) - 1;
    const bool is_late = sums->times[before + 1] - time < time - sums->times[before];
    const WeftSumsEdge edge = {time, before, before + is_late};
    if (edge.nearest != previous.nearest) {
        const uint32_t first = before * WEFT_SUMS_STRIDE + is_late * WEFT_SUMS_STRIDE / 2;
        for (uint32_t step = 0; step <= WEFT_SUMS_STRIDE / 2; step += WEFT_SUMS_STRIDE / 4)
            __builtin_prefetch(intervals.start + MIN(first + step, intervals.count));
        intervals.prefetch_kind(intervals.source,
                                MIN(first + WEFT_SUMS_STRIDE / 4, intervals.count));
        __builtin_prefetch(sums->totals + (size_t)edge.nearest * sums->kind_count);
        __builtin_prefetch(sums->totals + (size_t)(edge.nearest + 1) * sums->kind_count - 1);
    }
    return edge;
}

/* Moves from the interval `i` to the one that holds `time`, which is the count at the very end, and
 * keeps `totals` at those of the intervals before it. */
WEFT_SUMS_INLINE uint32_t weft_sums_walk(WeftIntervals intervals, uint32_t i, int64_t time,
                                         int64_t *restrict totals)
{
    const int64_t *start = intervals.start;
    for (; start[i] > time; i--)
        totals[intervals.kind_of(intervals.source, i - 1)] -= start[i] - start[i - 1];
    for (; i < intervals.count && start[i + 1] <= time; i++)
        totals[intervals.kind_of(intervals.source, i)] += start[i + 1] - start[i];
    return i;
}

/* The time of each kind in `count` columns, of which column i lasts from edges[i] to edges[i + 1].
 * `times` is by column, then by kind. `holders`, unless it is NULL, gets the interval that holds
 * each of the count + 1 edges: the first one before the start, and the count from the end on. There
 * must be at least one interval. */
WEFT_SUMS_INLINE void weft_sums_columns(const WeftSums *sums, WeftIntervals intervals,
                                        const int64_t *edges, uint32_t count,
                                        int64_t *restrict times, uint32_t *restrict holders)
{
    const uint32_t kinds = sums->kind_count;
    WeftSumsEdge coming[WEFT_SUMS_LOOKAHEAD];
    WeftSumsEdge newest = {
        sums->times[0],
        weft_times_count_until(sums->times + 1, sums->checkpoint_count - 2, edges[0]), WEFT_NONE};
    for (uint32_t i = 0; i <= count && i < WEFT_SUMS_LOOKAHEAD; i++)
        coming[i] = newest = weft_sums_place(sums, intervals, newest, edges[i]);

    int64_t totals[WEFT_SUMS_MOST_KINDS];   /* before the interval `holder` */
    int64_t previous[WEFT_SUMS_MOST_KINDS]; /* before the previous edge */
    uint32_t checkpoint = WEFT_NONE;
    uint32_t holder = 0;
    for (uint32_t i = 0; i <= count; i++) {
        const WeftSumsEdge edge = coming[i % WEFT_SUMS_LOOKAHEAD];
        if (count - i >= WEFT_SUMS_LOOKAHEAD)
            coming[i % WEFT_SUMS_LOOKAHEAD] = newest =
                weft_sums_place(sums, intervals, newest, edges[i + WEFT_SUMS_LOOKAHEAD]);
        if (edge.nearest != checkpoint) {
            checkpoint = edge.nearest;
            holder = weft_sums_interval_at(intervals, checkpoint);
            memcpy(totals, sums->totals + (size_t)checkpoint * kinds, kinds * sizeof *totals);
        }
        holder = weft_sums_walk(intervals, holder, edge.time, totals);
        if (holders)
            holders[i] = holder;

        const uint32_t open = intervals.kind_of(intervals.source, MIN(holder, intervals.count - 1));
        const int64_t part = edge.time - intervals.start[holder];
        totals[open] += part;
        for (uint32_t kind = 0; kind < kinds; kind++) {
            if (i > 0)
                *times++ = totals[kind] - previous[kind];
            previous[kind] = totals[kind];
        }
        totals[open] -= part;
    }
}

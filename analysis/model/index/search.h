/* Ordering rows, and binary search in them. */
#pragma once

#include "analysis/model/track.h"

#define WEFT_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* For qsort(), of rows that start with their time. */
static inline int weft_compare_times(const void *a, const void *b)
{
    return WEFT_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* The first index below `count` at which `is_before` fails, or `count`. `is_before` is an
 * expression in `index` that, once it has failed, fails for all later ones. */
#define WEFT_BISECT(index, count, is_before)                                                       \
    __extension__({                                                                                \
        uint32_t low = 0;                                                                          \
        for (uint32_t high = (count); low < high;) {                                               \
            const uint32_t index = low + (high - low) / 2;                                         \
            if (is_before)                                                                         \
                low = (index) + 1;                                                                 \
            else                                                                                   \
                high = (index);                                                                    \
        }                                                                                          \
        low;                                                                                       \
    })

/* How many of `count` ascending times are at or before `time`. */
static inline uint32_t weft_times_count_until(const int64_t *times, uint32_t count, int64_t time)
{
    uint32_t low = 0;
    while (count > 0) {
        const uint32_t half = count / 2;
        const bool is_before = times[low + half] <= time;
        low = is_before ? low + half + 1 : low;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

static inline uint32_t weft_starts_count_until(const WeftStarts *starts, uint32_t count,
                                               int64_t time)
{
    uint32_t low = 0;
    while (count > 0) {
        const uint32_t half = count / 2;
        const bool is_before = weft_starts_get(starts, low + half) <= time;
        low = is_before ? low + half + 1 : low;
        count = is_before ? count - half - 1 : half;
    }
    return low;
}

/* Of `count` adjoining intervals, the one that holds `time`, or WEFT_NONE. */
static inline uint32_t weft_starts_find(const WeftStarts *starts, uint32_t count, int64_t time)
{
    if (count == 0 || time < weft_starts_get(starts, 0) || time >= weft_starts_get(starts, count))
        return WEFT_NONE;
    return weft_starts_count_until(starts, count, time) - 1;
}

/* Those that overlap `range`, with the empty ones inside it. */
static inline WeftSlice weft_starts_slice(const WeftStarts *starts, uint32_t count, WeftRange range)
{
    if (count == 0 || range.to <= range.from || range.from >= weft_starts_get(starts, count))
        return (WeftSlice){0, 0};
    /* Most ranges are the whole trace, and need no search. */
    uint32_t first = range.from <= weft_starts_get(starts, 0)
                         ? 0
                         : weft_starts_count_until(starts, count, range.from) - 1;
    while (first > 0 && weft_starts_get(starts, first - 1) == range.from)
        first--;
    const uint32_t end = range.to > weft_starts_get(starts, count - 1)
                             ? count
                             : weft_starts_count_until(starts, count, range.to - 1);
    return (WeftSlice){first, end > first ? end : first};
}

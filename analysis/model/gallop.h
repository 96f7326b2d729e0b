/* Searches rising times from a known place, which is how a row of pixel columns is walked. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The times of `count` structs that lie `stride` bytes apart. */
typedef struct {
    const int64_t *first;
    size_t stride;
    uint32_t count;
} WeftTimes;

static inline int64_t weft_times_at(WeftTimes times, uint32_t index)
{
    return times.first[index * (times.stride / sizeof(int64_t))];
}

/* The first index from `from` on whose time is at least `time`, or the count. The cost is the
 * logarithm of the distance. */
static inline uint32_t weft_times_gallop(WeftTimes times, uint32_t from, int64_t time)
{
    uint64_t low = from;
    uint64_t high = from;
    for (uint64_t step = 1; high < times.count && weft_times_at(times, (uint32_t)high) < time;
         step *= 2) {
        low = high + 1;
        high += step;
    }
    if (high > times.count)
        high = times.count;
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        if (weft_times_at(times, (uint32_t)middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

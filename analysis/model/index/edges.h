/* Finds the edges of a row of pixel columns among rising times.
 *
 * In a large trace, a search is mostly a wait for memory. These searches take their steps together
 * and without branches, so that their waits overlap. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Every so many edges are sought among all times, and the others only between those. */
#define WEFT_EDGES_PER_GROUP 16U

/* The times of `count` structs that lie `stride` bytes apart. */
typedef struct {
    const int64_t *first;
    size_t stride;
    uint32_t count;
} WeftTimes;

/* For every `step`-th edge below `end`, whose place is known to be from `low` to `high`. */
static inline void weft_edges_narrow(WeftTimes times, uint32_t low, uint32_t high,
                                     const int64_t *edges, uint32_t end, uint32_t step,
                                     uint32_t *restrict places)
{
    const size_t stride = times.stride / sizeof(int64_t);
    for (uint32_t i = 0; i < end; i += step)
        places[i] = low;
    for (uint32_t choices = MAX(high, low) - low + 1; choices > 1; choices -= choices / 2) {
        const uint32_t half = choices / 2;
        for (uint32_t i = 0; i < end; i += step)
            places[i] +=
                half & -(uint32_t)(times.first[(places[i] + half - 1) * stride] < edges[i]);
    }
}

/* How many of the times lie before each of `count` rising edges, of which there is at least one. */
static inline void weft_edges_place(WeftTimes times, const int64_t *edges, uint32_t count,
                                    uint32_t *restrict places)
{
    const uint32_t last = count - 1;
    weft_edges_narrow(times, 0, times.count, edges, last, WEFT_EDGES_PER_GROUP, places);
    weft_edges_narrow(times, 0, times.count, edges + last, 1, 1, places + last);
    for (uint32_t first = 0; first + 1 < last; first += WEFT_EDGES_PER_GROUP) {
        const uint32_t end = MIN(first + WEFT_EDGES_PER_GROUP, last);
        weft_edges_narrow(times, places[first], places[end], edges + first + 1, end - first - 1, 1,
                          places + first + 1);
    }
}

/* A summary of many durations. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define WEFT_BUCKET_COUNT 40

/* Percentiles are by nearest rank, so each is one of the durations. All is 0 with none. */
typedef struct {
    uint64_t count;
    int64_t total;
    int64_t median;
    int64_t p99;
    int64_t worst;
    uint64_t buckets[WEFT_BUCKET_COUNT]; /* bucket i counts from 2^i ns; the ends are open */
} WeftDistribution;

/* Gathers durations. Where there are many, nearly all are short, and those are counted by value
 * instead of being kept. */
typedef struct {
    uint64_t *counts; /* by value, of those below `short_limit` */
    uint64_t short_limit;
    int64_t *others;
    size_t other_count;
    size_t capacity;
} WeftDurations;

/* `expected` is about how many will be added. */
void weft_durations_init(WeftDurations *durations, size_t expected);
void weft_durations_keep(WeftDurations *durations, int64_t duration);

/* The duration is not negative. */
static inline void weft_durations_add(WeftDurations *durations, int64_t duration)
{
    if ((uint64_t)duration < durations->short_limit)
        durations->counts[duration]++;
    else
        weft_durations_keep(durations, duration);
}

/* Moves in those of `part`, which was given the same `expected`, and ends it. */
void weft_durations_absorb(WeftDurations *durations, WeftDurations *part);

/* Ends the gathering. */
void weft_durations_finish(WeftDurations *durations, WeftDistribution *distribution);

/* A summary of many durations. */
#pragma once

#include <stddef.h>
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

/* Reorders the durations. */
void weft_distribution_compute(int64_t *durations, size_t count, WeftDistribution *distribution);

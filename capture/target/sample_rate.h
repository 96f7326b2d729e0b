/* Decides when the sampling rate falls.
 *
 * Samples are most of what a recording costs a busy program, and a long run has no need of as many
 * in a second as a short one. The rate only ever halves, so that a reader can thin the earlier
 * samples to the last rate, and all of them then stand for the same time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts all zero, but for the first two. */
typedef struct {
    uint32_t first_halvings; /* of the default rate, to give the first one */
    uint32_t least_halvings; /* of the default rate, that the machine's budget calls for now */
    uint32_t halvings;
    int64_t halving_time; /* of the last */
    uint64_t periods;     /* of the first rate, that all samples so far stand for */
} WeftSampleRate;

/* Counts a sample, and returns how often the rate had been halved at its time. */
uint32_t weft_sample_rate_count_sample(WeftSampleRate *rate, int64_t time);

/* Halves the rate of a recording that began at `start`, if that is due. Returns whether it was. */
bool weft_sample_rate_update(WeftSampleRate *rate, int64_t start, int64_t now);

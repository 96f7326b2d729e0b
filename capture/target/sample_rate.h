/* Decides when the sampling rate falls.
 *
 * Samples are most of what a recording costs a busy program, and a long run has no need of as many
 * in a second as a short one. A large machine also has more CPUs than can be sampled at the full
 * rate if all are busy. The rate only ever halves, so that a reader can thin the earlier samples to
 * the last rate, and all of them then stand for the same time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The budget of the whole machine: the default rate on 32 busy CPUs. */
#define WEFT_SAMPLES_PER_SECOND 32000

/* Starts all zero, but for the first two, which count halvings of the default rate. */
typedef struct {
    uint32_t first_halvings; /* that give the first rate */
    uint32_t safe_halvings;  /* that keep within the budget even if every sampled CPU is busy */
    uint32_t halvings;       /* of the first rate */
    uint32_t earlier_halvings;
    int64_t halving_time; /* of the last change, which was from those */
    uint64_t periods;     /* of the first rate, that the samples in the file stand for */

    int64_t time;  /* of the last update */
    uint64_t load; /* the same periods, for every process's samples since then */
    double excess; /* samples over the budget, which a quieter time pays back */
    bool has_lost; /* a ring has overflowed */
} WeftSampleRate;

/* Counts a sample, and returns how often the rate had been halved at its time. `is_written` is
 * false for one of a process that is not followed. */
uint32_t weft_sample_rate_count_sample(WeftSampleRate *rate, int64_t time, bool is_written);
/* Lowers the rate of a recording that began at `start`, if that is due. Returns whether it was.
 * With `keeps_detail`, only the machine's budget can lower it. */
bool weft_sample_rate_update(WeftSampleRate *rate, int64_t start, int64_t now, bool keeps_detail);

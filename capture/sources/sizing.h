/* Fits the sampling rate, the buffers and the recorder's threads to the machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    unsigned cpu_count;
    unsigned sampled_count; /* the CPUs that the target can use */
    unsigned usable_count;  /* those that the recorder can */
    uint64_t memory;        /* in bytes */
    uint32_t frequency;     /* that was asked for, in Hz; or 0 */
    uint32_t stack_size;    /* of a stack's copy, in bytes */
    bool can_lower_rate;    /* while recording, which only the timers of whole CPUs allow */
} WeftSizingInput;

/* Sizes are in bytes for one CPU, and are powers of two. */
typedef struct {
    uint32_t first_halvings, safe_halvings; /* as in WeftSampleRate */
    uint32_t frequency;                     /* at first */
    size_t event_buffer;
    size_t task_ring;
    size_t sample_ring, spare_sample_ring; /* the spare ones are of CPUs that are not sampled */
    size_t wait_ring, spare_wait_ring;
    int64_t longest_round;
    unsigned drain_threads;
    unsigned unwind_threads;
} WeftSizing;

/* A ring holds at least this many stacks. */
#define WEFT_MIN_RING_STACKS 16

WeftSizing weft_sizing_choose(const WeftSizingInput *input);

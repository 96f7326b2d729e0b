/* Runs a graph again, on any number of CPUs and with any of its steps shortened or left out.
 *
 * Threads that want a CPU share the CPUs evenly, and a lock goes to its waiters in the order of
 * their arrival. The time taken is linear in the steps, times the logarithm of the threads. */
#pragma once

#include "analysis/replay/graph.h"

typedef struct {
    double cpus;      /* may be fractional, for CPUs that slow each other down */
    uint32_t threads; /* how many the program could keep at work */
    /* By step, the share of its duration that is left. A wait for an event or a lock is left out
     * if this is 0, and otherwise takes as long as it has to. */
    const float *kept;
    /* If it is not NULL, this hears in the order of time of each step that takes time, as it
     * begins, and with WEFT_NONE of the end of each chain. */
    void (*observe)(void *observer, const WeftChain *chain, uint32_t step, double time);
    void *observer;
} WeftReplayOptions;

/* What else went on while a step of work ran, in nanoseconds. The first two are shared evenly among
 * the threads that were at work, except that idle CPUs go to those that others waited on for work.
 */
typedef struct {
    float idle;    /* CPU time that workers with nothing to do left unused; negative where more
                      threads than `threads` ran */
    float jobless; /* those workers' own time, whether or not there was a CPU for them */
    float elapsed;
    float company; /* the time of the other threads that were at work */
} WeftStepTiming;

/* Returns the wall time. `timings` has a row for each step, or is NULL. */
int64_t weft_replay(const WeftGraph *graph, const WeftReplayOptions *options,
                    WeftStepTiming *timings);

/* The threads of one load, which do work ahead of and behind the thread that runs the machine.
 *
 * Every stage shares them, so there are never more threads than CPUs, and whoever would wait takes
 * on another stage's work. A job's result must be the same whoever runs it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The jobs of a chain run one at a time, in the order in which they were added. Starts as zero. */
typedef struct {
    bool is_busy;
} WeftJobChain;

/* The caller puts this first in a struct of its own, and keeps that while the job is pending. */
typedef struct WeftJob WeftJob;
struct WeftJob {
    void (*run)(WeftJob *job);
    WeftJobChain *chain; /* or NULL */
    bool is_pending;
};

typedef struct WeftJobs WeftJobs;

/* With no workers, each job runs when it is waited for. */
WeftJobs *weft_jobs_create(uint32_t worker_count);

/* No job may be pending. */
void weft_jobs_destroy(WeftJobs *jobs);

/* Any thread may call these three, and so may a job. The first takes a job that is not pending. */
void weft_jobs_add(WeftJobs *jobs, WeftJob *job);

/* Runs this job or others itself, rather than sleep. */
void weft_jobs_wait(WeftJobs *jobs, WeftJob *job);

/* Drops the job if it has not begun, and otherwise waits for its end. */
void weft_jobs_cancel(WeftJobs *jobs, WeftJob *job);

/* Does work on other threads ahead of the one thread that takes the results, in its own order.
 *
 * A job must depend on nothing that changes, so that its result is the same whoever runs it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The caller puts this first in a struct of its own, and keeps that until the job is done. */
typedef struct WeftJob WeftJob;
struct WeftJob {
    void (*run)(WeftJob *job);
    bool is_done;
};

typedef struct WeftJobs WeftJobs;

/* With no workers, each job runs when it is waited for. */
WeftJobs *weft_jobs_create(uint32_t worker_count);

/* Waits for the jobs that are running, and drops those that have not begun. */
void weft_jobs_destroy(WeftJobs *jobs);

void weft_jobs_add(WeftJobs *jobs, WeftJob *job);

/* Runs this job or others itself, rather than sleep. */
void weft_jobs_wait(WeftJobs *jobs, WeftJob *job);

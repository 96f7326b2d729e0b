/* Replays a plan off the main thread, exactly as the command that it names would. */
#pragma once

#include "gui/state/what_if.h"
#include "gui/state/worker.h"

typedef struct {
    WeftJob job;
    WeftPlan plan;
    char *command; /* the `weft what-if` that gives the same numbers */
    /* One of these is the result. */
    WeftDocument *replay;
    GError *error;
} WeftReplayJob;

void weft_replay_job_start(WeftWorker *worker, WeftSession *session);
void weft_replay_job_run(WeftJob *job);
void weft_replay_job_clear(WeftJob *job);

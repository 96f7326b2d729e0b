/* Runs a command at each of several counts, and keeps the recordings in a folder. */
#pragma once

#include "analysis/diagnose/compare/gate.h"
#include "analysis/import/load.h"
#include "analysis/model/runs.h"
#include "cli/scale/launcher.h"

typedef struct {
    const GArray *counts;  /* uint32_t, ascending */
    uint32_t repeats;      /* of each count */
    uint32_t most_repeats; /* while the answer is in doubt */
    uint32_t copies;       /* in each round's control run; 0 for none */
    WeftGate gate;
    const WeftLoadOptions *load_options;
} WeftSweepPlan;

/* Progress goes to standard error. After a failure, the folder has the runs that finished. */
WeftRuns *weft_scale_sweep(const WeftLauncher *launcher, const WeftSweepPlan *plan,
                           const char *folder, GError **error);

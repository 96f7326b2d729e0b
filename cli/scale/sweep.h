/* Runs a command at each of several counts, and keeps the recordings in a folder. */
#pragma once

#include "analysis/import/load.h"
#include "analysis/model/runs.h"
#include "cli/scale/launcher.h"

/* `counts` holds uint32_t, ascending. Each is recorded `repeats` times, and up to `most_repeats`
 * while the answer is in doubt. Progress goes to standard error. */
WeftRuns *weft_scale_sweep(const WeftLauncher *launcher, const GArray *counts, uint32_t repeats,
                           uint32_t most_repeats, const char *folder,
                           const WeftLoadOptions *options, GError **error);

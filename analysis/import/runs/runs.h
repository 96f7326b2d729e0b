/* Opens the recordings to compare. */
#pragma once

#include "analysis/import/load.h"
#include "analysis/model/runs.h"

WeftRuns *weft_runs_load_pair(const char *base, const char *other, const WeftLoadOptions *options,
                              GError **error);

/* A folder that `weft scale` wrote. */
WeftRuns *weft_runs_load_folder(const char *folder, const WeftLoadOptions *options, GError **error);

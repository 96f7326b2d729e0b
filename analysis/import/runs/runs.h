/* Opens the recordings to compare. */
#pragma once

#include "analysis/import/load.h"
#include "analysis/model/runs.h"

/* The file in which `weft scale` lists a folder's recordings. */
#define WEFT_RUNS_INDEX "runs.json"

WeftRuns *weft_runs_load_pair(const char *base, const char *other, const WeftLoadOptions *options,
                              GError **error);

/* A folder that `weft scale` wrote. */
WeftRuns *weft_runs_load_folder(const char *folder, const WeftLoadOptions *options, GError **error);

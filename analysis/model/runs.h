/* Recordings of one job that are to be compared: at several thread counts, or before and after. */
#pragma once

#include "analysis/model/trace.h"

typedef struct {
    uint32_t threads; /* as asked for; 0 if not known */
    char *path;
    WeftTrace *trace;        /* of the repeat with the median wall time */
    GPtrArray *others;       /* WeftTrace: other repeats, by wall time; not always all of them */
    GArray *wall_times;      /* int64_t, of every repeat */
    int64_t unrecorded_time; /* the wall time of a run without the recorder; 0 with none */
} WeftRun;

typedef struct {
    GArray *runs;      /* WeftRun, at least two; the first is the base */
    bool is_cpu_sweep; /* `threads` counts the CPUs that a run was given */
} WeftRuns;

WeftRuns *weft_runs_create(void);
/* Takes over the trace, whose own times become the run's only repeat. */
WeftRun *weft_runs_add(WeftRuns *runs, const char *path, WeftTrace *trace);
void weft_runs_destroy(WeftRuns *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftRuns, weft_runs_destroy)

static inline const WeftRun *weft_runs_get(const WeftRuns *runs, guint index)
{
    return &g_array_index(runs->runs, WeftRun, index);
}

/* From the birth of the target's first thread to the end of its last, within the trace. */
WeftRange weft_target_life(const WeftTrace *trace);
/* The time for which the target's threads ran. */
int64_t weft_target_cpu_time(const WeftTrace *trace);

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

    /* The rate that the command printed. With one, the repeats go by it and not by wall time. */
    double throughput;         /* of `trace`; 0 with none, and the arrays are then empty */
    GArray *other_throughputs; /* double, for each of `others` */
    GArray *throughputs;       /* double, for each of `wall_times` */
    double unrecorded_throughput;
} WeftRun;

/* Independent copies of the command with one thread, run at once. Each growth is a copy's mean time
 * for the job, divided by that of one copy alone. */
typedef struct {
    uint32_t copies;
    double cpu_growth;
    double wall_growth;
} WeftControl;

typedef struct {
    GArray *controls;   /* WeftControl, one for each round; may be empty */
    GArray *runs;       /* WeftRun, at least two; the first is the base */
    bool is_cpu_sweep;  /* `threads` counts the CPUs that a run was given */
    bool is_unfinished; /* the study was interrupted, or a run failed */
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

/* The time that one of a run's repeats took for the job, or with a throughput for one unit of it.
 */
static inline double weft_run_pace(const WeftRun *run, guint repeat)
{
    return run->throughput > 0 ? 1e9 / g_array_index(run->throughputs, double, repeat)
                               : (double)MAX(g_array_index(run->wall_times, int64_t, repeat), 1);
}

/* The command that was run, whether as the target or as the load on it; or NULL. */
const char *weft_trace_command(const WeftTrace *trace);
/* Whether that command was a load on a target that was already running. */
bool weft_trace_has_load(const WeftTrace *trace);

/* From the birth of the target's first thread to the end of its last, within the trace. */
WeftRange weft_target_life(const WeftTrace *trace);
/* The time for which the target's threads ran. */
int64_t weft_target_cpu_time(const WeftTrace *trace);

/* Explains the difference between the first and the last of some runs. */
#pragma once

#include "analysis/diagnose/forecast/forecast.h"
#include "analysis/diagnose/spread.h"
#include "analysis/model/runs.h"
#include "analysis/query/profile/counts.h"

#define WEFT_UNCHANGED_THREADS                                                                     \
    "The thread count did not change: the command ran the same threads each time. Put {threads} "  \
    "where it takes its thread count, or use `weft scale --cpus` if it has no such option."

typedef enum {
    WEFT_SCALING_POOR,
    WEFT_SCALING_DOUBTFUL, /* good by some repeats and poor by others */
    WEFT_SCALING_GOOD,     /* it loses too little to be worth explaining */
} WeftScaling;

typedef struct {
    uint32_t threads; /* as asked for, or else those that did real work */
    uint32_t cpus;    /* how many of them could run at once: what perfect scaling would gain */
    int64_t wall;
    int64_t fastest; /* of the repeats */
    int64_t slowest;
    int64_t cpu;
    int64_t span; /* the part of `wall` that is accounted for: all but a benchmark's setup */
    double work;  /* done in that time, against the first run; 1 without a throughput */
    /* The repeats' times for the job, or for a unit of throughput. With an account, they are those
     * of a quiet machine. */
    WeftSpread quiet_pace;
    double speedup; /* against the first run */
    /* An interval for that, from the repeats of both. */
    double speedup_low;
    double speedup_high;
    /* These need an account. */
    int64_t quiet_wall; /* without other processes and the recorder; otherwise 0 */
    WeftCause cause;    /* of its first finding; otherwise WEFT_CAUSE_UNEXPLAINED */
} WeftRunSummary;

/* One thread count before and after a change. */
typedef struct {
    const WeftRunSummary *before;
    const WeftRunSummary *after;
    double slowdown; /* the share by which the same work takes longer; negative for a gain */
    bool is_clear;   /* the change is larger than noise can explain */
} WeftCountChange;

typedef enum {
    WEFT_GATE_NONE,
    WEFT_GATE_PASSED,
    WEFT_GATE_IN_DOUBT, /* a limit is missed, but noise could be why; this passes too */
    WEFT_GATE_FAILED,
} WeftGateStatus;

/* The time of one thing in the first run and in the last, for the last one's work. The strings
 * belong to the comparison. */
typedef struct {
    const char *name;
    const char *module; /* of a function; otherwise empty */
    int64_t base;
    int64_t other;
} WeftDifference;

/* A function's hardware counts in the first run and in the last. The strings are the traces'. */
typedef struct {
    const char *name;
    const char *module;
    WeftCounts base;
    WeftCounts other;
} WeftCountedFunction;

typedef struct WeftComparison WeftComparison;

struct WeftComparison {
    const WeftRuns *runs; /* must outlive the comparison */
    GArray *summaries;    /* WeftRunSummary, one for each run */
    char *verdict;        /* the answer in a sentence or two */

    /* Runs that differ in more than their thread count have no account. */
    bool has_account;
    bool is_timed; /* neither do runs that seem to last a fixed time, and have no throughput */
    bool is_load_saturated; /* in the last run, a thread of the load generator never rests */
    int64_t setup;          /* what the last run's span leaves out at its start, and at its end */
    int64_t teardown;
    uint32_t server; /* the process that the first run mostly waits for; or WEFT_NONE */
    WeftScaling scaling;
    bool is_in_doubt;                  /* more repeats could change the answer */
    uint32_t stops_at;                 /* the count beyond which more threads gain little; or 0 */
    bool is_noisy;                     /* the runs disagree with each other, and a note says how */
    int64_t lost;                      /* CPU time, in the last run against perfect scaling */
    int64_t account[WEFT_CAUSE_COUNT]; /* sums to `lost`; a gain is negative */
    GArray *findings;                  /* WeftFinding, of the last run's trace */
    GPtrArray *notes;                  /* char *: sentences on how far the figures can be trusted */

    WeftForecast *forecast;   /* NULL without an account */
    GArray *ceilings;         /* WeftCeiling: those that were asked for */
    uint32_t working_threads; /* if fewer had work than the last run was asked for; otherwise 0 */

    WeftControl control;   /* the median of the rounds; with no copies if there was none */
    bool is_control_sound; /* its copies really ran side by side */
    GArray *counted;       /* WeftCountedFunction, most cycles first */

    /* WeftDifference rows, largest change first. */
    GArray *states;    /* running, runnable, and each reason for waiting */
    GArray *locks;     /* wait time */
    GArray *functions; /* CPU time in the function itself */
    GStringChunk *strings;

    /* Two studies are compared by their runs at one count. Otherwise these are NULL and empty. */
    WeftComparison *before;
    WeftComparison *after;
    WeftRuns pair;   /* borrowed from theirs */
    GArray *changes; /* WeftCountChange, for each count that both have */

    WeftGateStatus gate;
    char *gate_message; /* NULL with no gate */
};

/* Only reads the runs, so any thread may call it. */
WeftComparison *weft_comparison_create(const WeftRuns *runs);
/* Of two folders from `weft scale`. It fails if they measure different things. */
WeftComparison *weft_comparison_of_studies(const WeftRuns *before, const WeftRuns *after,
                                           GError **error);
void weft_comparison_destroy(WeftComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftComparison, weft_comparison_destroy)

/* Adds a ceiling for each of these counts, which are uint32_t; or a note on why there is none. */
void weft_comparison_forecast(WeftComparison *comparison, const GArray *counts);

/* What the runs have more and more of. */
static inline const char *weft_comparison_unit(const WeftComparison *comparison)
{
    const WeftRun *first = weft_runs_get(comparison->runs, 0);
    if (first->threads > 0 && weft_trace_has_load(first->trace))
        return "client";
    return comparison->runs->is_cpu_sweep ? "CPU" : "thread";
}

static inline const WeftRun *weft_comparison_last_run(const WeftComparison *comparison)
{
    return weft_runs_get(comparison->runs, comparison->runs->runs->len - 1);
}

static inline const WeftRunSummary *weft_comparison_summary(const WeftComparison *comparison,
                                                            guint index)
{
    return &g_array_index(comparison->summaries, WeftRunSummary, index);
}

static inline const WeftRunSummary *weft_comparison_last_summary(const WeftComparison *comparison)
{
    return weft_comparison_summary(comparison, comparison->summaries->len - 1);
}

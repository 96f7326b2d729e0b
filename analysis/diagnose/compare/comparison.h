/* Explains the difference between the first and the last of some runs. */
#pragma once

#include "analysis/diagnose/forecast/forecast.h"
#include "analysis/model/runs.h"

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
    double speedup; /* against the first run */
    /* An interval for that, from the repeats of both. */
    double speedup_low;
    double speedup_high;
    /* These need an account. */
    int64_t quiet_wall; /* without other processes and the recorder; otherwise 0 */
    WeftCause cause;    /* of its first finding; otherwise WEFT_CAUSE_UNEXPLAINED */
} WeftRunSummary;

/* The time of one thing in the first run and in the last. The strings belong to the comparison. */
typedef struct {
    const char *name;
    const char *module; /* of a function; otherwise empty */
    int64_t base;
    int64_t other;
} WeftDifference;

typedef struct {
    const WeftRuns *runs; /* must outlive the comparison */
    GArray *summaries;    /* WeftRunSummary, one for each run */
    char *verdict;        /* the answer in a sentence or two */

    /* Runs that differ in more than their thread count have no account. */
    bool has_account;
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

    /* WeftDifference rows, largest change first. */
    GArray *states;    /* running, runnable, and each reason for waiting */
    GArray *locks;     /* wait time */
    GArray *functions; /* CPU time in the function itself */
    GStringChunk *strings;
} WeftComparison;

/* Only reads the runs, so any thread may call it. */
WeftComparison *weft_comparison_create(const WeftRuns *runs);
void weft_comparison_destroy(WeftComparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeftComparison, weft_comparison_destroy)

/* Adds a ceiling for each of these counts, which are uint32_t; or a note on why there is none. */
void weft_comparison_forecast(WeftComparison *comparison, const GArray *counts);

/* What the runs have more and more of. */
static inline const char *weft_comparison_unit(const WeftComparison *comparison)
{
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

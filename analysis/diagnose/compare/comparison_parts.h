/* The parts of a comparison, each from a file of its own. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/diagnose/findings.h"

/* NULL if the two traces can be of one job at two thread counts; otherwise a clause on how else
 * they differ, which is static. */
const char *weft_runs_mismatch(const WeftTrace *base, const WeftTrace *other);

/* The first two steps of any comparison. The second adds the summaries and the differences. */
WeftComparison *weft_comparison_allocate(void);
void weft_comparison_measure(WeftComparison *comparison, const WeftRuns *runs);

/* Sets `setup` and `teardown`. */
void weft_comparison_find_setup(WeftComparison *comparison);
/* The part of one of a run's repeats that is accounted for. */
WeftRange weft_comparison_stretch(const WeftComparison *comparison, const WeftRun *run,
                                  const WeftTrace *trace);
/* It needs the account. */
bool weft_comparison_seems_timed(const WeftComparison *comparison);
char *weft_comparison_describe_timed(const WeftComparison *comparison);
void weft_comparison_note_work(WeftComparison *comparison);

void weft_comparison_add_change(WeftComparison *comparison, const WeftRunSummary *before,
                                const WeftRunSummary *after);

void weft_comparison_list_differences(WeftComparison *comparison);
void weft_comparison_list_counts(WeftComparison *comparison);
void weft_comparison_sum_up_controls(WeftComparison *comparison);

/* Sets `scaling`, `is_in_doubt`, `stops_at` and the verdict, once the findings and the caveats are
 * there. `repeats` are those of the last run. */
void weft_comparison_judge(WeftComparison *comparison, const WeftRepeats *repeats);
/* A new verdict for runs without an account. */
char *weft_comparison_describe_change(const WeftComparison *comparison);

/* Whether a finding has this cause. */
bool weft_comparison_names(const WeftComparison *comparison, WeftCause cause);

void weft_comparison_add_caveats(WeftComparison *comparison, const WeftDiagnosis *last);

/* Adds the warnings of the first and the last trace to the notes. */
void weft_comparison_add_warnings(WeftComparison *comparison);

void weft_comparison_add_note(WeftComparison *comparison, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

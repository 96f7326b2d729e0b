/* The parts of a comparison, each from a file of its own. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/diagnose/findings.h"

/* NULL if the two traces can be of one job at two thread counts; otherwise a clause on how else
 * they differ, which is static. */
const char *weft_runs_mismatch(const WeftTrace *base, const WeftTrace *other);

void weft_comparison_list_differences(WeftComparison *comparison);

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

/* The parts of a comparison, each from a file of its own. */
#pragma once

#include "analysis/diagnose/comparison.h"
#include "analysis/diagnose/study.h"

/* NULL if the two traces can be of one job at two thread counts; otherwise a clause on how else
 * they differ, which is static. */
const char *weft_runs_mismatch(const WeftTrace *base, const WeftTrace *other);

void weft_comparison_list_differences(WeftComparison *comparison);

/* `excused` is the CPU time that the recorder took from the last run and not from the first. */
WeftScaling weft_comparison_judge_scaling(const WeftComparison *comparison, int64_t excused);
/* New verdicts: for runs with an account and its findings, and for any others. */
char *weft_comparison_describe_scaling(const WeftComparison *comparison, int64_t excused);
char *weft_comparison_describe_change(const WeftComparison *comparison);

/* `undecided` is the extra CPU time that may be either more work or memory. */
void weft_comparison_add_caveats(WeftComparison *comparison, const WeftStudy *last,
                                 int64_t undecided);

/* Adds the warnings of the first and the last trace to the notes. */
void weft_comparison_add_warnings(WeftComparison *comparison);

void weft_comparison_add_note(WeftComparison *comparison, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

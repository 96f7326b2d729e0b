/* The parts of a comparison, each from a file of its own. */
#pragma once

#include "analysis/diagnose/comparison.h"
#include "analysis/diagnose/study.h"

/* NULL if the two traces can be of one job at two thread counts; otherwise a clause on how else
 * they differ, which is static. */
const char *weft_runs_mismatch(const WeftTrace *base, const WeftTrace *other);

void weft_comparison_list_differences(WeftComparison *comparison);

/* `undecided` is the extra CPU time that may be either more work or memory. */
void weft_comparison_add_caveats(WeftComparison *comparison, const WeftStudy *last,
                                 int64_t undecided);

void weft_comparison_add_note(WeftComparison *comparison, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

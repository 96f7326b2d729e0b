/* What the CPUs' hardware counters counted, by function. */
#pragma once

#include "analysis/query/scope.h"

typedef struct {
    double amounts[WEFT_COUNTER_KINDS]; /* by WeftCounterKind */
    uint32_t samples[WEFT_COUNTER_KINDS];
} WeftCounts;

bool weft_scope_has_count(const WeftScope *scope, const WeftCountRecord *count);

/* New rows, one for each function of the trace. A count goes to its innermost function outside the
 * runtimes. Counts in the stacks that `is_left_out` flags are left out, unless it is NULL. */
WeftCounts *weft_scope_counts(const WeftScope *scope, const bool *is_left_out);

void weft_counts_add(WeftCounts *sum, const WeftCounts *counts, double factor);

/* Limits that a study must keep to, for CI. Only a miss that the repeats agree on fails one. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"

typedef struct {
    double min_speedup;  /* 0 for none */
    double max_slowdown; /* as a share; negative for none */
} WeftGate;

#define WEFT_NO_GATE ((WeftGate){0, -1})

/* Sets the comparison's `gate`, unless there is no limit. It fails if the runs cannot show whether
 * a limit holds. A slowdown needs two studies, or two recordings. */
bool weft_comparison_apply_gate(WeftComparison *comparison, WeftGate gate, GError **error);

/* Turns the changes that a user asks for into what is kept of each step. */
#pragma once

#include "analysis/diagnose/diagnosis.h"
#include "analysis/diagnose/what_if.h"

/* Returns a new array, by step. What a removed lock or a fixed cause was charged with leaves the
 * diagnosis's ledger. */
float *weft_changes_apply(const WeftChanges *changes, WeftDiagnosis *diagnosis, GError **error);

/* Divides the work under the flagged functions by `factor`. Returns its time, as `kept` had it. */
int64_t weft_speed_up(const WeftStudy *study, const bool *is_function, double factor, float *kept);

/* What is wrong with a trace as a whole, in sentences that the caller frees. */
#pragma once

#include "analysis/model/trace.h"

/* Whether the recorded command ended badly. Ctrl-C is no failure. */
bool weft_trace_has_failed(const WeftTrace *trace);

/* "The command failed with status 2", without a full stop; NULL if it did not fail. */
char *weft_trace_describe_failure(const WeftTrace *trace);

/* What a cut or damaged file lacks, and then what is known of the cause; NULL for a sound one. */
char *weft_trace_describe_damage(const WeftTrace *trace);

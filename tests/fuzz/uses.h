/* All that the commands do with a trace once it is loaded: reports, diagnoses and exports. */
#pragma once

#include "analysis/import/load.h"

/* Puts the trace, which was loaded from `bytes`, to every use or else to one. The bytes decide
 * which, so that an input that fails does so again. */
void fuzz_use_trace(const WeftTrace *trace, GBytes *bytes, bool tries_all);

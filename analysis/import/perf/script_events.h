/* The raw-event index of `perf script` text. */
#pragma once

#include "analysis/import/events/sparse_index.h"
#include "analysis/import/input.h"

/* A mark's place is a `const char *` to its line. Events with no time are not in it. */
WeftSparseIndex *weft_script_events_create(const WeftInput *input, bool has_shifted_states);

/* The raw-event index of ftrace text. Every line that parses as an event is one. */
#pragma once

#include "analysis/import/events/sparse_index.h"
#include "analysis/import/input.h"

/* A place is a `const char *` to the start of a line of the input. */
WeftSparseIndex *weft_ftrace_index_create(const WeftInput *input, bool has_shifted_states);

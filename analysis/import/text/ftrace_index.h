/* The raw-event index of ftrace text. Every line that parses as an event is one. */
#pragma once

#include "analysis/import/events/sparse_index.h"

/* A place is a `const char *` to the start of a line of `input`, whose text stops at `end`. */
WeftSparseIndex *weft_ftrace_index_create(GBytes *input, const char *end, bool has_shifted_states);

/* Files that people take for traces Weft reads, and what to tell them. */
#pragma once

#include "analysis/import/input.h"

/* Sets `error` and returns true if the input starts with the magic of such a file. */
bool weft_foreign_refuse(const WeftInput *input, GError **error);

/* Sets `error` for an input that no reader has recognised. */
void weft_foreign_explain(const WeftInput *input, GError **error);

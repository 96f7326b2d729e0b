/* The readers of profiles that only count stacks, and so have no threads and no times. */
#pragma once

#include "analysis/import/input.h"

bool weft_gperftools_recognise(const WeftInput *input);
bool weft_gperftools_read(const WeftInput *input, GError **error);

bool weft_folded_recognise(const WeftInput *input);
bool weft_folded_read(const WeftInput *input, GError **error);

bool weft_pprof_recognise(const WeftInput *input);
bool weft_pprof_read(const WeftInput *input, GError **error);

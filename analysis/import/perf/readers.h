/* The readers of what perf writes. */
#pragma once

#include "analysis/import/input.h"

bool weft_perf_data_recognise(const WeftInput *input);
bool weft_perf_data_read(const WeftInput *input, GError **error);

bool weft_perf_script_recognise(const WeftInput *input);
bool weft_perf_script_read(const WeftInput *input, GError **error);

/* The output that `weft scale` and `weft compare` share. */
#pragma once

#include "analysis/model/runs.h"

#define WEFT_COMPARISON_ROWS 6

void weft_print_comparison(const WeftRuns *runs, bool as_json, uint32_t rows);

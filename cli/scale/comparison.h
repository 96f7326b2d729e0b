/* The options and the output that `weft scale` and `weft compare` share. */
#pragma once

#include "analysis/diagnose/compare/gate.h"

typedef struct {
    gboolean is_json;
    gboolean is_markdown;
    char *limit; /* as typed */
    uint32_t rows;
    char *forecast;          /* as typed */
    GArray *forecast_counts; /* uint32_t */
    char *min_speedup;       /* as typed, as is the next, which only `compare` has */
    char *max_slowdown;
    WeftGate gate;
} WeftComparisonOutput;

/* Sets the defaults, and adds the options to `context`, which must not outlive `output`. */
void weft_comparison_output_init(WeftComparisonOutput *output, GOptionContext *context);
void weft_comparison_output_deinit(WeftComparisonOutput *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeftComparisonOutput, weft_comparison_output_deinit)

/* Call it once the options are parsed. On wrong usage, says so and returns false. */
bool weft_comparison_output_check(WeftComparisonOutput *output);

/* Adds the forecast and the gate to the comparison first. Returns the exit status. */
int weft_comparison_output_print(const WeftComparisonOutput *output, WeftComparison *comparison);

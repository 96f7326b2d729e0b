/* The tables of a comparison, for both the text and the JSON. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/export/report/rows.h"

/* The items are the summaries of the context, a WeftComparison. */
WeftRowDescriber weft_describe_run;

typedef struct {
    const char *base;
    const char *other;
    const char *subject;
} WeftDifferenceHeadings;

/* The items are WeftDifference rows, and the context is a WeftDifferenceHeadings. */
WeftRowDescriber weft_describe_difference;

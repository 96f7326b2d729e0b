/* The tables of a comparison, for both the text and the JSON. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/export/report/rows.h"

/* The items are the summaries of the context, a WeftComparison. */
WeftRowDescriber weft_describe_run;

/* The items are its `changes`. */
WeftRowDescriber weft_describe_count_change;

/* The heading of a run's column. Free it with g_free(). */
char *weft_comparison_name_run(const WeftComparison *comparison, guint index);

const char *weft_gate_headline(WeftGateStatus status);

typedef struct {
    const char *base;
    const char *other;
    const char *subject;
} WeftDifferenceHeadings;

/* The items are WeftDifference rows, and the context is a WeftDifferenceHeadings. */
WeftRowDescriber weft_describe_difference;

#define WEFT_FORECAST_CAVEAT                                                                       \
    "These are ceilings. They assume a full CPU for each thread, and leave out any contention or " \
    "limit of memory that only more threads would bring."

/* What follows the speedup of one of the ceilings: "because ...". Free it with g_free(). */
char *weft_ceilings_describe(const WeftComparison *comparison, guint index);
void weft_ceilings_write(const WeftComparison *comparison, WeftTerminal *terminal);
void weft_ceilings_add(const WeftComparison *comparison, JsonBuilder *json);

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

typedef struct {
    const char *label;
    int64_t time;
} WeftAccountPart;

/* The lines of the account, largest first, and then the small ones together. */
GArray *weft_account_parts(const WeftComparison *comparison);

#define WEFT_FORECAST_CAVEAT                                                                       \
    "These are ceilings. They assume a full CPU for each thread, and leave out any contention or " \
    "limit of memory that only more threads would bring."

/* What follows the speedup of one of the ceilings: "because ...". Free it with g_free(). */
char *weft_ceilings_describe(const WeftComparison *comparison, guint index);
void weft_ceilings_write(const WeftComparison *comparison, WeftTerminal *terminal);
void weft_ceilings_add(const WeftComparison *comparison, WeftJson *json);

/* A sentence on the control run; or NULL. Free it with g_free(). */
char *weft_control_describe(const WeftComparison *comparison);
void weft_counts_write(const WeftComparison *comparison, uint32_t rows, WeftTerminal *terminal);
void weft_hardware_add(const WeftComparison *comparison, WeftJson *json);

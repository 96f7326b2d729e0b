/* The sections of a report, and what they share. Each has a file, and a row in report.c. */
#pragma once

#include "analysis/export/report/json.h"
#include "analysis/export/report/report.h"
#include "analysis/export/report/table.h"
#include "analysis/query/profile/units.h"

typedef struct {
    const WeftTrace *trace;
    const WeftScope *scope;
    const WeftReportOptions *options;
    WeftProfile *profile;
    WeftShares shares; /* of the whole scope */
    uint32_t function; /* the one asked about, or WEFT_NONE */
    int64_t instant;   /* the one asked about */
    bool is_overview;  /* each section shows only its top, and nothing if it has nothing to say */
} WeftReport;

typedef void WeftTextSection(const WeftReport *report, WeftTerminal *terminal);
typedef void WeftJsonSection(const WeftReport *report, JsonBuilder *json);

WeftTextSection weft_summary_text, weft_warnings_text;
WeftJsonSection weft_summary_json, weft_warnings_json;

WeftTextSection weft_threads_text;
WeftJsonSection weft_threads_json;

WeftTextSection weft_functions_text, weft_modules_text, weft_lines_text, weft_function_text;
WeftJsonSection weft_functions_json, weft_modules_json, weft_lines_json, weft_function_json;

WeftTextSection weft_top_down_text, weft_bottom_up_text;
WeftJsonSection weft_top_down_json, weft_bottom_up_json;

/* How many of `count` rows to show, where the overview has room for `overview_rows`. */
uint32_t weft_report_rows(const WeftReport *report, uint32_t count, uint32_t overview_rows);

/* Outside the overview, tells how to see the rows that were left out. */
void weft_report_put_rest(const WeftReport *report, WeftTerminal *terminal, uint32_t shown,
                          uint32_t count);

/* The heading of a table of the profile. Says so and returns false if the profile is empty. */
bool weft_report_put_profile_heading(const WeftReport *report, WeftTerminal *terminal,
                                     const char *title);

/* A time of the trace, in seconds from its start. */
WeftFigure weft_report_format_instant(const WeftReport *report, int64_t time);

/* A part of the profile, as a share of all of it. It starts with ~ if it is largely estimated. */
WeftFigure weft_report_format_share(const WeftReport *report, const WeftWeight *weight);
/* The same as a time, or as samples if the profile has no times. */
WeftFigure weft_report_format_weight(const WeftReport *report, const WeftWeight *weight);

/* The members `PREFIX_samples`, `PREFIX_ns` and, unless it is a CPU profile,
 * `PREFIX_estimated_ns`. */
void weft_report_add_weight(const WeftReport *report, JsonBuilder *json, const char *prefix,
                            const WeftWeight *weight);
/* The members `name` and `module`. */
void weft_report_add_function(const WeftReport *report, JsonBuilder *json, uint32_t function);
/* The members `lifetime_ns`, the time in each state, and `blocked_by`. */
void weft_report_add_shares(JsonBuilder *json, const WeftShares *shares);

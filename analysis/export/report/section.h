/* The sections of a report, and what they share. Each has a file, and a row in report.c. */
#pragma once

#include "analysis/export/report/report.h"
#include "analysis/export/report/rows.h"
#include "analysis/export/report/text/time_table.h"
#include "analysis/query/profile/units.h"

typedef struct {
    const WeftTrace *trace;
    const WeftScope *scope;
    const WeftReportOptions *options;
    WeftProfile *profile;
    GArray **locks;    /* where the findings leave the held locks for their section, if they can */
    WeftShares shares; /* of the whole scope */
    uint32_t function; /* the one asked about, or WEFT_NONE */
    int64_t instant;   /* the one asked about */
    bool is_overview;  /* each section shows only its top, and nothing if it has nothing to say */
} WeftReport;

typedef void WeftTextSection(const WeftReport *report, WeftTerminal *terminal);
typedef void WeftJsonSection(const WeftReport *report, WeftJson *json);

WeftTextSection weft_summary_text, weft_findings_text, weft_threads_text, weft_waits_text,
    weft_locks_text, weft_latency_text, weft_wakers_text, weft_critical_path_text,
    weft_parallelism_text, weft_instant_text, weft_functions_text, weft_modules_text,
    weft_top_down_text, weft_bottom_up_text, weft_lines_text, weft_function_text, weft_zones_text,
    weft_counters_text, weft_longest_text, weft_events_text, weft_system_text, weft_notes_text;

WeftJsonSection weft_summary_json, weft_findings_json, weft_threads_json, weft_waits_json,
    weft_locks_json, weft_latency_json, weft_wakers_json, weft_critical_path_json,
    weft_parallelism_json, weft_instant_json, weft_functions_json, weft_modules_json,
    weft_top_down_json, weft_bottom_up_json, weft_lines_json, weft_function_json, weft_zones_json,
    weft_counters_json, weft_longest_json, weft_events_json, weft_system_json, weft_notes_json;

WeftTextSection weft_periodic_text, weft_priorities_text;
WeftJsonSection weft_periodic_json, weft_priorities_json;

/* What other sections add to a thread's JSON object. */
void weft_latency_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread);
void weft_system_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread);
void weft_priorities_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread);
void weft_wakers_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread);

/* The chain of wakeups behind a blocked interval. */
void weft_wakers_put_chain(const WeftReport *report, WeftTerminal *terminal, uint32_t thread,
                           uint32_t interval);
void weft_wakers_add_chain(const WeftReport *report, WeftJson *json, const char *name,
                           uint32_t thread, uint32_t interval);

/* Whether the trace has these contents. If not, a section that was asked for says so. */
bool weft_report_require(const WeftReport *report, WeftTerminal *terminal, uint32_t contents,
                         const char *title);

/* The most rows that a table may have: as asked for, or else `usual`. */
uint32_t weft_report_limit(const WeftReport *report, uint32_t usual);

/* How many of `count` rows to show, where the overview has room for `overview_rows`. */
uint32_t weft_report_rows(const WeftReport *report, uint32_t count, uint32_t overview_rows);

/* Outside the overview, tells how to see the rows that were left out. */
void weft_report_put_rest(const WeftReport *report, WeftTerminal *terminal, uint32_t shown,
                          uint32_t count);

/* A table cut by weft_report_rows(), and that hint. The report is the context of its rows. */
void weft_report_put_rows(const WeftReport *report, WeftTerminal *terminal,
                          WeftRowDescriber *describe, const GArray *items, uint32_t overview_rows);

/* The heading of a table of the profile. Says so and returns false if the profile is empty. */
bool weft_report_put_profile_heading(const WeftReport *report, WeftTerminal *terminal,
                                     const char *title);

/* A time of the trace, in seconds from its start. */
WeftFigure weft_report_format_instant(const WeftReport *report, int64_t time);

/* A part of the profile, as a share of all of it. It starts with ~ if it is largely estimated. */
WeftFigure weft_report_format_share(const WeftReport *report, const WeftWeight *weight);
/* The same as a time, or as samples if the profile has no times. */
WeftFigure weft_report_format_weight(const WeftReport *report, const WeftWeight *weight);

/* "~" if much of `whole` is estimated, and otherwise "". */
const char *weft_report_estimate_mark(int64_t estimated, int64_t whole);

/* A table of WeftShare rows by thread, after a gap. */
void weft_report_put_thread_shares(const WeftReport *report, WeftTerminal *terminal,
                                   const char *title, const GArray *shares, int64_t whole,
                                   uint32_t usual_rows);

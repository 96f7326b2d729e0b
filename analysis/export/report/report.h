/* `weft report`: where the time of a scope went, as text or as JSON. */
#pragma once

#include "analysis/export/report/text/terminal.h"
#include "analysis/query/profile/profile.h"

#include "analysis/query/view/event_filter.h"
#include <stdio.h>

/* What can be asked for in full. With none, the report is one screen with the top of each. */
typedef enum {
    WEFT_PART_FINDINGS = 1 << 0,
    WEFT_PART_THREADS = 1 << 1,
    WEFT_PART_WAITS = 1 << 2,
    WEFT_PART_LOCKS = 1 << 3,
    WEFT_PART_LATENCY = 1 << 4,
    WEFT_PART_WAKERS = 1 << 5,
    WEFT_PART_CRITICAL_PATH = 1 << 6,
    WEFT_PART_PARALLELISM = 1 << 7,
    WEFT_PART_FLAT = 1 << 8,
    WEFT_PART_MODULES = 1 << 9,
    WEFT_PART_TREE = 1 << 10,
    WEFT_PART_BOTTOM_UP = 1 << 11,
    WEFT_PART_LINES = 1 << 12,
    WEFT_PART_FUNCTION = 1 << 13,
    WEFT_PART_INSTANT = 1 << 14,
    WEFT_PART_NOTES = 1 << 15, /* which end every report but the overview in full anyway */
    WEFT_PART_ZONES = 1 << 16,
    WEFT_PART_LONGEST = 1 << 17,
    WEFT_PART_EVENTS = 1 << 18,
    WEFT_PART_SYSTEM = 1 << 19,
} WeftReportPart;

typedef struct {
    uint32_t parts; /* WeftReportPart */
    WeftProfileKind profile;
    const char *function;    /* for WEFT_PART_FUNCTION: its name, or a part of it */
    double instant;          /* for WEFT_PART_INSTANT: seconds from the start of the trace */
    uint32_t limit;          /* rows in a table; 0 for each table's own default */
    const WeftScope *target; /* the scope before threads were picked from it; NULL if none were */
    bool is_excerpt;         /* only the parts, without the summary and the warnings */
    WeftEventFilter *events; /* for WEFT_PART_EVENTS */
    bool has_chosen_threads; /* otherwise the events are the whole machine's */
} WeftReportOptions;

/* These fail only if the options name a function or an instant that the scope does not have. They
 * only read the trace. Free the JSON with g_free(). */
bool weft_report_write_text(const WeftScope *scope, const WeftReportOptions *options,
                            WeftTerminal *terminal, GError **error);
char *weft_report_to_json(const WeftScope *scope, const WeftReportOptions *options, GError **error);
bool weft_report_write_json(const WeftScope *scope, const WeftReportOptions *options, FILE *out,
                            GError **error);

/* The writer of each format. Each has a file, and a row in export.c. */
#pragma once

#include "analysis/export/export.h"

WeftExportWriter weft_export_weft, weft_export_pftrace, weft_export_perfetto, weft_export_trace_dat,
    weft_export_pprof, weft_export_callgrind, weft_export_dot, weft_export_folded, weft_export_csv,
    weft_export_svg, weft_export_html;

typedef enum {
    WEFT_DOT_CALLS,
    WEFT_DOT_WAKEUPS,
} WeftDotView;

typedef enum {
    WEFT_CSV_THREADS,
    WEFT_CSV_INTERVALS,
    WEFT_CSV_FUNCTIONS,
    WEFT_CSV_LOCKS,
    WEFT_CSV_TRACKS,
} WeftCsvView;

typedef enum {
    WEFT_SVG_TIMELINE,
    WEFT_SVG_FLAME,
} WeftSvgView;

/* The profile that was asked for. An empty one is an error, which says what to ask for instead. */
WeftProfile *weft_export_create_profile(const WeftExport *request, GError **error);

/* A new list of the notes that belong in the export, cut to its range. */
GArray *weft_export_notes(const WeftExport *request);

/* Fails for a trace that has no scheduler events. */
bool weft_export_require_switches(const WeftExport *request, GError **error);

/* One field of a CSV file, in quotes. */
void weft_export_put_csv_text(const char *text, FILE *out);

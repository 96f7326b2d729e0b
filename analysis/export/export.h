/* Writes a part of a trace in another tool's format, or in Weft's own. Any thread may do so. */
#pragma once

#include "analysis/diagnose/compare/comparison.h"
#include "analysis/notes/notes.h"
#include "analysis/query/profile/profile.h"

#include <stdio.h>

/* The study that a trace is one run of. */
typedef struct {
    const WeftComparison *comparison;
    const char *recording;             /* the trace's file */
    bool is_explained_repeat;          /* it is the one that the comparison's findings point into */
    bool has_source;                   /* lines of source code may be shown */
    const char *const *source_folders; /* or NULL */
} WeftStudyPage;

/* Forecasts the counts that a page shows unless others are asked for. */
void weft_study_page_forecast(WeftComparison *comparison);

typedef struct {
    const WeftScope *scope;
    /* The scope's threads were chosen by the user. If not, the formats that hold a whole machine's
     * events keep every thread. */
    bool is_narrowed;
    WeftProfileKind profile;
    uint32_t view; /* an index into the format's views */
    bool scrub;
    bool is_private;            /* the file is for its owner alone */
    const WeftStudyPage *study; /* for a page; or NULL */
    const GArray *notes;        /* WeftNote, of the whole trace; or NULL */
} WeftExport;

/* Need not check its writes: the caller looks at the stream afterwards. */
typedef bool WeftExportWriter(const WeftExport *request, FILE *out, GError **error);

typedef enum {
    WEFT_FORMAT_BINARY = 1 << 0,
    WEFT_FORMAT_SCRUBS = 1 << 1,
    WEFT_FORMAT_NOTES = 1 << 2,        /* it holds the user's notes */
    WEFT_FORMAT_NOTES_BESIDE = 1 << 3, /* they go into a notes file of its own */
} WeftFormatFlags;

#define WEFT_MAX_VIEWS 5

typedef struct {
    const char *name;
    const char *endings; /* globs for the names of its files, with spaces between */
    const char *summary;
    WeftExportWriter *write;
    uint32_t flags;                        /* WeftFormatFlags */
    const char *views[WEFT_MAX_VIEWS + 1]; /* NULL-terminated; the first is the default */
} WeftExportFormat;

/* Ends with a row whose name is NULL. */
const WeftExportFormat *weft_export_formats(void);
/* By its name, or by the ending of a file's; NULL if there is none. */
const WeftExportFormat *weft_export_find_format(const char *name);
const WeftExportFormat *weft_export_find_format_of_file(const char *path);

/* Both write as format/file/output.h describes. */
bool weft_export_to_stream(const WeftExportFormat *format, const WeftExport *request, FILE *out,
                           const char *name, GError **error);
bool weft_export_to_file(const WeftExportFormat *format, const WeftExport *request,
                         const char *path, GError **error);

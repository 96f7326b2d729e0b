#include "analysis/export/formats.h"

#include "analysis/model/text.h"
#include "analysis/notes/store.h"
#include "format/error.h"
#include "format/file/output.h"

#include <string.h>

static const WeftExportFormat formats[] = {
    {"weft",
     "*.weft",
     "Weft's own: a crop, or a scrubbed copy to share",
     weft_export_weft,
     WEFT_FORMAT_BINARY | WEFT_FORMAT_SCRUBS | WEFT_FORMAT_NOTES_BESIDE,
     {NULL}},
    {"html",
     "*.html *.htm",
     "one page with the findings and pictures",
     weft_export_html,
     WEFT_FORMAT_NOTES,
     {NULL}},
    {"svg",
     "*.svg",
     "a picture",
     weft_export_svg,
     0,
     {[WEFT_SVG_TIMELINE] = "timeline", [WEFT_SVG_FLAME] = "flame"}},
    {"pftrace",
     "*.pftrace *.perfetto-trace",
     "a trace for the Perfetto UI, with locks and findings",
     weft_export_pftrace,
     WEFT_FORMAT_BINARY | WEFT_FORMAT_NOTES,
     {NULL}},
    {"perfetto",
     "*.json",
     "JSON for the Perfetto UI",
     weft_export_perfetto,
     WEFT_FORMAT_NOTES,
     {NULL}},
    {"trace-dat",
     "*.dat",
     "events for KernelShark and trace-cmd",
     weft_export_trace_dat,
     WEFT_FORMAT_BINARY | WEFT_FORMAT_SCRUBS,
     {NULL}},
    {"pprof",
     "*.pprof *.pb.gz",
     "a profile for go tool pprof",
     weft_export_pprof,
     WEFT_FORMAT_BINARY,
     {NULL}},
    {"callgrind", "*.callgrind", "a profile for KCachegrind", weft_export_callgrind, 0, {NULL}},
    {"folded",
     "*.folded",
     "one line for each stack, for flame-graph tools",
     weft_export_folded,
     0,
     {NULL}},
    {"dot",
     "*.dot *.gv",
     "a graph for Graphviz",
     weft_export_dot,
     0,
     {[WEFT_DOT_CALLS] = "calls", [WEFT_DOT_WAKEUPS] = "wakeups"}},
    {"csv",
     "*.csv",
     "a table",
     weft_export_csv,
     0,
     {[WEFT_CSV_THREADS] = "threads",
      [WEFT_CSV_INTERVALS] = "intervals",
      [WEFT_CSV_FUNCTIONS] = "functions",
      [WEFT_CSV_LOCKS] = "locks",
      [WEFT_CSV_TRACKS] = "tracks"}},
    {0},
};

const WeftExportFormat *weft_export_formats(void)
{
    return formats;
}

const WeftExportFormat *weft_export_find_format(const char *name)
{
    for (const WeftExportFormat *format = formats; format->name; format++)
        if (strcmp(format->name, name) == 0)
            return format;
    return NULL;
}

const WeftExportFormat *weft_export_find_format_of_file(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    for (const WeftExportFormat *format = formats; format->name; format++)
        if (weft_text_matches(format->endings, name))
            return format;
    return NULL;
}

WeftProfile *weft_export_create_profile(const WeftExport *request, GError **error)
{
    g_autoptr(WeftProfile) profile = weft_profile_create(request->scope, request->profile);
    if (profile->total.time > 0)
        return g_steal_pointer(&profile);
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                        request->profile == WEFT_PROFILE_CPU
                            ? "These threads have no CPU samples in this range. Choose others, or "
                              "export their waits with --profile waiting."
                            : "These threads have no such time in this range. Choose others, or "
                              "export their samples with --profile cpu.");
    return NULL;
}

bool weft_export_require_switches(const WeftExport *request, GError **error)
{
    if (request->scope->trace->contents & WEFT_HAS_SWITCHES)
        return true;
    g_set_error_literal(error, WEFT_ERROR, WEFT_ERROR_NO_MATCH,
                        "This trace has no scheduler events. Export its profile instead, such as "
                        "with --format pprof, or --format svg --view flame.");
    return false;
}

GArray *weft_export_notes(const WeftExport *request)
{
    return request->notes && !request->scrub
               ? weft_notes_crop(request->notes, request->scope->trace, request->scope->range)
               : weft_notes_create();
}

typedef struct {
    const WeftExportFormat *format;
    const WeftExport *request;
} Job;

static bool write_job(const void *data, FILE *out, GError **error)
{
    const Job *job = data;
    return job->format->write(job->request, out, error);
}

bool weft_export_to_stream(const WeftExportFormat *format, const WeftExport *request, FILE *out,
                           const char *name, GError **error)
{
    return weft_file_output_to_stream((WeftFileOutput){write_job, &(Job){format, request}, false},
                                      out, name, error);
}

/* The copy's times count from its own start. */
static bool save_notes(const WeftExport *request, const char *path, GError **error)
{
    g_autoptr(GArray) notes = weft_export_notes(request);
    const WeftScope *scope = request->scope;
    if (notes->len == 0)
        return true;
    for (guint i = 0; i < notes->len; i++) {
        g_array_index(notes, WeftNote, i).start -= scope->range.from - scope->trace->range.from;
        g_array_index(notes, WeftNote, i).end -= scope->range.from - scope->trace->range.from;
    }
    g_autoptr(WeftNoteStore) store = weft_note_store_create(path, scope->trace);
    return !store->path || weft_note_store_change(store, NULL, notes, error);
}

bool weft_export_to_file(const WeftExportFormat *format, const WeftExport *request,
                         const char *path, GError **error)
{
    const WeftFileOutput output = {write_job, &(Job){format, request}, request->is_private};
    return weft_file_output_to_path(output, path, error) &&
           (!(format->flags & WEFT_FORMAT_NOTES_BESIDE) || save_notes(request, path, error));
}

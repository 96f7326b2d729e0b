/* One page with the report and its pictures, which needs no other file. That of a study has a
 * script which makes the pictures zoom, and reads the same without it. Any other has no script. */
#include "analysis/export/formats.h"

#include "analysis/export/note_place.h"
#include "analysis/export/page/page.h"
#include "analysis/export/report/report.h"
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/export/scaling/scaling.h"
#include "analysis/model/text.h"

#include <gio/gio.h>
#include <inttypes.h>

/* Generated from resources.xml. */
GResource *weft_page_get_resource(void);

enum {
    TEXT_COLUMNS = 140, /* as wide as the pictures */
    CHANGED_ROWS = 15,
};

typedef struct {
    const char *title;
    uint32_t parts;
    uint32_t needs; /* WeftTraceContents */
} Chapter;

static const Chapter chapters[] = {
    {"Threads", WEFT_PART_THREADS, 0},
    {"Waits and locks", WEFT_PART_WAITS | WEFT_PART_LOCKS, WEFT_HAS_SWITCHES},
    {"Scheduling", WEFT_PART_LATENCY | WEFT_PART_PARALLELISM, WEFT_HAS_SWITCHES},
    {"Critical path and wakeups", WEFT_PART_CRITICAL_PATH | WEFT_PART_WAKERS, WEFT_HAS_WAKEUPS},
    {"Functions and source lines", WEFT_PART_FLAT | WEFT_PART_LINES, WEFT_HAS_SAMPLES},
};

void weft_page_print(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    fputs(markup, out);
}

static char *join_resources(const char *const *paths)
{
    GString *text = g_string_new(NULL);
    for (; *paths; paths++) {
        g_autofree char *path = g_strconcat("/app/weft/page", *paths, NULL);
        g_autoptr(GBytes) bytes = g_resource_lookup_data(weft_page_get_resource(), path, 0, NULL);
        g_string_append(text, g_bytes_get_data(bytes, NULL));
    }
    return g_string_free(text, FALSE);
}

/* The browser is to load nothing, and to run no script but this one, which may be NULL. */
static void put_head(const char *title, const char *script, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none'; style-src 'unsafe-inline'",
          out);
    if (script) {
        g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
        guint8 digest[32];
        gsize size = sizeof digest;
        g_checksum_update(checksum, (const guchar *)script, -1);
        g_checksum_get_digest(checksum, digest, &size);
        g_autofree char *hash = g_base64_encode(digest, size);
        fprintf(out, "; script-src 'sha256-%s'", hash);
    }
    g_autofree char *style = join_resources((const char *const[]){"/page.css", NULL});
    fprintf(out, "\">\n<style>\n%s</style>\n", style);
    weft_page_print(out, "<title>%s</title>\n</head>\n<body>\n<h1>%s</h1>\n", title, title);
}

void weft_page_open_finding(const WeftTrace *trace, const WeftFinding *finding, FILE *out)
{
    g_autofree char *cost = weft_findings_describe_cost(trace, finding);
    weft_page_print(out, "<li><strong>%s</strong>\n<div>%s</div>\n<div>%s</div>\n",
                    finding->summary, finding->advice, cost);
}

static void put_findings(const WeftScope *scope, FILE *out)
{
    if (!(scope->trace->contents & WEFT_HAS_SWITCHES))
        return;
    g_autoptr(GArray) findings = weft_scope_findings(scope);
    if (findings->len == 0) {
        weft_page_print(out, "<p>%s</p>\n", WEFT_NO_FINDINGS);
        return;
    }
    fputs("<h2>Findings</h2>\n<ol>\n", out);
    for (guint i = 0; i < findings->len; i++) {
        weft_page_open_finding(scope->trace, &g_array_index(findings, WeftFinding, i), out);
        fputs("</li>\n", out);
    }
    fputs("</ol>\n", out);
}

static void put_flame(const WeftScope *scope, WeftProfileKind kind, const char *title, FILE *out)
{
    g_autoptr(WeftProfile) profile = weft_profile_create(scope, kind);
    if (profile->total.time > profile->stackless.time)
        weft_svg_write_flame(profile, title, out);
}

static void put_pictures(const WeftScope *scope, FILE *out)
{
    fputs("<div id=\"timeline\">\n", out);
    if (scope->trace->contents & WEFT_HAS_SWITCHES)
        weft_svg_write_timeline(scope, "What each thread did", out);
    fputs("</div>\n<div id=\"flames\">\n", out);
    put_flame(scope, WEFT_PROFILE_CPU, "CPU time, by stack", out);
    put_flame(scope, WEFT_PROFILE_WAITING, "Waiting time, by stack", out);
    fputs("</div>\n", out);
}

static bool put_chapter(const WeftExport *request, const Chapter *chapter, FILE *out,
                        GError **error)
{
    if ((request->scope->trace->contents & chapter->needs) != chapter->needs)
        return true;
    const WeftReportOptions options = {
        .parts = chapter->parts, .profile = request->profile, .is_excerpt = true};
    g_auto(WeftTerminal) terminal = {g_string_new(NULL), TEXT_COLUMNS, .has_unicode = true};
    if (!weft_report_write_text(request->scope, &options, &terminal, error))
        return false;
    weft_page_print(out, "<details>\n<summary>%s</summary>\n<pre>%s</pre>\n</details>\n",
                    chapter->title, terminal.text->str);
    return true;
}

static void put_warnings(const GPtrArray *notes, FILE *out)
{
    if (notes->len == 0)
        return;
    fputs("<h2>Notes</h2>\n<ul class=\"note\">\n", out);
    for (guint i = 0; i < notes->len; i++)
        weft_page_print(out, "<li>%s</li>\n", (const char *)notes->pdata[i]);
    fputs("</ul>\n", out);
}

/* The script of a study's page adds a button to each that leads there. */
static void put_user_notes(const WeftExport *request, FILE *out)
{
    g_autoptr(GArray) notes = weft_export_notes(request);
    if (notes->len == 0)
        return;
    fputs("<h2>Notes on the timeline</h2>\n<ul id=\"notes\">\n", out);
    for (guint i = 0; i < notes->len; i++) {
        const WeftNote *note = &g_array_index(notes, WeftNote, i);
        g_autofree char *place = weft_note_describe_place(note, request->scope->trace);
        weft_page_print(out, "<li><strong>%s</strong> <span class=\"note\">%s</span>", note->name,
                        place);
        if (request->study && note->end > note->start)
            fprintf(out, "<div data-from=\"%" PRId64 "\" data-to=\"%" PRId64 "\"></div>",
                    note->start, note->end);
        fputs("</li>\n", out);
    }
    fputs("</ul>\n", out);
}

static void put_study(const WeftExport *request, const char *sentences, FILE *out)
{
    const WeftStudyPage *study = request->study;
    g_auto(WeftTerminal) terminal = {g_string_new(NULL), TEXT_COLUMNS, .has_unicode = true};
    weft_comparison_write_changes(study->comparison, CHANGED_ROWS, &terminal);
    g_autofree char *file = g_path_get_basename(study->recording);
    g_autofree char *name = weft_text_clean(file, -1);
    weft_page_write_study(request, out);
    if (terminal.text->len > 0)
        weft_page_print(out,
                        "<details>\n<summary>What changed between the first run and the "
                        "last</summary>\n<pre>%s</pre>\n</details>\n",
                        terminal.text->str);
    weft_page_print(out, "<h2>The run in %s</h2>\n<p>%s</p>\n", name, sentences);
}

bool weft_export_html(const WeftExport *request, FILE *out, GError **error)
{
    const WeftScope *scope = request->scope;
    const WeftStudyPage *study = request->study;
    g_autofree char *title = weft_summary_title(scope);
    g_autofree char *sentences = weft_summary_sentences(scope);
    g_autofree char *script =
        study
            ? join_resources((const char *const[]){"/common.js", "/timeline.js", "/flame.js", NULL})
            : NULL;
    put_head(title, script, out);
    if (study) {
        put_study(request, sentences, out);
    } else {
        weft_page_print(out, "<p>%s</p>\n", sentences);
        put_findings(scope, out);
        fputs("<h2>Pictures</h2>\n", out);
    }
    put_pictures(scope, out);
    put_user_notes(request, out);
    for (size_t i = 0; i < G_N_ELEMENTS(chapters); i++)
        if (!put_chapter(request, &chapters[i], out, error))
            return false;
    put_warnings(study ? study->comparison->notes : scope->trace->warnings, out);
    fputs("<footer>Made by Weft " WEFT_VERSION ".</footer>\n", out);
    if (study) {
        fputs("<script type=\"application/json\" id=\"data\">", out);
        weft_page_write_picture_data(scope, out);
        fprintf(out, "</script>\n<script>%s</script>\n", script);
    }
    fputs("</body>\n</html>\n", out);
    return true;
}

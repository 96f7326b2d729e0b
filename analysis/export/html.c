/* One page with the report and its pictures, which needs no script and no other file. */
#include "analysis/export/formats.h"

#include "analysis/export/report/report.h"
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/export/svg.h"

enum {
    TEXT_COLUMNS = 140, /* as wide as the pictures */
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

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff;\n"
    "       max-width: 1200px; margin: 2em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.5em; overflow-wrap: anywhere }\n"
    "h2, summary { font-size: 1.15em; font-weight: bold; margin: 1em 0 .4em }\n"
    "summary { cursor: pointer }\n"
    "li { margin: .5em 0; max-width: 60em; overflow-wrap: anywhere }\n"
    "svg { max-width: 100%; height: auto; border: 1px solid #ddd; margin-bottom: .5em }\n"
    "pre { font-size: 13px; line-height: 1.3; overflow-x: auto }\n"
    ".note, footer { color: #666 }\n"
    "footer { margin-top: 2em }\n"
    "</style>\n";

static void put_element(const char *tag, const char *text, FILE *out)
{
    fprintf(out, "<%s>", tag);
    weft_svg_put_text(text, out);
    fprintf(out, "</%s>\n", tag);
}

static void put_findings(const WeftScope *scope, FILE *out)
{
    if (!(scope->trace->contents & WEFT_HAS_SWITCHES))
        return;
    g_autoptr(GArray) findings = weft_scope_findings(scope);
    if (findings->len == 0) {
        put_element("p", WEFT_NO_FINDINGS, out);
        return;
    }
    fputs("<h2>Findings</h2>\n<ol>\n", out);
    for (guint i = 0; i < findings->len; i++) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        g_autofree char *cost = weft_findings_describe_cost(scope->trace, finding);
        fputs("<li>", out);
        put_element("strong", finding->summary, out);
        put_element("div", finding->advice, out);
        put_element("div", cost, out);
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
    put_element("h2", "Pictures", out);
    if (scope->trace->contents & WEFT_HAS_SWITCHES)
        weft_svg_write_timeline(scope, "What each thread did", out);
    put_flame(scope, WEFT_PROFILE_CPU, "CPU time, by stack", out);
    put_flame(scope, WEFT_PROFILE_WAITING, "Waiting time, by stack", out);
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
    fputs("<details>\n", out);
    put_element("summary", chapter->title, out);
    put_element("pre", terminal.text->str, out);
    fputs("</details>\n", out);
    return true;
}

static void put_warnings(const WeftTrace *trace, FILE *out)
{
    if (trace->warnings->len == 0)
        return;
    fputs("<h2>Notes on this trace</h2>\n<ul class=\"note\">\n", out);
    for (guint i = 0; i < trace->warnings->len; i++)
        put_element("li", trace->warnings->pdata[i], out);
    fputs("</ul>\n", out);
}

bool weft_export_html(const WeftExport *request, FILE *out, GError **error)
{
    const WeftScope *scope = request->scope;
    g_autofree char *title = weft_summary_title(scope);
    g_autofree char *sentences = weft_summary_sentences(scope);
    fputs(head, out);
    put_element("title", title, out);
    fputs("</head>\n<body>\n", out);
    put_element("h1", title, out);
    put_element("p", sentences, out);
    g_autofree char *omission = weft_summary_omission(scope);
    if (omission)
        put_element("p", omission, out);
    put_findings(scope, out);
    put_pictures(scope, out);
    for (size_t i = 0; i < G_N_ELEMENTS(chapters); i++)
        if (!put_chapter(request, &chapters[i], out, error))
            return false;
    put_warnings(scope->trace, out);
    fputs("<footer>Made by Weft " WEFT_VERSION ".</footer>\n</body>\n</html>\n", out);
    return true;
}

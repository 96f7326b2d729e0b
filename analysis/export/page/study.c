/* What `weft scale` prints, for a page. */
#include "analysis/export/page/page.h"
#include "analysis/export/scaling/tables.h"
#include "analysis/query/profile/units.h"

#include <inttypes.h>

/* The counts to forecast grow by the first factor until they pass the second and have passed what
 * was measured. */
#define FORECAST_STEP 4
#define USUAL_FORECAST 64

void weft_study_page_forecast(WeftComparison *comparison)
{
    const uint32_t measured = weft_comparison_last_summary(comparison)->cpus;
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t count = FORECAST_STEP;
         comparison->forecast && (count <= USUAL_FORECAST || counts->len == 0);
         count *= FORECAST_STEP) {
        if (count > measured)
            g_array_append_val(counts, count);
    }
    weft_comparison_forecast(comparison, counts);
}

static void put_runs(const WeftComparison *comparison, FILE *out)
{
    const bool has_rates = weft_comparison_last_run(comparison)->throughput > 0;
    weft_page_print(out,
                    "<table id=\"runs\"><tr><th>%ss</th><th class=\"figure\">%s</th><th "
                    "class=\"figure\">speedup</th><th class=\"figure\">CPU time</th><th>main "
                    "cause</th></tr>\n",
                    weft_comparison_unit(comparison), has_rates ? "throughput" : "wall");
    for (guint i = 0; i < comparison->summaries->len; i++) {
        const WeftRunSummary *run = weft_comparison_summary(comparison, i);
        const WeftFigure pace =
            has_rates ? weft_format_rate(weft_runs_get(comparison->runs, i)->throughput)
                      : weft_format_duration(run->wall);
        weft_page_print(out,
                        "<tr><td class=\"figure\">%u</td><td class=\"figure\">%s</td><td "
                        "class=\"figure\">%sx</td><td class=\"figure\">%s</td><td>%s</td></tr>\n",
                        run->threads, pace.text, weft_format_ratio(run->speedup).text,
                        weft_format_duration(run->cpu).text,
                        run->cause == WEFT_CAUSE_UNEXPLAINED ? "" : weft_cause_label(run->cause));
    }
    fputs("</table>\n", out);
    g_autofree char *control = weft_control_describe(comparison);
    if (control)
        weft_page_print(out, "<p>%s</p>\n", control);
}

static void put_forecast(const WeftComparison *comparison, FILE *out)
{
    if (comparison->ceilings->len == 0)
        return;
    fputs("<h2>Forecast</h2>\n<table id=\"forecast\">\n", out);
    for (guint i = 0; i < comparison->ceilings->len; i++) {
        const WeftCeiling *ceiling = &g_array_index(comparison->ceilings, WeftCeiling, i);
        g_autofree char *reason = weft_ceilings_describe(comparison, i);
        weft_page_print(out, "<tr><td class=\"figure\">%u %s%s</td><td>at most %sx, %s</td></tr>\n",
                        ceiling->threads, weft_comparison_unit(comparison),
                        weft_plural(ceiling->threads), weft_format_ratio(ceiling->speedup).text,
                        reason);
    }
    fputs("</table>\n<p class=\"note\">" WEFT_FORECAST_CAVEAT "</p>\n", out);
}

static void put_account(const WeftComparison *comparison, FILE *out)
{
    if (!comparison->has_account || comparison->lost <= 0)
        return;
    g_autoptr(GArray) parts = weft_account_parts(comparison);
    const int64_t longest = MAX(comparison->lost, g_array_index(parts, WeftAccountPart, 0).time);
    weft_page_print(out, "<h2>Where the %s of lost CPU time went</h2>\n<table class=\"account\">\n",
                    weft_format_duration(comparison->lost).text);
    for (guint i = 0; i < parts->len; i++) {
        const WeftAccountPart *part = &g_array_index(parts, WeftAccountPart, i);
        weft_page_print(
            out,
            "<tr><td>%s</td><td class=\"bar\"><div style=\"width: %d%%\"></div></td><td "
            "class=\"figure\">%s</td><td class=\"figure\">%s</td></tr>\n",
            part->label, (int)(100 * (double)MAX(part->time, 0) / (double)longest),
            weft_format_duration(part->time).text,
            part->time < 0 ? "gain" : weft_format_whole_percent(part->time, comparison->lost).text);
    }
    fputs("</table>\n", out);
}

/* A finding's stretch is of the repeat that was explained, so only that one's page leads to it. */
static void put_findings(const WeftExport *request, FILE *out)
{
    const WeftComparison *comparison = request->study->comparison;
    const WeftTrace *trace = weft_comparison_last_run(comparison)->trace;
    g_autoptr(WeftScope) scope = weft_scope_create(trace);
    if (comparison->findings->len == 0)
        return;
    fputs("<h2>Findings</h2>\n<ol id=\"findings\">\n", out);
    for (guint i = 0; i < comparison->findings->len; i++) {
        const WeftFinding *finding = &g_array_index(comparison->findings, WeftFinding, i);
        weft_page_open_finding(trace, finding, out);
        weft_page_write_excerpt(request->study, scope, finding->stack, out);
        if (request->study->is_explained_repeat && weft_range_length(finding->range) > 0)
            fprintf(out, "<div data-from=\"%" PRId64 "\" data-to=\"%" PRId64 "\"></div>",
                    finding->range.from - trace->range.from, finding->range.to - trace->range.from);
        fputs("</li>\n", out);
    }
    fputs("</ol>\n", out);
}

void weft_page_write_study(const WeftExport *request, FILE *out)
{
    const WeftComparison *comparison = request->study->comparison;
    const bool is_good = comparison->has_account && comparison->scaling == WEFT_SCALING_GOOD;
    weft_page_print(out, "<p class=\"verdict%s\">%s</p>\n", is_good ? " good" : "",
                    comparison->verdict);
    /* Runs of a fixed length have no speedup to show, as the verdict says. */
    if (comparison->is_timed)
        return;
    fputs("<div class=\"beside\">\n", out);
    weft_page_write_chart(comparison, out);
    fputs("<div>\n", out);
    put_runs(comparison, out);
    put_forecast(comparison, out);
    fputs("</div>\n</div>\n", out);
    put_account(comparison, out);
    put_findings(request, out);
    weft_page_write_costliest_lines(request->study, request->scope, out);
}

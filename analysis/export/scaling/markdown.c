/* A comparison as Markdown: the gate, the verdict and the findings, with the evidence folded away.
 */
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/scaling/scaling.h"
#include "analysis/export/scaling/tables.h"
#include "analysis/query/profile/units.h"

/* `lead` and `end` are markup. */
static void put(GString *text, const char *lead, const char *plain, const char *end)
{
    g_string_append(text, lead);
    weft_markdown_append(text, plain);
    g_string_append(text, end);
}

static void write_findings(const WeftComparison *comparison, GString *text)
{
    for (guint i = 0; i < comparison->findings->len; i++) {
        const WeftFinding *finding = &g_array_index(comparison->findings, WeftFinding, i);
        g_autofree char *cost =
            weft_findings_describe_cost(weft_comparison_last_run(comparison)->trace, finding);
        g_string_append_printf(text, "%s%u. ", i == 0 ? "\n" : "", i + 1);
        put(text, "**", finding->summary, "** ");
        put(text, "", finding->advice, " ");
        put(text, "", cost, "\n");
    }
}

static void write_ceilings(const WeftComparison *comparison, GString *text)
{
    if (comparison->ceilings->len > 0)
        put(text, "\n", WEFT_FORECAST_CAVEAT, "\n\n");
    for (guint i = 0; i < comparison->ceilings->len; i++) {
        const WeftCeiling *ceiling = &g_array_index(comparison->ceilings, WeftCeiling, i);
        g_autofree char *reason = weft_ceilings_describe(comparison, i);
        g_string_append_printf(text, "- %u %s%s: at most %sx, ", ceiling->threads,
                               weft_comparison_unit(comparison), weft_plural(ceiling->threads),
                               weft_format_ratio(ceiling->speedup).text);
        put(text, "", reason, "\n");
    }
}

static void write_differences(const WeftComparison *comparison, const char *subject,
                              const GArray *differences, uint32_t rows, GString *text)
{
    g_autofree char *base = weft_comparison_name_run(comparison, 0);
    g_autofree char *other = weft_comparison_name_run(comparison, comparison->summaries->len - 1);
    const WeftDifferenceHeadings headings = {base, other, subject};
    if (differences->len == 0 || comparison->is_timed)
        return;
    g_string_append_c(text, '\n');
    weft_rows_write_markdown(text, weft_describe_difference, &headings, differences, rows);
}

char *weft_comparison_to_markdown(const WeftComparison *comparison, uint32_t rows)
{
    GString *text = g_string_new("### Scaling\n\n");
    if (comparison->gate != WEFT_GATE_NONE) {
        put(text, "**", weft_gate_headline(comparison->gate), "** ");
        put(text, "", comparison->gate_message, "\n\n");
    }
    put(text, "", comparison->verdict, "\n\n");
    if (comparison->after)
        weft_rows_write_markdown(text, weft_describe_count_change, comparison, comparison->changes,
                                 UINT32_MAX);
    else
        weft_rows_write_markdown(text, weft_describe_run, comparison, comparison->summaries,
                                 UINT32_MAX);
    write_findings(comparison, text);
    write_ceilings(comparison, text);

    g_string_append(text, "\n<details><summary>What changed most, and notes</summary>\n");
    write_differences(comparison, "CPU time in", comparison->functions, rows, text);
    write_differences(comparison, "waiting for", comparison->locks, rows, text);
    for (guint i = 0; i < comparison->notes->len; i++)
        put(text, i == 0 ? "\n- " : "- ", comparison->notes->pdata[i], "\n");
    g_string_append(text, "\n</details>\n");
    return g_string_free(text, FALSE);
}

#include "analysis/export/report/sections/findings.h"

#include "analysis/diagnose/shared_locks.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/section.h"

#include <string.h>

#define OVERVIEW_FINDINGS 3

static double predict_throughput(const WeftFinding *finding, int64_t wall)
{
    return finding->work / (double)MAX(wall, 1);
}

static WeftFigure format_prediction(const WeftFinding *finding, int64_t wall)
{
    return finding->work > 0 ? weft_format_rate(predict_throughput(finding, wall))
                             : weft_format_duration(wall);
}

char *weft_findings_describe_cost(const WeftTrace *trace, const WeftFinding *finding)
{
    const bool is_rate = finding->work > 0;
    if (finding->delay > 0)
        return g_strdup_printf(
            "The worst delay began at %s, and together they come to %s.",
            weft_format_seconds(finding->range.from - trace->range.from, finding->delay / 10).text,
            weft_format_duration(finding->cost).text);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "It costs %s of CPU time; without it, the %s %s %s",
                    weft_format_duration(finding->cost).text,
                    is_rate ? "throughput would be" : "run would take",
                    finding->is_rough ? "very roughly" : "about",
                    format_prediction(finding, finding->predicted_wall).text);
    if (finding->predicted_low < finding->predicted_high)
        g_string_append_printf(
            text, " (%s to %s)",
            format_prediction(finding, is_rate ? finding->predicted_high : finding->predicted_low)
                .text,
            format_prediction(finding, is_rate ? finding->predicted_low : finding->predicted_high)
                .text);
    g_string_append(text, finding->assumes_quiet ? " on a quiet machine." : ".");
    if (finding->next_limit.cause != WEFT_CAUSE_UNEXPLAINED) {
        g_autofree char *limit = weft_limit_describe(trace, &finding->next_limit);
        g_string_append_printf(text, " The next limit would then be %s.", limit);
    }
    return g_string_free(text, FALSE);
}

void weft_limit_add(const WeftTrace *trace, const WeftLimit *limit, const char *name,
                    const char *cause, WeftJson *json)
{
    weft_json_object(json, name);
    weft_json_string(json, "cause", cause);
    weft_json_string(json, "function",
                     limit->function ? trace->stacks.functions[limit->function].name : NULL);
    weft_json_string(json, "object", limit->object);
    weft_json_end(json);
}

static void put_evidence(const WeftTrace *trace, const WeftFinding *finding, const char *indent,
                         WeftTerminal *terminal)
{
    weft_place_put_stack(terminal, indent, &trace->stacks, finding->stack);
    const int64_t length = weft_range_length(finding->range);
    if (length == 0 || length > weft_range_length(trace->range) / 2)
        return;
    WeftFigure from = weft_format_seconds(finding->range.from - trace->range.from, length / 100);
    WeftFigure to = weft_format_seconds(finding->range.to - trace->range.from, length / 100);
    weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, indent, "%s: --from %s --to %s",
                            finding->delay > 0 ? "The worst delay" : "A typical stretch",
                            g_strchomp(g_strdelimit(from.text, "s", ' ')),
                            g_strchomp(g_strdelimit(to.text, "s", ' ')));
}

void weft_findings_write(const WeftTrace *trace, const GArray *findings, uint32_t limit,
                         bool has_evidence, WeftTerminal *terminal)
{
    for (guint i = 0; i < MIN(findings->len, limit); i++) {
        const WeftFinding *finding = &g_array_index(findings, WeftFinding, i);
        g_autofree char *number = g_strdup_printf("%u. ", i + 1);
        g_autofree char *indent = g_strnfill(strlen(number), ' ');
        g_autofree char *cost = weft_findings_describe_cost(trace, finding);
        weft_terminal_gap(terminal);
        weft_terminal_paragraph(terminal, WEFT_STYLE_BOLD, number, "%s", finding->summary);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, indent, "%s %s", finding->advice, cost);
        if (has_evidence)
            put_evidence(trace, finding, indent, terminal);
    }
}

static void add_finding(const WeftTrace *trace, const WeftFinding *finding, WeftJson *json)
{
    weft_json_object(json, NULL);
    weft_json_string(json, "cause", weft_cause_name(finding->cause));
    weft_json_int(json, "cost_ns", finding->cost);
    weft_json_string(json, "function",
                     finding->function ? trace->stacks.functions[finding->function].name : NULL);
    weft_json_string(json, "via", finding->via ? trace->stacks.functions[finding->via].name : NULL);
    weft_json_string(json, "object", finding->object);
    weft_json_stack(json, "stack", &trace->stacks, finding->stack);
    weft_json_string(json, "summary", finding->summary);
    weft_json_string(json, "advice", finding->advice);
    weft_json_int(json, "predicted_wall_ns", finding->predicted_wall);
    weft_json_int(json, "predicted_low_ns", finding->predicted_low);
    weft_json_int(json, "predicted_high_ns", finding->predicted_high);
    weft_json_rate(json, "predicted_throughput",
                   predict_throughput(finding, finding->predicted_wall));
    weft_json_int(json, "saving_ns", finding->saving);
    weft_json_int_if(json, "delay_ns", finding->delay > 0, finding->delay);
    weft_json_bool(json, "rough", finding->is_rough);
    if (finding->next_limit.cause == WEFT_CAUSE_UNEXPLAINED)
        weft_json_null(json, "next_limit");
    else
        weft_limit_add(trace, &finding->next_limit, "next_limit",
                       weft_cause_name(finding->next_limit.cause), json);
    const bool has_range = weft_range_length(finding->range) > 0;
    weft_json_int_if(json, "from_ns", has_range, finding->range.from - trace->range.from);
    weft_json_int_if(json, "to_ns", has_range, finding->range.to - trace->range.from);
    weft_json_array(json, "tids");
    for (guint i = 0; finding->threads && i < finding->threads->len; i++)
        weft_json_int(json, NULL, trace->threads[g_array_index(finding->threads, uint32_t, i)].tid);
    weft_json_end(json);
    weft_json_end(json);
}

void weft_findings_add(const WeftTrace *trace, const GArray *findings, WeftJson *json)
{
    weft_json_array(json, "findings");
    for (guint i = 0; i < findings->len; i++)
        add_finding(trace, &g_array_index(findings, WeftFinding, i), json);
    weft_json_end(json);
}

void weft_findings_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Findings"))
        return;
    g_autoptr(GArray) findings = weft_scope_findings_and_locks(report->scope, report->locks);
    const uint32_t shown = weft_report_rows(report, findings->len, OVERVIEW_FINDINGS);
    if (findings->len == 0) {
        weft_terminal_gap(terminal);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "", WEFT_NO_FINDINGS);
    }
    weft_findings_write(report->trace, findings, shown, !report->is_overview, terminal);
    if (shown < findings->len)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "   ",
                                "and %u more; --findings shows them", findings->len - shown);
}

void weft_findings_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) findings = weft_scope_findings_and_locks(report->scope, report->locks);
    weft_findings_add(report->trace, findings, json);
}

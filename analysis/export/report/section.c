#include "analysis/export/report/section.h"

#include "analysis/export/report/places.h"
#include "analysis/query/tally.h"

enum {
    /* A table that was asked for fills about a screen. */
    DEFAULT_ROWS = 40,
    /* An instant is shown finely enough to give to --at or --from. */
    INSTANT_STEPS = 10000,
    /* A figure is marked once more than one part in this many of it is estimated. */
    ESTIMATE_PARTS = 10,
};

uint32_t weft_report_limit(const WeftReport *report, uint32_t usual)
{
    return report->options->limit ? report->options->limit : usual;
}

uint32_t weft_report_rows(const WeftReport *report, uint32_t count, uint32_t overview_rows)
{
    const uint32_t usual = report->is_overview ? overview_rows : DEFAULT_ROWS;
    return MIN(count, weft_report_limit(report, usual));
}

void weft_report_put_rest(const WeftReport *report, WeftTerminal *terminal, uint32_t shown,
                          uint32_t count)
{
    if (shown < count && !report->is_overview)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "  ", "and %s more; --limit %u shows all",
                                weft_format_count(count - shown).text, count);
}

void weft_report_put_rows(const WeftReport *report, WeftTerminal *terminal,
                          WeftRowDescriber *describe, const GArray *items, uint32_t overview_rows)
{
    const uint32_t shown = weft_report_rows(report, items->len, overview_rows);
    weft_rows_write(terminal, describe, report, items, shown);
    weft_report_put_rest(report, terminal, shown, items->len);
}

const char *weft_report_estimate_mark(int64_t estimated, int64_t whole)
{
    return estimated > whole / ESTIMATE_PARTS ? "~" : "";
}

bool weft_report_put_profile_heading(const WeftReport *report, WeftTerminal *terminal,
                                     const char *title)
{
    const WeftProfile *profile = report->profile;
    const char *kind = weft_profile_kind_label(profile->kind);
    if (weft_weight_is_empty(&profile->total)) {
        if (!report->is_overview)
            weft_terminal_heading(terminal, "%s: there %s here", title,
                                  profile->kind == WEFT_PROFILE_CPU ? "are no CPU samples"
                                                                    : "is no such time");
        return false;
    }
    g_autoptr(GString) basis = g_string_new(NULL);
    if (profile->kind == WEFT_PROFILE_CPU)
        g_string_printf(basis, "%s sample%s", weft_format_count(profile->total.samples).text,
                        weft_plural(profile->total.samples));
    else
        g_string_printf(basis, "%s in all", weft_format_duration(profile->total.time).text);
    if (profile->cut.time > 0)
        g_string_append_printf(basis, ", %s with a cut stack",
                               weft_format_percent(profile->cut.time, profile->total.time).text);
    if (profile->total.estimated > 0)
        g_string_append(basis, "; ~ marks estimates");
    weft_terminal_heading(terminal, "%s by %s (%s)", title, kind, basis->str);
    return true;
}

WeftFigure weft_report_format_instant(const WeftReport *report, int64_t time)
{
    return weft_format_seconds(time - report->trace->range.from,
                               weft_range_length(report->scope->range) / INSTANT_STEPS);
}

WeftFigure weft_report_format_share(const WeftReport *report, const WeftWeight *weight)
{
    WeftFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%s%s",
               weft_report_estimate_mark(weight->estimated, weight->time),
               weft_format_percent(weight->time, report->profile->total.time).text);
    return figure;
}

WeftFigure weft_report_format_weight(const WeftReport *report, const WeftWeight *weight)
{
    return report->profile->is_timed ? weft_format_duration(weight->time)
                                     : weft_format_count(weight->samples);
}

void weft_report_put_thread_shares(const WeftReport *report, WeftTerminal *terminal,
                                   const char *title, const GArray *shares, int64_t whole,
                                   uint32_t usual_rows)
{
    const uint32_t shown = MIN(shares->len, weft_report_limit(report, usual_rows));
    g_autoptr(WeftTimeTable) table = weft_time_table_create(title, whole);
    for (uint32_t i = 0; i < shown; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        g_autofree char *name = weft_place_thread(report->trace, share->index);
        weft_time_table_add(table, name, share->time);
    }
    if (shown > 0)
        weft_terminal_gap(terminal);
    weft_time_table_write(table, terminal, shown);
    weft_report_put_rest(report, terminal, shown, shares->len);
}

bool weft_report_require(const WeftReport *report, WeftTerminal *terminal, uint32_t contents,
                         const char *title)
{
    const uint32_t missing = contents & ~report->trace->contents;
    if (missing && !report->is_overview)
        weft_terminal_heading(terminal, "%s: unknown, since this trace has no %s", title,
                              missing & WEFT_HAS_SWITCHES ? "scheduler events" : "wakeups");
    return !missing;
}

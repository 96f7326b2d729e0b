/* A comparison as text: the verdict, the runs, the account and what changed. */
#include "analysis/model/text.h"
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/scaling/scaling.h"
#include "analysis/export/scaling/tables.h"
#include "analysis/query/profile/units.h"

/* A line of the account has a label and figures in this many columns, and a bar in the rest. */
#define TEXT_COLUMNS 42
#define MIN_BAR_COLUMNS 4
#define MAX_BAR_COLUMNS 30

static void write_account(const WeftComparison *comparison, WeftTerminal *terminal)
{
    g_autoptr(GArray) parts = weft_account_parts(comparison);
    weft_terminal_heading(terminal, "Where the %s of lost CPU time went",
                          weft_format_duration(comparison->lost).text);
    const int64_t longest = MAX(comparison->lost, g_array_index(parts, WeftAccountPart, 0).time);
    for (guint i = 0; i < parts->len; i++) {
        const WeftAccountPart *part = &g_array_index(parts, WeftAccountPart, i);
        g_autofree char *label = g_strdup_printf("  %-23s", part->label);
        g_autofree char *figures = g_strdup_printf(
            " %9s %5s", weft_format_duration(part->time).text,
            part->time < 0 ? "gain" : weft_format_whole_percent(part->time, comparison->lost).text);
        weft_terminal_put(terminal, WEFT_STYLE_PLAIN, label);
        weft_terminal_bar(terminal, i == 0 ? WEFT_STYLE_RED : WEFT_STYLE_YELLOW,
                          (double)MAX(part->time, 0) / (double)longest,
                          CLAMP(terminal->width - TEXT_COLUMNS, MIN_BAR_COLUMNS, MAX_BAR_COLUMNS));
        weft_terminal_put(terminal, WEFT_STYLE_PLAIN, figures);
        weft_terminal_end_line(terminal);
    }
}

static void write_differences(const WeftComparison *comparison, const char *heading,
                              const char *subject, const GArray *differences, uint32_t rows,
                              WeftTerminal *terminal)
{
    if (differences->len == 0 || comparison->is_timed)
        return;
    g_autofree char *base = weft_comparison_name_run(comparison, 0);
    g_autofree char *other = weft_comparison_name_run(comparison, comparison->summaries->len - 1);
    const WeftDifferenceHeadings headings = {base, other, subject};
    weft_terminal_heading(
        terminal, "%s%s", heading,
        weft_comparison_last_run(comparison)->throughput > 0 ? ", for the same work" : "");
    weft_rows_write(terminal, weft_describe_difference, &headings, differences, rows);
}

void weft_comparison_write_changes(const WeftComparison *comparison, uint32_t rows,
                                   WeftTerminal *terminal)
{
    if (!comparison->has_account) {
        write_differences(comparison, "Thread time by state", "state", comparison->states,
                          UINT32_MAX, terminal);
        write_differences(comparison, "Waiting by lock", "lock", comparison->locks, rows, terminal);
    }
    write_differences(comparison, "CPU time by function, largest change first", "function",
                      comparison->functions, rows, terminal);
    weft_counts_write(comparison, rows, terminal);
}

/* The table of a folder's runs does not name their files. */
static void write_next_step(const WeftComparison *comparison, WeftTerminal *terminal)
{
    const WeftRun *run = weft_comparison_last_run(comparison);
    if (run->threads == 0 || comparison->findings->len == 0)
        return;
    g_autofree char *path = weft_text_clean(run->path, -1);
    weft_terminal_gap(terminal);
    weft_terminal_put(terminal, WEFT_STYLE_DIM, "More: weft report ");
    weft_terminal_put(terminal, WEFT_STYLE_DIM, path);
    weft_terminal_end_line(terminal);
}

void weft_comparison_write_text(const WeftComparison *comparison, uint32_t rows,
                                WeftTerminal *terminal)
{
    weft_terminal_paragraph(terminal, WEFT_STYLE_BOLD, "", "%s", comparison->verdict);
    weft_terminal_gap(terminal);
    if (comparison->after)
        weft_rows_write(terminal, weft_describe_count_change, comparison, comparison->changes,
                        UINT32_MAX);
    else
        weft_rows_write(terminal, weft_describe_run, comparison, comparison->summaries, UINT32_MAX);
    g_autofree char *control = weft_control_describe(comparison);
    if (control)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "%s", control);
    if (comparison->has_account && comparison->scaling != WEFT_SCALING_GOOD && comparison->lost > 0)
        write_account(comparison, terminal);
    if (!comparison->has_account && comparison->findings->len > 0)
        weft_terminal_heading(terminal, "What holds the second run back");
    weft_findings_write(weft_comparison_last_run(comparison)->trace, comparison->findings,
                        UINT32_MAX, false, terminal);
    weft_ceilings_write(comparison, terminal);
    weft_comparison_write_changes(comparison, rows, terminal);
    if (comparison->notes->len > 0)
        weft_terminal_gap(terminal);
    for (guint i = 0; i < comparison->notes->len; i++)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "Note: ", "%s",
                                (const char *)g_ptr_array_index(comparison->notes, i));
    write_next_step(comparison, terminal);
    if (comparison->gate == WEFT_GATE_NONE)
        return;
    weft_terminal_gap(terminal);
    weft_terminal_paragraph(
        terminal, comparison->gate == WEFT_GATE_FAILED ? WEFT_STYLE_RED : WEFT_STYLE_PLAIN, "",
        "%s %s", weft_gate_headline(comparison->gate), comparison->gate_message);
}

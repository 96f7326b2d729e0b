/* What is missing or doubtful in the trace. */
#include "analysis/export/report/section.h"
#include "analysis/export/report/sections/summary.h"

#define OVERVIEW_NOTES 4

void weft_notes_text(const WeftReport *report, WeftTerminal *terminal)
{
    const GPtrArray *warnings = report->trace->warnings;
    if (warnings->len > 0)
        weft_terminal_gap(terminal);
    const guint shown = report->is_overview ? MIN(warnings->len, OVERVIEW_NOTES) : warnings->len;
    for (guint i = 0; i < shown; i++)
        weft_terminal_paragraph(terminal, WEFT_STYLE_YELLOW, "Note: ", "%s",
                                (const char *)warnings->pdata[i]);
    if (shown < warnings->len)
        weft_terminal_paragraph(terminal, WEFT_STYLE_YELLOW, "      ",
                                "and %u more; --notes shows all", warnings->len - shown);
    if (!(report->trace->contents & WEFT_HAS_TARGET) && report->trace->process_count > 1)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "",
                                "To report on another process, name it with --process.");
}

void weft_notes_json(const WeftReport *report, WeftJson *json)
{
    const GPtrArray *warnings = report->trace->warnings;
    weft_json_array(json, "warnings");
    g_autofree char *omission = weft_summary_omission(report->scope);
    if (omission)
        weft_json_string(json, NULL, omission);
    for (guint i = 0; i < warnings->len; i++)
        weft_json_string(json, NULL, warnings->pdata[i]);
    weft_json_end(json);
}

#include "analysis/export/scaling/what_if.h"

#include "analysis/export/report/rows.h"
#include "analysis/export/report/sections/findings.h"
#include "analysis/query/profile/units.h"

static void describe_opportunity(WeftRow *row, const void *item)
{
    const WeftWhatIf *what_if = row->context;
    const WeftOpportunity *opportunity = item;
    const WeftStacks *stacks = &what_if->trace->stacks;
    const WeftFunction *function = &stacks->functions[opportunity->function];
    const WeftFigure share = weft_format_percent(opportunity->saving, what_if->predicted);
    WEFT_FIELD(row, NAME, "function", "function", .text = function->name, .order = 1);
    WEFT_FIELD(row, NAME, "module", "module", .text = stacks->modules[function->module].name,
               .is_optional = true, .order = 1);
    WEFT_FIELD(row, DURATION, "saves", "saving_ns", .number = opportunity->saving);
    WEFT_FIELD(row, FIGURE, "of the run", NULL, .text = share.text);
    WEFT_FIELD(row, DURATION, "CPU time", "cpu_ns", .number = opportunity->cpu);
}

void weft_what_if_write_text(const WeftWhatIf *what_if, uint32_t rows, WeftTerminal *terminal)
{
    weft_terminal_paragraph(terminal, WEFT_STYLE_BOLD, "", "%s", what_if->summary);
    weft_terminal_gap(terminal);
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "recorded   %s",
                            weft_format_duration(what_if->wall).text);
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "replayed   %s",
                            weft_format_duration(what_if->replayed).text);
    if (what_if->is_changed)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "predicted  %s",
                                weft_format_duration(what_if->predicted).text);
    if (what_if->opportunities->len > 0) {
        weft_terminal_heading(terminal, "What making one function twice as fast would %ssave",
                              what_if->is_changed ? "then " : "");
        weft_rows_write(terminal, describe_opportunity, what_if, what_if->opportunities, rows);
    }
    if (what_if->notes->len > 0)
        weft_terminal_gap(terminal);
    for (guint i = 0; i < what_if->notes->len; i++)
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "Note: ", "%s",
                                (const char *)what_if->notes->pdata[i]);
}

char *weft_what_if_to_json(const WeftWhatIf *what_if)
{
    g_autoptr(WeftJson) json = weft_json_create();
    weft_json_string(json, "summary", what_if->summary);
    weft_json_int(json, "wall_ns", what_if->wall);
    weft_json_int(json, "replayed_wall_ns", what_if->replayed);
    weft_json_int(json, "predicted_wall_ns", what_if->predicted);
    weft_json_bool(json, "best_case", what_if->is_best_case);
    weft_json_bool(json, "rough", what_if->is_rough);
    weft_limit_add(what_if->trace, &what_if->limit, "limit", weft_what_if_limit_name(what_if),
                   json);
    weft_rows_add(json, "functions", describe_opportunity, what_if, what_if->opportunities);
    weft_json_array(json, "warnings");
    for (guint i = 0; i < what_if->notes->len; i++)
        weft_json_string(json, NULL, what_if->notes->pdata[i]);
    weft_json_end(json);
    return weft_json_finish(json);
}

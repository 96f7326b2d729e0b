/* The forecast of a comparison, as text and as JSON. */
#include "analysis/export/report/sections/findings.h"
#include "analysis/export/scaling/tables.h"
#include "analysis/query/profile/units.h"

static void describe_ceiling(WeftRow *row, const void *item)
{
    const WeftCeiling *ceiling = item;
    WEFT_FIELD(row, NUMBER, NULL, "threads", .number = ceiling->threads);
    WEFT_FIELD(row, FACTOR, NULL, "best_speedup", .factor = ceiling->speedup);
    WEFT_FIELD(row, NAME, NULL, "reason", .text = ceiling->reason, .is_unknown = !ceiling->reason);
    weft_limit_add(ceiling->trace, ceiling->limit ? ceiling->limit : &(WeftLimit){0}, "limit",
                   ceiling->limit ? weft_cause_name(ceiling->limit->cause) : "cpu-bound",
                   row->json);
}

void weft_ceilings_add(const WeftComparison *comparison, WeftJson *json)
{
    weft_rows_add(json, "forecast", describe_ceiling, NULL, comparison->ceilings);
    weft_json_int_if(json, "threads_with_work", comparison->working_threads > 0,
                     comparison->working_threads);
}

char *weft_ceilings_describe(const WeftComparison *comparison, guint index)
{
    const WeftCeiling *ceiling = &g_array_index(comparison->ceilings, WeftCeiling, index);
    const char *reason = ceiling->reason;
    if (reason && index > 0 && g_strcmp0(reason, ceiling[-1].reason) == 0)
        return g_strdup("for the same reason");
    return reason ? g_strconcat("because ", reason, NULL)
                  : g_strdup("with nothing in these runs to stand in the way");
}

void weft_ceilings_write(const WeftComparison *comparison, WeftTerminal *terminal)
{
    if (comparison->ceilings->len == 0)
        return;
    weft_terminal_heading(terminal, "Forecast");
    for (guint i = 0; i < comparison->ceilings->len; i++) {
        const WeftCeiling *ceiling = &g_array_index(comparison->ceilings, WeftCeiling, i);
        g_autofree char *count =
            g_strdup_printf("  %5u %s%s  ", ceiling->threads, weft_comparison_unit(comparison),
                            ceiling->threads == 1 ? " " : "s");
        g_autofree char *reason = weft_ceilings_describe(comparison, i);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, count, "at most %sx, %s",
                                weft_format_ratio(ceiling->speedup).text, reason);
    }
    weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "  ", WEFT_FORECAST_CAVEAT);
}

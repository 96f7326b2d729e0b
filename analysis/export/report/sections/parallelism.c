/* How many threads ran at once: over time, and for how long each number did. */
#include "analysis/export/report/section.h"
#include "analysis/export/report/text/strip.h"

#include "analysis/query/sched/parallelism.h"

#include <math.h>

enum {
    MAX_CHART_ROWS = 8,
    MAX_CHART_COLUMNS = 120,
    AXIS_WIDTH = 8,
    JSON_COLUMNS = 100,
};

/* `amount` is how much of the cell the running threads fill, and `queued` both kinds together. */
static void put_cell(WeftTerminal *terminal, double amount, double queued)
{
    static const char *const eighths[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const long level = lround(CLAMP(amount, 0, 1) * 8);
    if (level < 4 && queued >= 0.5)
        weft_terminal_put(terminal, WEFT_STYLE_YELLOW, "+");
    else if (terminal->has_unicode)
        weft_terminal_put(terminal, level ? WEFT_STYLE_GREEN : WEFT_STYLE_PLAIN, eighths[level]);
    else
        weft_terminal_put(terminal, level ? WEFT_STYLE_GREEN : WEFT_STYLE_PLAIN,
                          level >= 4  ? "#"
                          : level > 0 ? "_"
                                      : " ");
}

static void put_chart(const WeftScope *scope, WeftTerminal *terminal)
{
    const int count = MIN(terminal->width - AXIS_WIDTH, MAX_CHART_COLUMNS);
    double running[MAX_CHART_COLUMNS], runnable[MAX_CHART_COLUMNS];
    weft_scope_parallelism_over_time(scope, (uint32_t)count, running, runnable);
    long peak = 1;
    for (int i = 0; i < count; i++)
        peak = MAX(peak, lround(running[i] + runnable[i]));
    const long step = (peak + MAX_CHART_ROWS - 1) / MAX_CHART_ROWS;

    for (long top = (peak + step - 1) / step * step; top > 0; top -= step) {
        g_autofree char *label = g_strdup_printf("%*ld  ", AXIS_WIDTH - 2, top);
        weft_terminal_put(terminal, WEFT_STYLE_DIM, label);
        const double bottom = (double)(top - step);
        for (int i = 0; i < count; i++)
            put_cell(terminal, (running[i] - bottom) / (double)step,
                     runnable[i] > running[i] / 10
                         ? (running[i] + runnable[i] - bottom) / (double)step
                         : 0);
        weft_terminal_end_line(terminal);
    }
    weft_terminal_pad(terminal, AXIS_WIDTH);
    weft_strip_put_ruler(scope, terminal, count);
    weft_terminal_end_line(terminal);
}

void weft_parallelism_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Parallelism"))
        return;
    weft_terminal_heading(terminal, "Threads running at once (+ marks those waiting for a CPU)");
    put_chart(report->scope, terminal);
    g_autoptr(GArray) times = weft_scope_parallelism(report->scope);
    g_autoptr(WeftTimeTable) table =
        weft_time_table_create("running", weft_range_length(report->scope->range));
    for (guint count = 0; count < times->len; count++) {
        g_autofree char *name = g_strdup_printf("%u thread%s", count, weft_plural(count));
        weft_time_table_add(table, name, g_array_index(times, int64_t, count));
    }
    weft_terminal_gap(terminal);
    weft_time_table_write_in_order(table, terminal, UINT32_MAX);
}

static void add_means(WeftJson *json, const char *name, const double means[static JSON_COLUMNS])
{
    weft_json_array(json, name);
    for (int i = 0; i < JSON_COLUMNS; i++)
        weft_json_ratio(json, NULL, means[i]);
    weft_json_end(json);
}

void weft_parallelism_json(const WeftReport *report, WeftJson *json)
{
    if (!(report->trace->contents & WEFT_HAS_SWITCHES)) {
        weft_json_null(json, "parallelism");
        return;
    }
    weft_json_object(json, "parallelism");
    weft_json_ratio(json, "mean",
                    (double)report->shares.state[WEFT_STATE_RUNNING] /
                        (double)weft_range_length(report->scope->range));
    g_autoptr(GArray) times = weft_scope_parallelism(report->scope);
    weft_json_array(json, "time_ns");
    for (guint count = 0; count < times->len; count++)
        weft_json_int(json, NULL, g_array_index(times, int64_t, count));
    weft_json_end(json);
    if (report->options->parts & WEFT_PART_PARALLELISM) {
        double running[JSON_COLUMNS], runnable[JSON_COLUMNS];
        weft_scope_parallelism_over_time(report->scope, JSON_COLUMNS, running, runnable);
        add_means(json, "running", running);
        add_means(json, "runnable", runnable);
    }
    weft_json_end(json);
}

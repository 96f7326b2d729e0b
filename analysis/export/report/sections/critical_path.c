/* The critical path: the time on it by thread, by state and by function. */
#include "analysis/export/report/members.h"

#include "analysis/query/critical_path.h"

#define ROWS 10

static void write_states(const WeftCriticalPath *path, WeftTerminal *terminal)
{
    const WeftShares *shares = &path->shares;
    g_autoptr(WeftTimeTable) table = weft_time_table_create("spent", weft_shares_total(shares));
    weft_time_table_add(table, "running", shares->state[WEFT_STATE_RUNNING]);
    weft_time_table_add(table, "waiting for a CPU",
                        weft_shares_runnable(shares) - shares->reason[WEFT_REASON_THROTTLED]);
    weft_time_table_add(table, "in an unknown state", shares->state[WEFT_STATE_UNKNOWN]);
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++) {
        g_autofree char *name = g_strconcat("waiting: ", weft_reason_label(reason), NULL);
        weft_time_table_add(table, name, shares->reason[reason]);
    }
    weft_time_table_write(table, terminal, UINT32_MAX);
}

static void write_handovers(const WeftCriticalPath *path, WeftTerminal *terminal)
{
    g_autoptr(WeftTimeTable) table =
        weft_time_table_create("while the next thread waited on", weft_shares_total(&path->shares));
    int64_t awaited = 0;
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++) {
        weft_time_table_add(table, weft_reason_label(reason), path->awaited[reason]);
        awaited += path->awaited[reason];
    }
    if (awaited > 0)
        weft_terminal_gap(terminal);
    weft_time_table_write(table, terminal, UINT32_MAX);
}

static void write_functions(const WeftReport *report, const WeftCriticalPath *path,
                            WeftTerminal *terminal)
{
    g_autoptr(WeftTimeTable) table =
        weft_time_table_create("running in", weft_shares_total(&path->shares));
    for (guint i = 0; i < path->functions->len; i++) {
        const WeftShare *share = &g_array_index(path->functions, WeftShare, i);
        weft_time_table_add(table, report->trace->stacks.functions[share->index].name, share->time);
    }
    if (path->functions->len > 0)
        weft_terminal_gap(terminal);
    weft_time_table_write(table, terminal, weft_report_limit(report, ROWS));
}

void weft_critical_path_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES | WEFT_HAS_WAKEUPS,
                             "Critical path"))
        return;
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create(report->scope);
    const int64_t length = weft_shares_total(&path->shares);
    weft_terminal_heading(terminal, "Critical path (%s in %s step%s)",
                          weft_format_duration(length).text,
                          weft_format_count(path->steps->len).text, weft_plural(path->steps->len));
    weft_terminal_paragraph(
        terminal, WEFT_STYLE_DIM, "  ",
        "The chain of work and waits that set the elapsed time. Only shortening "
        "it ends the run sooner.");
    write_states(path, terminal);
    write_handovers(path, terminal);
    weft_report_put_thread_shares(report, terminal, "on thread", path->threads, length, ROWS);
    write_functions(report, path, terminal);
}

static void add_steps(const WeftReport *report, WeftJson *json, const WeftCriticalPath *path)
{
    weft_json_array(json, "steps");
    for (guint i = 0; i < path->steps->len; i++) {
        const WeftPathStep *step = &g_array_index(path->steps, WeftPathStep, i);
        weft_json_object(json, NULL);
        weft_json_int(json, "tid", report->trace->threads[step->thread].tid);
        weft_report_add_range(report, json, step->range);
        weft_json_end(json);
    }
    weft_json_end(json);
}

void weft_critical_path_json(const WeftReport *report, WeftJson *json)
{
    if (!(report->trace->contents & WEFT_HAS_SWITCHES) ||
        !(report->trace->contents & WEFT_HAS_WAKEUPS)) {
        weft_json_null(json, "critical_path");
        return;
    }
    g_autoptr(WeftCriticalPath) path = weft_critical_path_create(report->scope);
    weft_json_object(json, "critical_path");
    weft_report_add_shares(json, "total_ns", &path->shares);
    weft_report_add_reasons(json, "awaited_by", path->awaited);
    weft_report_add_thread_shares(report, json, "threads", path->threads);
    weft_json_array(json, "functions");
    for (guint i = 0; i < path->functions->len; i++) {
        const WeftShare *share = &g_array_index(path->functions, WeftShare, i);
        weft_json_object(json, NULL);
        weft_report_add_function(report, json, share->index);
        weft_json_int(json, "time_ns", share->time);
        weft_json_end(json);
    }
    weft_json_end(json);
    /* A convoy has a step for each wakeup, which is too many to list unasked. */
    if (report->options->parts & WEFT_PART_CRITICAL_PATH)
        add_steps(report, json, path);
    weft_json_end(json);
}

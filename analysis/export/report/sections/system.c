/* What the machine did: its CPUs' interrupts, idle states and frequency, its disks and its GPU. */
#include "analysis/export/report/members.h"

#include "analysis/query/system/frame_bound.h"
#include "analysis/query/system/labels.h"
#include "analysis/query/system/totals.h"

#include <math.h>

#define OVERVIEW_GROUPS 5

static void describe_cpu(WeftRow *row, const void *item)
{
    const WeftTrace *trace = ((const WeftReport *)row->context)->trace;
    const WeftCpuTotals *totals = item;
    const bool has_no_switches = !(trace->contents & WEFT_HAS_ALL_TASKS);
    const bool has_no_irqs = !weft_series_has_kind(&trace->series, WEFT_SERIES_IRQ);
    const bool has_no_softirqs = !weft_series_has_kind(&trace->series, WEFT_SERIES_SOFTIRQ);
    const bool has_no_frequency = isnan(totals->mean_khz);
    const WeftFigure frequency = weft_series_format_value(WEFT_SERIES_FREQUENCY, totals->mean_khz);
    WEFT_FIELD(row, NUMBER, "CPU", "cpu", .number = totals->cpu);
    WEFT_FIELD(row, DURATION, "threads", "running_ns", .number = totals->running,
               .is_unknown = has_no_switches);
    WEFT_FIELD(row, DURATION, "interrupts", "irq_ns", .number = totals->interrupts.irq,
               .is_unknown = has_no_irqs);
    WEFT_FIELD(row, DURATION, "softirqs", "softirq_ns", .number = totals->interrupts.softirq,
               .is_unknown = has_no_softirqs);
    WEFT_FIELD(row, DURATION, "idle", "idle_ns", .number = totals->idle,
               .is_unknown = has_no_switches);
    WEFT_FIELD(row, DURATION, "unknown", "unknown_ns",
               .number = totals->unknown + (has_no_switches ? totals->running + totals->idle : 0),
               .is_optional = true);
    WEFT_FIELD(row, NUMBER, "mean frequency", "mean_khz",
               .number = has_no_frequency ? 0 : llround(totals->mean_khz), .text = frequency.text,
               .is_unknown = has_no_frequency);
}

static void describe_group(WeftRow *row, const void *item)
{
    const WeftSpanGroup *group = item;
    const WeftSeriesType *type = weft_series_type(group->kind);
    const bool is_instant = type->flags & WEFT_SERIES_IS_INSTANT;
    const bool has_no_length = is_instant || group->lengths.count == 0;
    const bool has_no_queue = group->queueing.count == 0;
    const bool ends_waits = type->reason != WEFT_REASON_NONE;
    const WeftFigure size = weft_series_format_value(group->kind, (double)group->value);
    WEFT_FIELD(row, NAME, NULL, "kind", .text = type->name);
    WEFT_FIELD(row, NAME, "kind", NULL, .text = type->item);
    WEFT_FIELD(row, NAME, "on", NULL, .text = group->device);
    WEFT_FIELD(row, NAME, NULL, "device", .text = *group->device ? group->device : NULL);
    WEFT_FIELD(row, NAME, "name", "name", .text = group->name);
    WEFT_FIELD(row, COUNT, "count", "count", .count = group->count);
    WEFT_FIELD(row, DURATION, "time", "time_ns", .number = group->time,
               .text = is_instant ? "" : NULL);
    WEFT_FIELD(row, DURATION, "theirs", "own_ns", .number = group->in_scope,
               .text = group->in_scope ? NULL : "");
    WEFT_FIELD(row, DURATION, "median", "median_ns", .number = group->lengths.median,
               .is_unknown = has_no_length, .is_optional = true);
    WEFT_FIELD(row, DURATION, NULL, "p99_ns", .number = group->lengths.p99,
               .is_unknown = has_no_length);
    WEFT_FIELD(row, DURATION, "worst", "worst_ns", .number = group->lengths.worst,
               .is_unknown = has_no_length);
    WEFT_FIELD(row, DURATION, "queued", "queued_ns", .number = group->queueing.total,
               .text = has_no_queue ? "" : NULL, .is_unknown = row->json && has_no_queue,
               .is_optional = true);
    WEFT_FIELD(row, NUMBER, "size", "bytes", .number = group->value,
               .text = group->value ? size.text : "", .is_unknown = row->json && !type->unit,
               .is_optional = true);
    WEFT_FIELD(row, COUNT, "waits ended", "waits_ended", .count = group->waits_ended,
               .text = group->waits_ended ? NULL : "", .is_unknown = row->json && !ends_waits,
               .is_optional = true);
}

static void describe_counter(WeftRow *row, const void *item)
{
    const WeftTrace *trace = ((const WeftReport *)row->context)->trace;
    const WeftCounterTotals *totals = item;
    const WeftSeries *series = totals->series;
    const WeftSeriesType *type = weft_series_type(series->kind);
    g_autofree char *title = weft_series_title(trace, series);
    const WeftFigure mean = weft_series_format_value(series->kind, totals->mean);
    const WeftFigure least = weft_series_format_value(series->kind, (double)totals->least);
    const WeftFigure most = weft_series_format_value(series->kind, (double)totals->most);
    WEFT_FIELD(row, NAME, "counter", "name", .text = title);
    WEFT_FIELD(row, NAME, NULL, "kind", .text = type->name);
    WEFT_FIELD(row, NUMBER, NULL, "cpu", .number = series->owner,
               .is_unknown = type->owner != WEFT_OWNER_CPU);
    WEFT_FIELD(row, NAME, NULL, "device", .text = *series->device ? series->device : NULL);
    WEFT_FIELD(row, NAME, NULL, "unit", .text = type->unit);
    WEFT_FIELD(row, FIGURE, "mean", NULL, .text = mean.text);
    if (row->json)
        weft_json_ratio(row->json, "mean", totals->mean);
    WEFT_FIELD(row, NUMBER, "least", "least", .number = totals->least, .text = least.text);
    WEFT_FIELD(row, NUMBER, "most", "most", .number = totals->most, .text = most.text);
}

static void put_interrupted(const WeftReport *report, WeftTerminal *terminal)
{
    const WeftInterruptTime sum = weft_scope_interrupts(report->scope);
    const int64_t running = report->shares.state[WEFT_STATE_RUNNING];
    if (sum.irq + sum.softirq > 0)
        weft_terminal_paragraph(
            terminal, WEFT_STYLE_PLAIN, "  ",
            "Of the %s for which these threads had a CPU, interrupts took %s (%s) and softirqs %s "
            "(%s).",
            weft_format_duration(running).text, weft_format_duration(sum.irq).text,
            weft_format_percent(sum.irq, running).text, weft_format_duration(sum.softirq).text,
            weft_format_percent(sum.softirq, running).text);
}

static WeftRefreshes judge_refreshes(const WeftReport *report)
{
    g_autoptr(WeftFrameJudge) judge = weft_frame_judge_create(report->scope, NULL);
    return weft_frame_judge_refreshes(judge, report->scope->range);
}

static uint64_t count_refreshes(const WeftRefreshes *refreshes)
{
    return refreshes->counts[WEFT_BOUND_GPU] + refreshes->counts[WEFT_BOUND_CPU] +
           refreshes->counts[WEFT_BOUND_NEITHER];
}

static void put_refreshes(const WeftReport *report, WeftTerminal *terminal)
{
    const WeftRefreshes refreshes = judge_refreshes(report);
    if (refreshes.display)
        weft_terminal_paragraph(
            terminal, WEFT_STYLE_PLAIN, "  ",
            "Of %s refreshes of %s, each %s long, these threads were GPU-bound in %s and CPU-bound "
            "in %s.",
            weft_format_count(count_refreshes(&refreshes)).text, refreshes.display->device,
            weft_format_duration(refreshes.period).text,
            weft_format_count(refreshes.counts[WEFT_BOUND_GPU]).text,
            weft_format_count(refreshes.counts[WEFT_BOUND_CPU]).text);
}

static int compare_shares(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftSpanGroup *)a)->in_scope;
    const int64_t right = ((const WeftSpanGroup *)b)->in_scope;
    return (left < right) - (left > right);
}

/* Only what took time from these threads, or was done for them. */
static void write_overview(const WeftReport *report, WeftTerminal *terminal, GArray *groups)
{
    g_array_sort(groups, compare_shares);
    while (groups->len > 0 && g_array_index(groups, WeftSpanGroup, groups->len - 1).in_scope == 0)
        g_array_set_size(groups, groups->len - 1);
    if (groups->len == 0)
        return;
    weft_terminal_heading(terminal,
                          "System (theirs: in these threads' time, or submitted by them)");
    put_interrupted(report, terminal);
    put_refreshes(report, terminal);
    weft_report_put_rows(report, terminal, describe_group, groups, OVERVIEW_GROUPS);
}

static void write_groups(const WeftReport *report, WeftTerminal *terminal, const GArray *groups,
                         WeftOwnerKind owner)
{
    static const char *const headings[] = {
        [WEFT_OWNER_CPU] = "On the CPUs (theirs: in these threads' time)",
        [WEFT_OWNER_THREAD] = "Of these threads",
        [WEFT_OWNER_DEVICE] = "On devices (theirs: submitted by these threads)",
    };
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(WeftSpanGroup));
    for (guint i = 0; i < groups->len; i++) {
        const WeftSpanGroup *group = &g_array_index(groups, WeftSpanGroup, i);
        if (weft_series_type(group->kind)->owner == owner)
            g_array_append_vals(rows, group, 1);
    }
    if (rows->len == 0)
        return;
    weft_terminal_heading(terminal, "%s", headings[owner]);
    if (owner == WEFT_OWNER_CPU)
        put_interrupted(report, terminal);
    else if (owner == WEFT_OWNER_DEVICE)
        put_refreshes(report, terminal);
    weft_report_put_rows(report, terminal, describe_group, rows, 0);
}

void weft_system_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) groups = weft_scope_span_groups(report->scope);
    if (report->is_overview) {
        write_overview(report, terminal, groups);
        return;
    }
    g_autoptr(GArray) cpus = weft_scope_cpu_totals(report->scope);
    g_autoptr(GArray) counters = weft_scope_counter_totals(report->scope);
    weft_terminal_heading(terminal, "CPUs");
    weft_report_put_rows(report, terminal, describe_cpu, cpus, 0);
    if (!weft_series_has_interrupts(&report->trace->series))
        weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "  ",
                                "The trace does not time interrupts. `weft record --system` does, "
                                "and adds idle states, disks and the GPU.");
    for (WeftOwnerKind owner = WEFT_OWNER_CPU; owner <= WEFT_OWNER_DEVICE; owner++)
        write_groups(report, terminal, groups, owner);
    if (counters->len > 0) {
        weft_terminal_heading(terminal, "Counters of the machine");
        weft_report_put_rows(report, terminal, describe_counter, counters, 0);
    }
}

void weft_system_json(const WeftReport *report, WeftJson *json)
{
    g_autoptr(GArray) cpus = weft_scope_cpu_totals(report->scope);
    g_autoptr(GArray) groups = weft_scope_span_groups(report->scope);
    g_autoptr(GArray) counters = weft_scope_counter_totals(report->scope);
    weft_rows_add(json, "cpus", describe_cpu, report, cpus);
    weft_json_object(json, "system");
    weft_rows_add(json, "spans", describe_group, report, groups);
    weft_rows_add(json, "counters", describe_counter, report, counters);
    const WeftRefreshes refreshes = judge_refreshes(report);
    if (refreshes.display) {
        weft_json_object(json, "refreshes");
        weft_json_string(json, "device", refreshes.display->device);
        weft_json_int(json, "period_ns", refreshes.period);
        weft_json_count(json, "count", count_refreshes(&refreshes));
        weft_json_count(json, "gpu_bound", refreshes.counts[WEFT_BOUND_GPU]);
        weft_json_count(json, "cpu_bound", refreshes.counts[WEFT_BOUND_CPU]);
        weft_json_end(json);
    } else {
        weft_json_null(json, "refreshes");
    }
    weft_json_end(json);
}

void weft_system_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread)
{
    const WeftTrace *trace = report->trace;
    const WeftInterruptTime time = weft_thread_interrupts(trace, thread, report->scope->range);
    weft_json_int_if(json, "irq_ns", weft_series_has_kind(&trace->series, WEFT_SERIES_IRQ),
                     time.irq);
    weft_json_int_if(json, "softirq_ns", weft_series_has_kind(&trace->series, WEFT_SERIES_SOFTIRQ),
                     time.softirq);
}

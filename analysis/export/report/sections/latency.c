/* Waits for a CPU: how long they were, and who had the CPU meanwhile. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/query/sched/latency.h"
#include "analysis/query/sched/runnable.h"
#include "analysis/query/system/delay.h"

#define HOLDER_ROWS 8

static void put_summary(const WeftReport *report, WeftTerminal *terminal, const WeftScheduling *all)
{
    const WeftDistribution *latency = &all->latency;
    if (all->worst_thread == WEFT_NONE) {
        weft_terminal_paragraph(
            terminal, WEFT_STYLE_PLAIN, "  ", "No wait for a CPU was seen. %s migration%s.",
            weft_format_count(all->migrations).text, weft_plural(all->migrations));
        return;
    }
    g_autofree char *thread = weft_place_thread(report->trace, all->worst_thread);
    weft_terminal_paragraph(
        terminal, WEFT_STYLE_PLAIN, "  ",
        "Wait for a CPU: median %s, p99 %s, worst %s (%s at %s). %s run%s, %s preemption%s, %s "
        "migration%s.",
        weft_format_duration(latency->median).text, weft_format_duration(latency->p99).text,
        weft_format_duration(latency->worst).text, thread,
        weft_report_format_instant(report, all->worst.from).text, weft_format_count(all->runs).text,
        weft_plural(all->runs), weft_format_count(all->preemptions).text,
        weft_plural(all->preemptions), weft_format_count(all->migrations).text,
        weft_plural(all->migrations));
}

typedef struct {
    uint32_t thread;
    WeftScheduling scheduling;
} Thread;

static int compare_threads(const void *left, const void *right)
{
    const int64_t a = ((const Thread *)left)->scheduling.latency.total;
    const int64_t b = ((const Thread *)right)->scheduling.latency.total;
    return (a < b) - (a > b);
}

static void describe_thread(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const Thread *thread = item;
    const WeftScheduling *scheduling = &thread->scheduling;
    const WeftDistribution *latency = &scheduling->latency;
    const bool is_unknown = latency->count == 0;
    g_autofree char *name = weft_place_thread(report->trace, thread->thread);
    WEFT_FIELD(row, NAME, "thread", NULL, .text = name);
    WEFT_FIELD(row, COUNT, "runs", NULL, .count = scheduling->runs);
    WEFT_FIELD(row, DURATION, "median", NULL, .number = latency->median, .is_unknown = is_unknown);
    WEFT_FIELD(row, DURATION, "p99", NULL, .number = latency->p99, .is_unknown = is_unknown,
               .is_optional = true);
    WEFT_FIELD(row, DURATION, "worst", NULL, .number = latency->worst, .is_unknown = is_unknown);
    WEFT_FIELD(row, COUNT, "migrations", NULL, .count = scheduling->migrations,
               .is_optional = true);
    WEFT_FIELD(row, COUNT, "preempted", NULL, .count = scheduling->preemptions,
               .is_optional = true);
}

static void write_threads(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(Thread));
    for (uint32_t i = 0; i < report->scope->thread_count; i++) {
        Thread row = {.thread = report->scope->threads[i]};
        weft_thread_scheduling(report->trace, row.thread, report->scope->range, &row.scheduling);
        if (row.scheduling.runs > 0)
            g_array_append_val(rows, row);
    }
    g_array_sort(rows, compare_threads);
    weft_terminal_gap(terminal);
    weft_report_put_rows(report, terminal, describe_thread, rows, 0);
}

typedef struct {
    const char *name;
    const char *label;
    size_t offset;
} Cause;

static const Cause causes[] = {
    {"behind_own_ns", "the CPU ran another of these threads", offsetof(WeftRunnable, behind_own)},
    {"behind_others_ns", "the CPU ran some other thread", offsetof(WeftRunnable, behind_others)},
    {"waking_cpu_ns", "the CPU was idle, and slow to wake", offsetof(WeftRunnable, waking_cpu)},
    {"interrupts_ns", "the CPU ran interrupts or softirqs", offsetof(WeftRunnable, interrupts)},
    {"throttled_ns", "a cgroup quota held them back", offsetof(WeftRunnable, throttled)},
    {"unknown_ns", "unknown", offsetof(WeftRunnable, unknown)},
};

static void write_causes(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(report->scope);
    if (runnable->total == 0)
        return;
    weft_terminal_heading(terminal, "Why threads waited for a CPU (%s in all)",
                          weft_format_duration(runnable->total).text);
    g_autoptr(WeftTimeTable) table = weft_time_table_create("cause", runnable->total);
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        weft_time_table_add(table, causes[i].label,
                            G_STRUCT_MEMBER(int64_t, runnable, causes[i].offset));
    weft_time_table_write(table, terminal, UINT32_MAX);
    if (runnable->beside_idle_cpu > 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ",
                                "For %s of it, another CPU that they may use stood idle.",
                                weft_format_duration(runnable->beside_idle_cpu).text);
    weft_report_put_thread_shares(report, terminal, "the CPU was held by", runnable->holders,
                                  runnable->total, HOLDER_ROWS);
}

static void write_worst(const WeftReport *report, WeftTerminal *terminal, const WeftScheduling *all)
{
    if (all->worst_thread == WEFT_NONE)
        return;
    const int64_t length = weft_range_length(all->worst);
    g_autoptr(GArray) parts = weft_delay_split(report->trace, all->worst_thread, all->worst);
    g_autoptr(WeftTimeTable) table = weft_time_table_create("the CPU's time went to", length);
    const uint32_t shown = MIN(parts->len, weft_report_limit(report, HOLDER_ROWS));
    int64_t rest = length;
    for (guint i = 0; i < shown; i++) {
        const WeftDelayPart *part = &g_array_index(parts, WeftDelayPart, i);
        g_autofree char *name = weft_delay_part_describe(report->trace, part);
        weft_time_table_add(table, name, part->time);
        rest -= part->time;
    }
    g_autofree char *others = g_strdup_printf("%u more", parts->len - shown);
    weft_time_table_add(table, others, rest);
    weft_terminal_heading(terminal, "The worst wait for a CPU (%s)",
                          weft_format_duration(length).text);
    weft_time_table_write_in_order(table, terminal, UINT32_MAX);
}

void weft_latency_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Scheduling"))
        return;
    WeftScheduling all;
    weft_scope_scheduling(report->scope, &all);
    weft_terminal_heading(terminal, "Scheduling");
    put_summary(report, terminal, &all);
    if (!report->is_overview) {
        write_threads(report, terminal);
        write_causes(report, terminal);
        write_worst(report, terminal, &all);
    }
}

static void describe_part(WeftRow *row, const void *item)
{
    const WeftTrace *trace = row->context;
    const WeftDelayPart *part = item;
    const WeftThread *thread = part->thread == WEFT_NONE ? NULL : &trace->threads[part->thread];
    WEFT_FIELD(row, NAME, NULL, "kind", .text = weft_delay_kind_name(part->kind));
    WEFT_FIELD(row, NUMBER, NULL, "tid", .number = thread ? thread->tid : 0, .is_unknown = !thread);
    WEFT_FIELD(row, NAME, NULL, "name", .text = thread ? thread->name : part->name);
    WEFT_FIELD(row, NAME, NULL, "work", .text = thread ? part->name : NULL);
    WEFT_FIELD(row, DURATION, NULL, "time_ns", .number = part->time);
}

static void add_scheduling(const WeftReport *report, WeftJson *json,
                           const WeftScheduling *scheduling, bool has_parts)
{
    const WeftDistribution *latency = &scheduling->latency;
    const bool is_known = report->trace->contents & WEFT_HAS_SWITCHES;
    weft_json_int_if(json, "runs", is_known, (int64_t)scheduling->runs);
    weft_json_int_if(json, "preemptions", is_known, (int64_t)scheduling->preemptions);
    weft_json_int_if(json, "migrations", is_known, (int64_t)scheduling->migrations);
    if (latency->count == 0) {
        weft_json_null(json, "latency");
        return;
    }
    weft_json_object(json, "latency");
    weft_json_count(json, "count", latency->count);
    weft_json_int(json, "median_ns", latency->median);
    weft_json_int(json, "p99_ns", latency->p99);
    weft_json_int(json, "worst_ns", latency->worst);
    weft_json_int(json, "worst_at_ns", scheduling->worst.from - report->trace->range.from);
    if (has_parts && scheduling->worst_thread != WEFT_NONE) {
        g_autoptr(GArray) parts =
            weft_delay_split(report->trace, scheduling->worst_thread, scheduling->worst);
        weft_rows_add(json, "worst_parts", describe_part, report->trace, parts);
    }
    weft_json_end(json);
}

void weft_latency_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread)
{
    WeftScheduling scheduling;
    weft_thread_scheduling(report->trace, thread, report->scope->range, &scheduling);
    /* With thousands of threads in one queue, each would list all the others. */
    add_scheduling(report, json, &scheduling, report->options->parts & WEFT_PART_LATENCY);
}

void weft_latency_json(const WeftReport *report, WeftJson *json)
{
    WeftScheduling all;
    weft_scope_scheduling(report->scope, &all);
    weft_json_object(json, "scheduling");
    add_scheduling(report, json, &all, true);
    g_autoptr(WeftRunnable) runnable = weft_runnable_create(report->scope);
    weft_json_object(json, "runnable");
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        weft_json_int(json, causes[i].name, G_STRUCT_MEMBER(int64_t, runnable, causes[i].offset));
    weft_json_int(json, "beside_idle_cpu_ns", runnable->beside_idle_cpu);
    weft_report_add_thread_shares(report, json, "holders", runnable->holders);
    weft_json_end(json);
    weft_json_end(json);
}

/* What was recorded, and where its time went in a sentence. */
#include "analysis/export/report/sections/summary.h"

#include "analysis/export/report/members.h"
#include "analysis/model/runs.h"

#include <string.h>

/* With more of the samples left out than this, the hottest function may be among them. */
#define MAX_UNTOLD_SHARE 0.1

static int compare_threads(const void *left, const void *right, void *data)
{
    const WeftTrace *trace = data;
    const uint32_t a = trace->threads[*(const uint32_t *)left].process;
    const uint32_t b = trace->threads[*(const uint32_t *)right].process;
    return (a > b) - (a < b);
}

GArray *weft_summary_threads(const WeftScope *scope)
{
    GArray *threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < scope->thread_count; i++) {
        const WeftThread *thread = &scope->trace->threads[scope->threads[i]];
        const WeftSlice samples = weft_thread_samples(thread, scope->range);
        if (weft_range_length(weft_range_intersect(weft_thread_life(thread), scope->range)) > 0 ||
            samples.first < samples.end)
            g_array_append_val(threads, scope->threads[i]);
    }
    g_array_sort_with_data(threads, compare_threads, (void *)scope->trace);
    return threads;
}

static uint32_t count_processes(const WeftTrace *trace, const GArray *threads)
{
    uint32_t count = 0, last = WEFT_NONE;
    for (guint i = 0; i < threads->len; i++) {
        const uint32_t process = trace->threads[g_array_index(threads, uint32_t, i)].process;
        count += process != last;
        last = process;
    }
    return count;
}

static uint32_t count_cpus(const WeftTrace *trace)
{
    uint32_t count = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        count += trace->cpus[cpu].is_online;
    return count;
}

static bool is_whole_target(const WeftScope *scope)
{
    return scope->thread_count == 0 ||
           memcmp(scope->has_thread, scope->trace->is_target, scope->trace->thread_count) == 0;
}

char *weft_summary_title(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    const char *command = weft_trace_info(trace, "command");
    if (command && *command && (trace->contents & WEFT_HAS_TARGET) && is_whole_target(scope))
        return g_strdup(command);
    if (scope->thread_count == 0)
        return g_strdup("No threads");
    const WeftProcess *process = &trace->processes[trace->threads[scope->threads[0]].process];
    if (process->pid <= 0)
        return g_strdup(process->name);
    return g_strdup_printf("%s (process %d)", process->name, process->pid);
}

WeftReason weft_summary_main_reason(const WeftShares *shares)
{
    WeftReason best = WEFT_REASON_NONE;
    int64_t most = 0;
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++) {
        if (reason != WEFT_REASON_THROTTLED && shares->reason[reason] > most) {
            best = reason;
            most = shares->reason[reason];
        }
    }
    return best;
}

char *weft_summary_describe_wait(const WeftTrace *trace, WeftReason reason, uint32_t lock,
                                 const char *object)
{
    const char *label = reason <= WEFT_REASON_UNKNOWN ? "blocked" : weft_reason_label(reason);
    if (lock != WEFT_NONE && trace->locks[lock].name)
        return g_strconcat(label, " ", trace->locks[lock].name, object ? " of " : NULL, object,
                           NULL);
    /* The name of a socket or a pipe says what it is. */
    if (object && *object != '/' && weft_reason_passes_work(reason) && reason != WEFT_REASON_POLL)
        return g_strdup(object);
    return g_strconcat(label, object ? " " : NULL, object, NULL);
}

static void append_extent(GString *text, const WeftScope *scope, const GArray *threads)
{
    const WeftTrace *trace = scope->trace;
    const uint32_t processes = count_processes(trace, threads);
    g_string_append_printf(text, "%s thread%s", weft_format_count(threads->len).text,
                           weft_plural(threads->len));
    if (processes > 1)
        g_string_append_printf(text, " in %s processes", weft_format_count(processes).text);
    const int64_t length = weft_range_length(scope->range);
    if ((trace->flags & WEFT_SESSION_TIMELESS) || length == 0)
        return;
    g_string_append_printf(text, " over %s", weft_format_duration(length).text);
    if (length < weft_range_length(trace->range))
        g_string_append_printf(
            text, " (from %s)",
            weft_format_seconds(scope->range.from - trace->range.from, length / 100).text);
}

char *weft_summary_omission(const WeftScope *scope)
{
    const WeftTrace *trace = scope->trace;
    g_autofree bool *is_shown = g_new0(bool, trace->process_count);
    g_autofree int64_t *weights = g_new0(int64_t, trace->process_count);
    for (uint32_t i = 0; i < trace->thread_count; i++) {
        const WeftThread *thread = &trace->threads[i];
        is_shown[thread->process] |= scope->has_thread[i];
        weights[thread->process] +=
            weft_thread_weigh(thread, weft_thread_samples(thread, scope->range));
    }
    int64_t total = 0, omitted = 0;
    uint32_t largest = WEFT_NONE;
    for (uint32_t i = 0; i < trace->process_count; i++) {
        total += weights[i];
        omitted += is_shown[i] ? 0 : weights[i];
        if (!is_shown[i] && (largest == WEFT_NONE || weights[i] > weights[largest]))
            largest = i;
    }
    if ((double)omitted <= MAX_UNTOLD_SHARE * (double)total)
        return NULL;
    return g_strdup_printf(
        "This leaves out %s of the trace's samples, which are of other processes; %s has %s.",
        weft_format_whole_percent(omitted, total).text, trace->processes[largest].name,
        weft_format_whole_percent(weights[largest], total).text);
}

char *weft_summary_sentences(const WeftScope *scope)
{
    g_autoptr(GArray) threads = weft_summary_threads(scope);
    if (threads->len == 0)
        return g_strdup(scope->thread_count == 0 ? "The trace shows no thread at work."
                                                 : "None of these threads existed at that time.");
    WeftShares shares;
    weft_scope_shares(scope, &shares);
    const int64_t total = weft_shares_total(&shares);
    const int64_t running = shares.state[WEFT_STATE_RUNNING];
    const int64_t unknown = shares.state[WEFT_STATE_UNKNOWN];
    GString *text = g_string_new(NULL);
    append_extent(text, scope, threads);
    if (total == unknown)
        return g_string_free(g_string_append_c(text, '.'), FALSE);

    const uint32_t cpus = count_cpus(scope->trace);
    g_string_append_printf(
        text, " kept %s of %u CPU%s busy. Time spent: %s running, %s waiting for a CPU, %s blocked",
        weft_format_ratio((double)running / (double)weft_range_length(scope->range)).text, cpus,
        weft_plural(cpus), weft_format_whole_percent(running, total).text,
        weft_format_whole_percent(weft_shares_runnable(&shares), total).text,
        weft_format_whole_percent(weft_shares_blocked(&shares), total).text);
    const WeftReason reason = weft_summary_main_reason(&shares);
    if (reason > WEFT_REASON_UNKNOWN)
        g_string_append_printf(text, " (%s %s)",
                               weft_format_whole_percent(shares.reason[reason], total).text,
                               weft_reason_label(reason));
    if (unknown > 0)
        g_string_append_printf(text, ", %s unknown",
                               weft_format_whole_percent(unknown, total).text);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

void weft_summary_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autofree char *title = weft_summary_title(report->scope);
    g_autofree char *sentences = weft_summary_sentences(report->scope);
    weft_terminal_put_fitted(terminal, WEFT_STYLE_BOLD, title, terminal->width);
    weft_terminal_end_line(terminal);
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "", "%s", sentences);
    g_autofree char *omission = weft_summary_omission(report->scope);
    if (omission)
        weft_terminal_paragraph(terminal, WEFT_STYLE_YELLOW, "", "%s --process chooses another.",
                                omission);
    if (report->trace->end.exit_status > 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_YELLOW, "",
                                "The command ended with status %d.",
                                report->trace->end.exit_status);
}

static void add_trace(const WeftTrace *trace, WeftJson *json)
{
    static const char *const info_keys[] = {"host", "kernel", "architecture", "cpu_model", "date"};
    const WeftCounters *counters = &trace->counters;
    weft_json_object(json, "trace");
    weft_json_string(json, "format", trace->format);
    weft_json_int_if(json, "cpus", trace->cpu_count > 0, trace->cpu_count);
    weft_json_int_if(json, "duration_ns", !(trace->flags & WEFT_SESSION_TIMELESS),
                     weft_range_length(trace->range));
    weft_json_count(json, "switches", counters->switches);
    weft_json_count(json, "wakeups", counters->wakeups);
    weft_json_count(json, "samples", counters->samples + counters->other_samples);
    weft_json_count(json, "other_samples", counters->other_samples);
    weft_json_count(json, "lost_events", counters->lost_events);
    weft_json_count(json, "lost_samples", counters->lost_samples);
    weft_json_count(json, "lost_wait_stacks", counters->lost_wait_stacks);
    weft_json_count(json, "missing_switches", counters->missing_switches);
    weft_json_count(json, "cut_stacks", counters->cut_stacks);
    weft_json_int_if(json, "sample_period_ns", trace->sample_period > 0, trace->sample_period);
    weft_json_bool(json, "scrubbed", trace->flags & WEFT_SESSION_SCRUBBED);
    for (size_t i = 0; i < G_N_ELEMENTS(info_keys); i++)
        weft_json_string(json, info_keys[i], weft_trace_info(trace, info_keys[i]));
    weft_json_end(json);
}

static void add_command(const WeftTrace *trace, WeftJson *json)
{
    const WeftEndRecord *end = &trace->end;
    weft_json_object(json, "command");
    weft_json_string(json, "line", weft_trace_command(trace));
    weft_json_int_if(json, "exit_status", end->exit_status >= 0, end->exit_status);
    weft_json_int_if(json, "user_ns", end->user_time >= 0, end->user_time);
    weft_json_int_if(json, "system_ns", end->system_time >= 0, end->system_time);
    weft_json_end(json);
}

void weft_summary_json(const WeftReport *report, WeftJson *json)
{
    const WeftProfile *profile = report->profile;
    add_trace(report->trace, json);
    add_command(report->trace, json);

    weft_json_object(json, "scope");
    weft_report_add_range(report, json, report->scope->range);
    weft_report_add_shares(json, "total_ns", &report->shares);
    weft_json_end(json);

    weft_json_object(json, "profile");
    weft_json_string(json, "kind", weft_profile_kind_name(profile->kind));
    weft_report_add_weight(report, json, "total", &profile->total);
    weft_report_add_weight(report, json, "cut", &profile->cut);
    weft_report_add_weight(report, json, "stackless", &profile->stackless);
    weft_json_ratio(json, "cut_share", (double)profile->cut.time / (double)profile->total.time);
    weft_json_end(json);
}

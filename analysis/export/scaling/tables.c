#include "analysis/export/scaling/tables.h"

#include "analysis/model/text.h"
#include "analysis/query/profile/units.h"

#include <stdlib.h>

/* Smaller parts of the lost time are shown together. */
#define MIN_SHOWN_SHARE 0.02

static char *describe_repeats(const WeftRun *run, const WeftRunSummary *summary)
{
    if (run->throughput <= 0)
        return g_strdup_printf("%s to %s", weft_format_duration(summary->fastest).text,
                               weft_format_duration(summary->slowest).text);
    return g_strdup_printf(
        "%s to %s",
        weft_format_rate(g_array_index(run->throughputs, double, run->throughputs->len - 1)).text,
        weft_format_rate(g_array_index(run->throughputs, double, 0)).text);
}

static const char *count_heading(const WeftComparison *comparison)
{
    if (g_str_equal(weft_comparison_unit(comparison), "client"))
        return "clients";
    return comparison->runs->is_cpu_sweep ? "CPUs" : "threads";
}

static void add_repeats(const WeftRun *run, WeftJson *json)
{
    weft_json_array(json, "repeats_wall_ns");
    for (guint i = 0; i < run->wall_times->len; i++)
        weft_json_int(json, NULL, g_array_index(run->wall_times, int64_t, i));
    weft_json_end(json);
    weft_json_rate(json, "throughput", run->throughput);
    weft_json_array(json, "repeats_throughput");
    for (guint i = 0; i < run->throughputs->len; i++)
        weft_json_rate(json, NULL, g_array_index(run->throughputs, double, i));
    weft_json_end(json);
}

void weft_describe_run(WeftRow *row, const void *item)
{
    const WeftComparison *comparison = row->context;
    const WeftRunSummary *summary = item;
    const WeftRun *run =
        weft_runs_get(comparison->runs, (guint)(summary - weft_comparison_summary(comparison, 0)));
    g_autofree char *path = row->json ? g_filename_display_name(run->path)
                                      : weft_text_clean(run->threads ? "" : run->path, -1);
    g_autofree char *repeats = describe_repeats(run, summary);
    g_autofree char *interval =
        g_strdup_printf("%s to %s", weft_format_ratio(summary->speedup_low).text,
                        weft_format_ratio(summary->speedup_high).text);
    WEFT_FIELD(row, NUMBER, count_heading(comparison), "threads", .number = summary->threads);
    WEFT_FIELD(row, NUMBER, NULL, "cpus", .number = summary->cpus);
    WEFT_FIELD(row, FIGURE, "throughput", NULL,
               .text = run->throughput > 0 ? weft_format_rate(run->throughput).text : "");
    WEFT_FIELD(row, DURATION, "wall", "wall_ns", .number = summary->wall,
               .is_optional = run->throughput > 0);
    WEFT_FIELD(row, DURATION, "CPU time", "cpu_ns", .number = summary->cpu, .order = 1);
    WEFT_FIELD(row, FACTOR, comparison->is_timed ? NULL : "speedup", "speedup",
               .factor = summary->speedup);
    WEFT_FIELD(row, FACTOR, NULL, "speedup_low", .factor = summary->speedup_low);
    WEFT_FIELD(row, FACTOR, NULL, "speedup_high", .factor = summary->speedup_high);
    WEFT_FIELD(row, NAME, "interval", NULL,
               .text = summary->speedup_low < summary->speedup_high && !comparison->is_timed
                           ? interval
                           : "",
               .is_optional = true);
    WEFT_FIELD(row, DURATION, NULL, "quiet_wall_ns", .number = summary->quiet_wall,
               .is_unknown = summary->quiet_wall <= 0);
    const bool has_cause = summary->cause != WEFT_CAUSE_UNEXPLAINED;
    WEFT_FIELD(row, NAME, NULL, "cause", .text = weft_cause_name(summary->cause),
               .is_unknown = !has_cause);
    WEFT_FIELD(
        row, NAME, "main cause", NULL,
        .text = has_cause && comparison->summaries->len > 2 ? weft_cause_label(summary->cause) : "",
        .order = 1);
    WEFT_FIELD(row, NAME, "recording", "trace", .text = path, .is_optional = true, .order = 3);
    WEFT_FIELD(row, NAME, "repeats", NULL, .text = run->wall_times->len > 1 ? repeats : "",
               .is_optional = true, .order = 2);
    if (row->json)
        add_repeats(run, row->json);
    WEFT_FIELD(row, DURATION, NULL, "unrecorded_wall_ns", .number = run->unrecorded_time,
               .is_unknown = run->unrecorded_time <= 0);
}

static void add_pace(WeftRow *row, const char *heading, const char *key,
                     const WeftRunSummary *summary)
{
    const WeftComparison *comparison = row->context;
    const bool is_rate = weft_comparison_last_run(comparison)->throughput > 0;
    const double pace = summary->quiet_pace.median;
    WEFT_FIELD(row, FIGURE, heading, NULL,
               .text = is_rate ? weft_format_rate(1e9 / pace).text
                               : weft_format_duration((int64_t)pace).text);
    if (!row->json)
        return;
    weft_json_object(row->json, key);
    weft_json_int(row->json, "quiet_wall_ns", is_rate ? summary->quiet_wall : (int64_t)pace);
    weft_json_rate(row->json, "quiet_throughput", is_rate ? 1e9 / pace : 0);
    weft_json_ratio(row->json, "speedup", summary->speedup);
    weft_json_string(row->json, "cause",
                     summary->cause == WEFT_CAUSE_UNEXPLAINED ? NULL
                                                              : weft_cause_name(summary->cause));
    weft_json_end(row->json);
}

static const char *label_cause(const WeftRunSummary *summary)
{
    return summary->cause == WEFT_CAUSE_UNEXPLAINED ? "none" : weft_cause_label(summary->cause);
}

void weft_describe_count_change(WeftRow *row, const void *item)
{
    const WeftComparison *comparison = row->context;
    const WeftCountChange *change = item;
    const WeftRunSummary *before = change->before;
    const WeftRunSummary *after = change->after;
    g_autofree char *slowdown = g_strdup_printf("%+.1f%%", 100 * change->slowdown);
    g_autofree char *speedup = g_strdup_printf("%s to %s", weft_format_ratio(before->speedup).text,
                                               weft_format_ratio(after->speedup).text);
    g_autofree char *cause =
        before->cause == after->cause
            ? g_strdup(after->cause == WEFT_CAUSE_UNEXPLAINED ? "" : label_cause(after))
            : g_strdup_printf("%s, was %s", label_cause(after), label_cause(before));
    WEFT_FIELD(row, NUMBER, count_heading(row->context), "threads", .number = after->threads);
    add_pace(row, "first", "base", before);
    add_pace(row, "second", "other", after);
    WEFT_FIELD(row, FIGURE, "slowdown", NULL, .text = slowdown);
    WEFT_FIELD(row, FACTOR, NULL, "slowdown_percent", .factor = 100 * change->slowdown);
    WEFT_FIELD(row, NAME, "clear", NULL, .text = change->is_clear ? "yes" : "no");
    WEFT_FIELD(row, FIGURE, "speedup", NULL,
               .text = after == weft_comparison_summary(
                                    comparison->after ? comparison->after : comparison, 0)
                           ? ""
                           : speedup,
               .is_optional = true);
    WEFT_FIELD(row, NAME, "main cause", NULL, .text = cause);
    if (row->json)
        weft_json_bool(row->json, "clear", change->is_clear);
}

char *weft_comparison_name_run(const WeftComparison *comparison, guint index)
{
    const uint32_t threads = weft_comparison_summary(comparison, index)->threads;
    if (!comparison->has_account)
        return g_strdup(index == 0 ? "first" : "second");
    return g_strdup_printf("%u %s%s", threads, weft_comparison_unit(comparison),
                           weft_plural(threads));
}

const char *weft_gate_headline(WeftGateStatus status)
{
    if (status == WEFT_GATE_FAILED)
        return "The gate failed.";
    return status == WEFT_GATE_IN_DOUBT ? "The gate passed, but is in doubt." : "The gate passed.";
}

void weft_describe_difference(WeftRow *row, const void *item)
{
    const WeftDifferenceHeadings *headings = row->context;
    const WeftDifference *difference = item;
    const int64_t change = difference->other - difference->base;
    g_autofree char *text =
        g_strconcat(change > 0 ? "+" : "", weft_format_duration(change).text, NULL);
    WEFT_FIELD(row, NAME, headings->subject, "name", .text = difference->name, .order = 1);
    WEFT_FIELD(row, NAME, "module", *difference->module ? "module" : NULL,
               .text = difference->module, .is_optional = true, .order = 1);
    WEFT_FIELD(row, DURATION, headings->base, "base_ns", .number = difference->base);
    WEFT_FIELD(row, DURATION, headings->other, "other_ns", .number = difference->other);
    WEFT_FIELD(row, FIGURE, "change", NULL, .text = text);
}

static int compare_parts(gconstpointer a, gconstpointer b)
{
    const int64_t left = ((const WeftAccountPart *)a)->time;
    const int64_t right = ((const WeftAccountPart *)b)->time;
    return (left < right) - (left > right);
}

GArray *weft_account_parts(const WeftComparison *comparison)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(WeftAccountPart));
    WeftAccountPart small = {"smaller causes", 0};
    for (int cause = 0; cause < WEFT_CAUSE_COUNT; cause++) {
        const WeftAccountPart part = {weft_cause_label((WeftCause)cause),
                                      comparison->account[cause]};
        if ((double)llabs(part.time) >= MIN_SHOWN_SHARE * (double)comparison->lost ||
            cause == WEFT_CAUSE_UNEXPLAINED)
            g_array_append_val(parts, part);
        else
            small.time += part.time;
    }
    g_array_sort(parts, compare_parts);
    if (small.time != 0)
        g_array_append_val(parts, small);
    return parts;
}

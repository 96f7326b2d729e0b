#include "analysis/export/scaling/tables.h"

#include "analysis/model/text.h"
#include "analysis/query/profile/units.h"

void weft_describe_run(WeftRow *row, const void *item)
{
    const WeftComparison *comparison = row->context;
    const WeftRunSummary *summary = item;
    const WeftRun *run =
        weft_runs_get(comparison->runs, (guint)(summary - weft_comparison_summary(comparison, 0)));
    g_autofree char *path = row->json ? g_filename_display_name(run->path)
                                      : weft_text_clean(run->threads ? "" : run->path, -1);
    g_autofree char *repeats =
        g_strdup_printf("%s to %s", weft_format_duration(summary->fastest).text,
                        weft_format_duration(summary->slowest).text);
    g_autofree char *interval =
        g_strdup_printf("%s to %s", weft_format_ratio(summary->speedup_low).text,
                        weft_format_ratio(summary->speedup_high).text);
    WEFT_FIELD(row, NUMBER, comparison->runs->is_cpu_sweep ? "CPUs" : "threads", "threads",
               .number = summary->threads);
    WEFT_FIELD(row, NUMBER, NULL, "cpus", .number = summary->cpus);
    WEFT_FIELD(row, DURATION, "wall", "wall_ns", .number = summary->wall);
    WEFT_FIELD(row, DURATION, "CPU time", "cpu_ns", .number = summary->cpu, .order = 1);
    WEFT_FIELD(row, FACTOR, "speedup", "speedup", .factor = summary->speedup);
    WEFT_FIELD(row, FACTOR, NULL, "speedup_low", .factor = summary->speedup_low);
    WEFT_FIELD(row, FACTOR, NULL, "speedup_high", .factor = summary->speedup_high);
    WEFT_FIELD(row, NAME, "interval", NULL,
               .text = summary->speedup_low < summary->speedup_high ? interval : "",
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
    if (row->json) {
        weft_json_array(row->json, "repeats_wall_ns");
        for (guint i = 0; i < run->wall_times->len; i++)
            weft_json_int(row->json, NULL, g_array_index(run->wall_times, int64_t, i));
        json_builder_end_array(row->json);
    }
    WEFT_FIELD(row, DURATION, NULL, "unrecorded_wall_ns", .number = run->unrecorded_time,
               .is_unknown = run->unrecorded_time <= 0);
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

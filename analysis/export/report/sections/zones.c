/* Frames and zones: how long they take, and why the slowest were slow. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/zone_explanation.h"
#include "analysis/query/locks.h"
#include "analysis/query/system/frame_bound.h"

#define OVERVIEW_GROUPS 4
#define OVERVIEW_SLOWEST 3
#define EXPLAINED_GROUPS 3
#define SLOWEST 5
#define DIFFERENCES 8

static const char *kind_of(const WeftZoneGroup *group)
{
    return group->is_frame ? "frame" : "zone";
}

static guint count_slowest(const WeftReport *report, const WeftZoneGroup *group, guint usual)
{
    return MIN(group->slow->len, weft_report_limit(report, usual));
}

static GArray *compare_with_typical(const WeftReport *report, const WeftZoneGroup *group,
                                    const WeftZoneAccount *typical)
{
    g_autoptr(WeftZoneAccount) slow = weft_zone_account_create(report->trace, group->slow);
    GArray *rows = weft_zone_accounts_compare(slow, typical);
    return g_array_set_size(rows, MIN(rows->len, MAX(report->options->limit, DIFFERENCES)));
}

static void add_activity(const WeftTrace *trace, WeftJson *json, const WeftActivityShare *activity)
{
    g_autofree char *lock =
        activity->lock == WEFT_NONE ? NULL : weft_lock_label(&trace->locks[activity->lock]);
    weft_json_string(json, "activity", weft_activity_name(activity));
    weft_json_string(json, "object", lock);
}

static void describe_difference(WeftRow *row, const void *item)
{
    const WeftTrace *trace = row->context;
    const WeftZoneDifference *difference = item;
    const char *function = difference->function == WEFT_NONE
                               ? NULL
                               : trace->stacks.functions[difference->function].name;
    g_autofree char *label = function ? g_strconcat("running in ", function, NULL)
                                      : weft_zone_activity_describe(trace, &difference->activity);
    if (row->json)
        add_activity(trace, row->json, &difference->activity);
    WEFT_FIELD(row, NAME, NULL, "function", .text = function);
    WEFT_FIELD(row, DURATION, "slow", "slow_ns", .number = difference->slow_time);
    WEFT_FIELD(row, DURATION, "typical", "typical_ns", .number = difference->typical_time);
    WEFT_FIELD(row, NAME, "mean time, with callees", NULL, .text = label);
}

static char *describe_slow_zone(const WeftZone *zone, const WeftZoneExplanation *explanation,
                                const WeftFrameJudge *judge)
{
    g_autofree char *bound = weft_frame_judge_describe(judge, zone);
    g_autofree char *why = weft_zone_explanation_describe(judge->trace, explanation);
    return bound ? g_strconcat(bound, " ", why, NULL) : g_steal_pointer(&why);
}

static void write_slowest(const WeftReport *report, WeftTerminal *terminal,
                          const WeftZoneGroup *group)
{
    const WeftTrace *trace = report->trace;
    weft_terminal_heading(terminal, "Slow %ss of %s (%s of %s took over %.1f times the median)",
                          kind_of(group), weft_zones_name(&trace->zones, group->name),
                          weft_format_count(group->slow->len).text,
                          weft_format_count(group->lengths.count).text, WEFT_SLOW_FACTOR);
    g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
    g_autoptr(WeftFrameJudge) judge = weft_frame_judge_create(report->scope, group->typical);
    const guint count =
        count_slowest(report, group, report->is_overview ? OVERVIEW_SLOWEST : SLOWEST);
    for (guint i = 0; i < count; i++) {
        const WeftZone *zone = group->slow->pdata[i];
        WeftZoneExplanation explanation;
        weft_zone_explain(zone, typical, &explanation);
        g_autofree char *text = describe_slow_zone(zone, &explanation, judge);
        g_autofree char *lead = g_strdup_printf("  %u. ", i + 1);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, lead, "%s at %s. %s",
                                weft_format_duration(weft_range_length(zone->range)).text,
                                weft_report_format_instant(report, zone->range.from).text, text);
    }
    if (!report->is_overview) {
        g_autoptr(GArray) rows = compare_with_typical(report, group, typical);
        weft_terminal_gap(terminal);
        weft_rows_write(terminal, describe_difference, trace, rows, UINT32_MAX);
    }
}

static void put_elsewhere(const WeftTrace *trace, WeftTerminal *terminal)
{
    const WeftZoneRow *fullest = weft_zones_row(&trace->zones, 0);
    for (guint i = 1; i < trace->zones.rows->len; i++) {
        if (weft_zones_row(&trace->zones, i)->count > fullest->count)
            fullest = weft_zones_row(&trace->zones, i);
    }
    const WeftThread *thread = &trace->threads[fullest->zones->thread];
    weft_terminal_paragraph(
        terminal, WEFT_STYLE_PLAIN, "  ",
        "None starts in these threads and this time. The trace has others, such "
        "as those of %s (--thread %d).",
        thread->name, thread->tid);
}

static void add_step(const WeftReport *report, WeftJson *json, const WeftZoneStep *step)
{
    const WeftThread *other =
        step->other == WEFT_NONE ? NULL : &report->trace->threads[step->other];
    add_activity(report->trace, json, &step->activity);
    weft_json_int(json, "time_ns", step->activity.time);
    weft_report_add_place(report, json, step->stack);
    weft_json_int_if(json, "other_tid", other, other ? other->tid : 0);
    weft_json_string(json, "other_name", other ? other->name : NULL);
}

static void add_slow_zone(const WeftReport *report, WeftJson *json, const WeftZone *zone,
                          const WeftZoneAccount *typical, const WeftFrameJudge *judge)
{
    WeftZoneExplanation explanation;
    weft_zone_explain(zone, typical, &explanation);
    g_autofree char *summary = describe_slow_zone(zone, &explanation, judge);
    weft_json_object(json, NULL);
    weft_json_int(json, "tid", report->trace->threads[zone->thread].tid);
    weft_report_add_range(report, json, zone->range);
    weft_json_string(json, "summary", summary);
    const bool is_judged = weft_frame_judge_applies(judge, zone);
    const WeftFrameLoad load = weft_frame_judge_load(judge, zone->thread, zone->range);
    weft_json_string(json, "bound",
                     is_judged ? weft_bound_name(weft_frame_bound(load, judge->typical)) : NULL);
    weft_json_int_if(json, "gpu_ns", is_judged, load.gpu);
    weft_json_int_if(json, "cpu_ns", is_judged, load.cpu);
    add_step(report, json, &explanation.cause);
    weft_json_int(json, "typical_ns", explanation.typical_time);
    if (explanation.second.activity.time > 0) {
        weft_json_object(json, "second");
        add_step(report, json, &explanation.second);
        weft_json_end(json);
    } else {
        weft_json_null(json, "second");
    }
    weft_report_add_stack(report, json, "waker_stack", explanation.waker_stack);
    weft_json_array(json, "path");
    for (uint32_t i = 0; i < explanation.step_count; i++) {
        weft_json_object(json, NULL);
        weft_json_int(json, "tid", report->trace->threads[explanation.path[i].activity.thread].tid);
        add_step(report, json, &explanation.path[i]);
        weft_json_end(json);
    }
    weft_json_end(json);
    weft_json_end(json);
}

static void add_explanations(const WeftReport *report, WeftJson *json, const WeftZoneGroup *group)
{
    const WeftTrace *trace = report->trace;
    g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
    g_autoptr(WeftFrameJudge) judge = weft_frame_judge_create(report->scope, group->typical);
    weft_json_array(json, "slowest");
    for (guint i = 0; i < count_slowest(report, group, SLOWEST); i++)
        add_slow_zone(report, json, group->slow->pdata[i], typical, judge);
    weft_json_end(json);

    g_autoptr(GArray) rows = compare_with_typical(report, group, typical);
    weft_rows_add(json, "slow_against_typical", describe_difference, trace, rows);
}

static void describe_group(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftZoneGroup *group = item;
    const WeftDistribution *lengths = &group->lengths;
    const uint64_t cut = group->count - lengths->count;
    const bool is_unknown = lengths->count == 0;
    WEFT_FIELD(row, NAME, "name", "name",
               .text = weft_zones_name(&report->trace->zones, group->name));
    WEFT_FIELD(row, NAME, "kind", "kind", .text = kind_of(group));
    WEFT_FIELD(row, COUNT, "count", "count", .count = group->count);
    WEFT_FIELD(row, COUNT, "unfinished", "unfinished", .count = cut, .text = cut ? NULL : "",
               .is_optional = true, .order = 2);
    WEFT_FIELD(row, COUNT, NULL, "slow", .count = group->slow->len);
    WEFT_FIELD(row, DURATION, "total", "total_ns", .number = lengths->total,
               .text = is_unknown ? "-" : NULL, .is_optional = true, .order = 1);
    WEFT_FIELD(row, DURATION, "median", "median_ns", .number = lengths->median,
               .is_unknown = is_unknown);
    WEFT_FIELD(row, DURATION, "p99", "p99_ns", .number = lengths->p99, .is_unknown = is_unknown);
    WEFT_FIELD(row, DURATION, "worst", "worst_ns", .number = lengths->worst,
               .is_unknown = is_unknown);
    if (row->json)
        add_explanations(report, row->json, group);
}

void weft_zones_text(const WeftReport *report, WeftTerminal *terminal)
{
    g_autoptr(GArray) groups = weft_scope_zones(report->scope);
    if (groups->len == 0 && report->is_overview)
        return;
    weft_terminal_heading(terminal, "Frames and zones");
    if (groups->len == 0 && report->trace->zones.rows->len > 0)
        put_elsewhere(report->trace, terminal);
    else if (groups->len == 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ",
                                "These threads have none. Use `weft record --frame FUNCTION` or "
                                "`--probe FUNCTION`, or mark them with weft.h.");
    else
        weft_report_put_rows(report, terminal, describe_group, groups, OVERVIEW_GROUPS);
    guint room = report->is_overview ? 1 : MAX(report->options->limit, EXPLAINED_GROUPS);
    for (guint i = 0; i < groups->len && room > 0; i++) {
        const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, i);
        if (group->slow->len > 0 && (group->is_frame || !report->is_overview || i == 0)) {
            write_slowest(report, terminal, group);
            room--;
        }
    }
    if (!report->is_overview)
        weft_counters_text(report, terminal);
}

void weft_zones_json(const WeftReport *report, WeftJson *json)
{
    if (report->trace->zones.names->len == 0 && !(report->options->parts & WEFT_PART_ZONES))
        return;
    g_autoptr(GArray) groups = weft_scope_zones(report->scope);
    weft_rows_add(json, "zones", describe_group, report, groups);
    weft_counters_json(report, json);
}

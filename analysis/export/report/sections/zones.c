/* Frames and zones: how long they take, and why the slowest were slow. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/zone_verdict.h"
#include "analysis/query/locks.h"

#define OVERVIEW_GROUPS 4
#define OVERVIEW_SLOWEST 3
#define EXPLAINED_GROUPS 3
#define SLOWEST 5
#define DIFFERENCES 8

static const char *kind_of(const WeftZoneGroup *group)
{
    return group->is_frame ? "frame" : "zone";
}

static void write_groups(const WeftReport *report, WeftTerminal *terminal, const GArray *groups)
{
    static const WeftColumn columns[] = {
        {"name", WEFT_COLUMN_NAME, false},    {"kind", WEFT_COLUMN_NAME, false},
        {"count", WEFT_COLUMN_FIGURE, false}, {"median", WEFT_COLUMN_FIGURE, false},
        {"p99", WEFT_COLUMN_FIGURE, false},   {"worst", WEFT_COLUMN_FIGURE, false},
        {"total", WEFT_COLUMN_FIGURE, true},  {"unfinished", WEFT_COLUMN_FIGURE, true},
    };
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    const uint32_t rows = weft_report_rows(report, groups->len, OVERVIEW_GROUPS);
    for (uint32_t i = 0; i < rows; i++) {
        const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, i);
        const WeftDistribution *lengths = &group->lengths;
        weft_table_add(table, weft_zones_name(&report->trace->zones, group->name));
        weft_table_add(table, kind_of(group));
        weft_table_add(table, weft_format_count(group->count).text);
        const int64_t times[] = {lengths->median, lengths->p99, lengths->worst, lengths->total};
        for (size_t k = 0; k < G_N_ELEMENTS(times); k++)
            weft_table_add(table, lengths->count ? weft_format_duration(times[k]).text : "-");
        const uint64_t cut = group->count - lengths->count;
        weft_table_add(table, cut ? weft_format_count(cut).text : "");
    }
    weft_table_write(table, terminal);
    weft_report_put_rest(report, terminal, rows, groups->len);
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

static char *name_difference(const WeftTrace *trace, const WeftZoneDifference *row)
{
    if (row->function == WEFT_NONE)
        return weft_zone_activity_describe(trace, &row->activity);
    return g_strdup_printf("running in %s", trace->stacks.functions[row->function].name);
}

static void write_differences(const WeftReport *report, WeftTerminal *terminal, const GArray *rows)
{
    static const WeftColumn columns[] = {{"slow", WEFT_COLUMN_FIGURE, false},
                                         {"typical", WEFT_COLUMN_FIGURE, false},
                                         {"mean time, with callees", WEFT_COLUMN_NAME, false}};
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < rows->len; i++) {
        const WeftZoneDifference *row = &g_array_index(rows, WeftZoneDifference, i);
        g_autofree char *name = name_difference(report->trace, row);
        weft_table_add(table, weft_format_duration(row->slow_time).text);
        weft_table_add(table, weft_format_duration(row->typical_time).text);
        weft_table_add(table, name);
    }
    weft_terminal_gap(terminal);
    weft_table_write(table, terminal);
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
    const guint count =
        count_slowest(report, group, report->is_overview ? OVERVIEW_SLOWEST : SLOWEST);
    for (guint i = 0; i < count; i++) {
        const WeftZone *zone = group->slow->pdata[i];
        WeftZoneVerdict verdict;
        weft_zone_explain(zone, typical, &verdict);
        g_autofree char *text = weft_zone_verdict_describe(trace, &verdict);
        g_autofree char *lead = g_strdup_printf("  %u. ", i + 1);
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, lead, "%s at %s. %s",
                                weft_format_duration(weft_range_length(zone->range)).text,
                                weft_report_format_instant(report, zone->range.from).text, text);
    }
    if (!report->is_overview) {
        g_autoptr(GArray) rows = compare_with_typical(report, group, typical);
        write_differences(report, terminal, rows);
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
        write_groups(report, terminal, groups);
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

static void add_activity(const WeftTrace *trace, JsonBuilder *json,
                         const WeftActivityShare *activity)
{
    g_autofree char *lock =
        activity->lock == WEFT_NONE ? NULL : weft_lock_label(&trace->locks[activity->lock]);
    weft_json_string(json, "activity", weft_activity_name(activity));
    weft_json_string(json, "object", lock);
}

static void add_step(const WeftReport *report, JsonBuilder *json, const WeftZoneStep *step)
{
    const WeftThread *other =
        step->other == WEFT_NONE ? NULL : &report->trace->threads[step->other];
    add_activity(report->trace, json, &step->activity);
    weft_json_int(json, "time_ns", step->activity.time);
    weft_report_add_place(report, json, step->stack);
    weft_json_int_if(json, "other_tid", other, other ? other->tid : 0);
    weft_json_string(json, "other_name", other ? other->name : NULL);
}

static void add_slow_zone(const WeftReport *report, JsonBuilder *json, const WeftZone *zone,
                          const WeftZoneAccount *typical)
{
    WeftZoneVerdict verdict;
    weft_zone_explain(zone, typical, &verdict);
    g_autofree char *summary = weft_zone_verdict_describe(report->trace, &verdict);
    weft_json_object(json, NULL);
    weft_json_int(json, "tid", report->trace->threads[zone->thread].tid);
    weft_report_add_range(report, json, zone->range);
    weft_json_string(json, "summary", summary);
    add_step(report, json, &verdict.cause);
    weft_json_int(json, "typical_ns", verdict.typical_time);
    if (verdict.second.activity.time > 0) {
        weft_json_object(json, "second");
        add_step(report, json, &verdict.second);
        json_builder_end_object(json);
    } else {
        weft_json_null(json, "second");
    }
    weft_report_add_stack(report, json, "waker_stack", verdict.waker_stack);
    weft_json_array(json, "path");
    for (uint32_t i = 0; i < verdict.step_count; i++) {
        weft_json_object(json, NULL);
        weft_json_int(json, "tid", report->trace->threads[verdict.path[i].activity.thread].tid);
        add_step(report, json, &verdict.path[i]);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
}

static void add_explanations(const WeftReport *report, JsonBuilder *json,
                             const WeftZoneGroup *group)
{
    const WeftTrace *trace = report->trace;
    g_autoptr(WeftZoneAccount) typical = weft_zone_account_create(trace, group->typical);
    weft_json_array(json, "slowest");
    for (guint i = 0; i < count_slowest(report, group, SLOWEST); i++)
        add_slow_zone(report, json, group->slow->pdata[i], typical);
    json_builder_end_array(json);

    g_autoptr(GArray) rows = compare_with_typical(report, group, typical);
    weft_json_array(json, "slow_against_typical");
    for (guint i = 0; i < rows->len; i++) {
        const WeftZoneDifference *row = &g_array_index(rows, WeftZoneDifference, i);
        weft_json_object(json, NULL);
        add_activity(trace, json, &row->activity);
        weft_json_string(json, "function",
                         row->function == WEFT_NONE ? NULL
                                                    : trace->stacks.functions[row->function].name);
        weft_json_int(json, "slow_ns", row->slow_time);
        weft_json_int(json, "typical_ns", row->typical_time);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void weft_zones_json(const WeftReport *report, JsonBuilder *json)
{
    if (report->trace->zones.names->len == 0 && !(report->options->parts & WEFT_PART_ZONES))
        return;
    g_autoptr(GArray) groups = weft_scope_zones(report->scope);
    weft_json_array(json, "zones");
    for (guint i = 0; i < groups->len; i++) {
        const WeftZoneGroup *group = &g_array_index(groups, WeftZoneGroup, i);
        const WeftDistribution *lengths = &group->lengths;
        weft_json_object(json, NULL);
        weft_json_string(json, "name", weft_zones_name(&report->trace->zones, group->name));
        weft_json_string(json, "kind", kind_of(group));
        weft_json_count(json, "count", group->count);
        weft_json_count(json, "unfinished", group->count - lengths->count);
        weft_json_count(json, "slow", group->slow->len);
        weft_json_int(json, "total_ns", lengths->total);
        weft_json_int_if(json, "median_ns", lengths->count, lengths->median);
        weft_json_int_if(json, "p99_ns", lengths->count, lengths->p99);
        weft_json_int_if(json, "worst_ns", lengths->count, lengths->worst);
        add_explanations(report, json, group);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    weft_counters_json(report, json);
}

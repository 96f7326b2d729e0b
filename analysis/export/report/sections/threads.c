/* Each thread's timeline, and its time in each state. */
#include "analysis/export/report/lanes.h"
#include "analysis/export/report/members.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/export/report/text/strip.h"

/* Eight workers and their main thread each keep a lane of their own. */
#define OVERVIEW_LANES 10

/* Unknown time, or a reason, with less than one part in this many of a lane is not worth a cell. */
#define SMALLEST_PART 100

typedef struct {
    const WeftTrace *trace;
    WeftStrips *strips;
    bool has_tids;
} Timeline;

static void paint_lane(WeftTerminal *terminal, const void *item, int width, void *data)
{
    const WeftReportLane *lane = item;
    WeftStrips *strips = data;
    if (lane)
        weft_strip_put(strips, terminal, lane->threads, width);
    else
        weft_strip_put_ruler(strips->scope, terminal, width);
}

/* Empty for the usual one, and for a lane whose threads differ. */
static WeftPriorityText describe_priority(const Timeline *timeline, const WeftReportLane *lane)
{
    WeftPriority common = {0};
    for (guint i = 0; i < lane->threads->len; i++) {
        const WeftThread *thread =
            &timeline->trace->threads[g_array_index(lane->threads, uint32_t, i)];
        const WeftPriority usual = weft_priorities_usual(
            &thread->priorities,
            weft_range_intersect(timeline->strips->scope->range, weft_thread_life(thread)));
        if (weft_priority_is_default(usual) ||
            (i > 0 && (usual.level != common.level || usual.policy != common.policy)))
            return (WeftPriorityText){""};
        common = usual;
    }
    return weft_priority_describe(common);
}

static void describe_lane(WeftRow *row, const void *item)
{
    const Timeline *timeline = row->context;
    const WeftReportLane *lane = item;
    const WeftShares *shares = &lane->shares;
    const int64_t unknown = shares->state[WEFT_STATE_UNKNOWN];
    const int64_t least = weft_shares_total(shares) / SMALLEST_PART;
    const WeftReason reason = weft_summary_main_reason(shares);
    const bool has_reason = reason > WEFT_REASON_UNKNOWN && shares->reason[reason] > least;
    const bool has_tid = timeline->has_tids && lane->threads->len == 1;
    const int32_t tid = timeline->trace->threads[g_array_index(lane->threads, uint32_t, 0)].tid;
    WEFT_FIELD(row, NAME, "thread", NULL, .text = lane->name);
    WEFT_FIELD(row, NUMBER, "tid", NULL, .number = tid, .text = has_tid ? NULL : "",
               .is_optional = true);
    WEFT_FIELD(row, NAME, "priority", NULL, .text = describe_priority(timeline, lane).text,
               .is_optional = true);
    WEFT_FIELD(row, PICTURE, "", NULL, .paint = paint_lane, .paint_data = timeline->strips);
    WEFT_FIELD(row, DURATION, "running", NULL, .number = shares->state[WEFT_STATE_RUNNING]);
    WEFT_FIELD(row, DURATION, "ready", NULL, .number = weft_shares_runnable(shares));
    WEFT_FIELD(row, DURATION, "blocked", NULL, .number = weft_shares_blocked(shares));
    WEFT_FIELD(row, DURATION, "unknown", NULL, .number = unknown,
               .text = unknown > least ? NULL : "", .is_optional = true);
    WEFT_FIELD(row, NAME, "mostly on", NULL, .text = has_reason ? weft_reason_name(reason) : "",
               .is_optional = true);
}

static bool has_namesakes(const GArray *lanes)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lanes->len; i++)
        g_hash_table_add(names, g_array_index(lanes, WeftReportLane, i).name);
    return g_hash_table_size(names) < lanes->len;
}

static uint32_t count_samples(const WeftReport *report, uint32_t thread)
{
    const WeftSlice samples =
        weft_thread_samples(&report->trace->threads[thread], report->scope->range);
    return samples.end - samples.first;
}

/* All that a trace without scheduler events knows of its threads. */
static void describe_samples(WeftRow *row, const void *item)
{
    const WeftReportLane *lane = item;
    uint64_t samples = 0;
    for (guint i = 0; i < lane->threads->len; i++)
        samples += count_samples(row->context, g_array_index(lane->threads, uint32_t, i));
    WEFT_FIELD(row, NAME, "thread", NULL, .text = lane->name);
    WEFT_FIELD(row, COUNT, "samples", NULL, .count = samples);
}

void weft_threads_text(const WeftReport *report, WeftTerminal *terminal)
{
    const uint32_t usual = report->is_overview ? OVERVIEW_LANES : UINT32_MAX;
    g_autoptr(GArray) lanes =
        weft_report_lanes_create(report->scope, weft_report_limit(report, usual));
    if (lanes->len == 0)
        return;
    if (!(report->trace->contents & WEFT_HAS_SWITCHES)) {
        weft_terminal_heading(terminal, "Threads");
        weft_rows_write(terminal, describe_samples, report, lanes, UINT32_MAX);
        return;
    }
    weft_terminal_heading(terminal, "Threads (ready: able to run, but waiting for a CPU)");
    WeftStrips strips = {report->scope, 0};
    /* The overview gives the ids' room to the timeline, unless the names alone are ambiguous. */
    const Timeline timeline = {report->trace, &strips,
                               !report->is_overview || has_namesakes(lanes)};
    weft_rows_write(terminal, describe_lane, &timeline, lanes, UINT32_MAX);
    weft_strip_put_legend(&strips, terminal);
}

static void add_thread(const WeftReport *report, WeftJson *json, uint32_t index)
{
    const WeftThread *thread = &report->trace->threads[index];
    const WeftProcess *process = &report->trace->processes[thread->process];
    const WeftScope *target = report->options->target ? report->options->target : report->scope;
    WeftShares shares;
    weft_track_shares(&thread->track, report->scope->range, &shares);

    weft_json_object(json, NULL);
    weft_json_int(json, "tid", thread->tid);
    weft_json_int_if(json, "pid", process->pid > 0, process->pid);
    weft_json_string(json, "name", thread->name);
    weft_json_bool(json, "target", target->has_thread[index]);
    weft_json_bool(json, "selected", report->scope->has_thread[index]);
    weft_json_bool(json, "kernel", thread->is_kernel);
    weft_priorities_add_thread(report, json, index);
    weft_json_int(json, "start_ns", weft_thread_life(thread).from - report->trace->range.from);
    weft_json_int(json, "samples", count_samples(report, index));
    weft_report_add_shares(json, "lifetime_ns", &shares);
    weft_wakers_add_thread(report, json, index);
    weft_latency_add_thread(report, json, index);
    weft_system_add_thread(report, json, index);
    weft_json_end(json);
}

void weft_threads_json(const WeftReport *report, WeftJson *json)
{
    weft_json_array(json, "threads");
    for (uint32_t thread = 0; thread < report->trace->thread_count; thread++)
        add_thread(report, json, thread);
    weft_json_end(json);
}

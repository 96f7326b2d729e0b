/* Each thread's timeline, and its time in each state. */
#include "analysis/export/report/lanes.h"
#include "analysis/export/report/members.h"
#include "analysis/export/report/sections/summary.h"
#include "analysis/export/report/text/strip.h"

/* Eight workers and their main thread each keep a lane of their own. */
#define OVERVIEW_LANES 10

/* Unknown time, or a reason, with less than one part in this many of a lane is not worth a cell. */
#define SMALLEST_PART 100

static const WeftColumn columns[] = {
    {"thread", WEFT_COLUMN_NAME, false},   {"tid", WEFT_COLUMN_FIGURE, true},
    {"", WEFT_COLUMN_PICTURE, false},      {"running", WEFT_COLUMN_FIGURE, false},
    {"ready", WEFT_COLUMN_FIGURE, false},  {"blocked", WEFT_COLUMN_FIGURE, false},
    {"unknown", WEFT_COLUMN_FIGURE, true}, {"mostly on", WEFT_COLUMN_NAME, true},
};

typedef struct {
    WeftStrips strips;
    const GPtrArray *lanes;
} Painter;

static void paint_lane(WeftTerminal *terminal, guint row, int width, void *data)
{
    Painter *painter = data;
    if (row == WEFT_TABLE_TITLES) {
        weft_strip_put_ruler(painter->strips.scope, terminal, width);
        return;
    }
    const WeftLane *lane = painter->lanes->pdata[row];
    weft_strip_put(&painter->strips, terminal, lane->threads, width);
}

static void add_lane(const WeftReport *report, WeftTable *table, const WeftLane *lane, bool has_tid)
{
    const WeftShares *shares = &lane->shares;
    const int64_t unknown = shares->state[WEFT_STATE_UNKNOWN];
    const int64_t least = weft_shares_total(shares) / SMALLEST_PART;
    const WeftReason reason = weft_summary_main_reason(shares);
    weft_table_add(table, lane->name);
    if (has_tid && lane->threads->len == 1)
        weft_table_addf(table, "%d",
                        report->trace->threads[g_array_index(lane->threads, uint32_t, 0)].tid);
    else
        weft_table_add(table, "");
    weft_table_add(table, weft_format_duration(shares->state[WEFT_STATE_RUNNING]).text);
    weft_table_add(table, weft_format_duration(weft_shares_runnable(shares)).text);
    weft_table_add(table, weft_format_duration(weft_shares_blocked(shares)).text);
    weft_table_add(table, unknown > least ? weft_format_duration(unknown).text : "");
    weft_table_add(table, reason > WEFT_REASON_UNKNOWN && shares->reason[reason] > least
                              ? weft_reason_name(reason)
                              : "");
}

static bool has_namesakes(const GPtrArray *lanes)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < lanes->len; i++)
        g_hash_table_add(names, ((const WeftLane *)lanes->pdata[i])->name);
    return g_hash_table_size(names) < lanes->len;
}

static uint32_t count_samples(const WeftReport *report, uint32_t thread)
{
    const WeftSlice samples =
        weft_thread_samples(&report->trace->threads[thread], report->scope->range);
    return samples.end - samples.first;
}

/* All that a trace without scheduler events knows of its threads. */
static void write_sample_counts(const WeftReport *report, WeftTerminal *terminal,
                                const GPtrArray *lanes)
{
    static const WeftColumn sample_columns[] = {{"thread", WEFT_COLUMN_NAME, false},
                                                {"samples", WEFT_COLUMN_FIGURE, false}};
    g_autoptr(WeftTable) table = weft_table_create(sample_columns, G_N_ELEMENTS(sample_columns));
    for (guint i = 0; i < lanes->len; i++) {
        const WeftLane *lane = lanes->pdata[i];
        uint64_t samples = 0;
        for (guint j = 0; j < lane->threads->len; j++)
            samples += count_samples(report, g_array_index(lane->threads, uint32_t, j));
        weft_table_add(table, lane->name);
        weft_table_add(table, weft_format_count(samples).text);
    }
    weft_table_write(table, terminal);
}

void weft_threads_text(const WeftReport *report, WeftTerminal *terminal)
{
    const uint32_t usual = report->is_overview ? OVERVIEW_LANES : UINT32_MAX;
    g_autoptr(GPtrArray) lanes = weft_lanes_create(report->scope, weft_report_limit(report, usual));
    if (lanes->len == 0)
        return;
    if (!(report->trace->contents & WEFT_HAS_SWITCHES)) {
        weft_terminal_heading(terminal, "Threads");
        write_sample_counts(report, terminal, lanes);
        return;
    }
    weft_terminal_heading(terminal, "Threads (ready: able to run, but waiting for a CPU)");
    Painter painter = {{report->scope, 0}, lanes};
    g_autoptr(WeftTable) table = weft_table_create(columns, G_N_ELEMENTS(columns));
    weft_table_set_painter(table, paint_lane, &painter);
    /* The overview gives the ids' room to the timeline, unless the names alone are ambiguous. */
    const bool has_tids = !report->is_overview || has_namesakes(lanes);
    for (guint i = 0; i < lanes->len; i++)
        add_lane(report, table, lanes->pdata[i], has_tids);
    weft_table_write(table, terminal);
    weft_strip_put_legend(&painter.strips, terminal);
}

static void add_thread(const WeftReport *report, JsonBuilder *json, uint32_t index)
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
    weft_json_int(json, "start_ns", weft_thread_life(thread).from - report->trace->range.from);
    weft_json_int(json, "samples", count_samples(report, index));
    weft_report_add_shares(json, "lifetime_ns", &shares);
    weft_wakers_add_thread(report, json, index);
    weft_latency_add_thread(report, json, index);
    json_builder_end_object(json);
}

void weft_threads_json(const WeftReport *report, JsonBuilder *json)
{
    weft_json_array(json, "threads");
    for (uint32_t thread = 0; thread < report->trace->thread_count; thread++)
        add_thread(report, json, thread);
    json_builder_end_array(json);
}

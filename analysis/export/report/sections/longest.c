/* The longest single waits, and the longest delays in getting a CPU. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/query/sched/spans.h"
#include "analysis/query/system/delay.h"
#include "analysis/query/wakers.h"

/* The two tables together fill about a screen. */
#define DEFAULT_ROWS 10

static void describe_span(WeftRow *row, const WeftLongSpan *span)
{
    const WeftReport *report = row->context;
    const WeftThread *thread = &report->trace->threads[span->thread];
    const int64_t length = weft_range_length(span->range);
    g_autofree char *time =
        g_strconcat(span->is_cut ? ">" : "", weft_format_duration(length).text, NULL);
    g_autofree char *name = weft_place_thread(report->trace, span->thread);
    WEFT_FIELD(row, DURATION, "time", "time_ns", .number = length, .text = time);
    WEFT_FIELD(row, FIGURE, "from", NULL,
               .text = weft_report_format_instant(report, span->range.from).text);
    WEFT_FIELD(row, NAME, "thread", NULL, .text = name);
    WEFT_FIELD(row, NUMBER, NULL, "tid", .number = thread->tid);
    WEFT_FIELD(row, NAME, NULL, "name", .text = thread->name);
    if (row->json) {
        weft_report_add_range(report, row->json, span->range);
        weft_json_bool(row->json, "cut", span->is_cut);
    }
}

static void describe_wait(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftTrace *trace = report->trace;
    const WeftLongSpan *span = item;
    const WeftThread *thread = &trace->threads[span->thread];
    const WeftWait *wait = weft_thread_wait(thread, span->interval);
    const WeftReason reason = thread->track.reason[span->interval];
    const bool is_by_thread = wait->waker_kind == WEFT_WAKER_THREAD && wait->waker != WEFT_NONE;
    const bool is_estimated = wait->flags & WEFT_WAIT_ESTIMATED;
    const uint32_t blamed = weft_place_blame(&trace->stacks, wait->stack);
    const char *name = weft_wait_name(trace, span->thread, wait);
    g_autofree char *object = g_strjoin(" ", weft_reason_label(reason), name, NULL);
    g_autofree char *waker = weft_place_waker(trace, wait->waker_kind, wait->waker);
    g_autofree char *place = g_strconcat(
        is_estimated ? "~" : "",
        weft_stack_has_frame(blamed) ? weft_stack_function(&trace->stacks, blamed)->name : "",
        NULL);
    describe_span(row, span);
    WEFT_FIELD(row, NAME, "waiting for", NULL, .text = object);
    WEFT_FIELD(row, NAME, "in", NULL, .text = place);
    WEFT_FIELD(row, NAME, "woken by", NULL, .text = waker, .is_unknown = !wait->waker_kind);
    WEFT_FIELD(row, NAME, NULL, "reason", .text = weft_reason_name(reason));
    WEFT_FIELD(row, NAME, NULL, "object", .text = name);
    WEFT_FIELD(row, NAME, NULL, "waker", .is_unknown = !wait->waker_kind,
               .text = weft_waker_name(trace, wait->waker_kind, wait->waker));
    WEFT_FIELD(row, NUMBER, NULL, "waker_tid", .is_unknown = !is_by_thread,
               .number = is_by_thread ? trace->threads[wait->waker].tid : 0);
    if (row->json) {
        weft_report_add_place(report, row->json, wait->stack);
        weft_json_bool(row->json, "estimated", is_estimated);
    }
}

static void describe_delay(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftLongSpan *span = item;
    const WeftTrack *track = &report->trace->threads[span->thread].track;
    const uint32_t run = weft_track_next_run(track, span->interval);
    const uint32_t cpu = track->detail[run != WEFT_NONE ? run : span->interval];
    describe_span(row, span);
    WEFT_FIELD(row, NAME, "was", "state", .text = weft_state_name(track->state[span->interval]));
    WEFT_FIELD(row, NUMBER, "CPU", "cpu", .number = cpu, .is_unknown = cpu == WEFT_NO_CPU);
    g_autoptr(GArray) parts = weft_delay_split(report->trace, span->thread, span->range);
    const WeftDelayPart *largest = &g_array_index(parts, WeftDelayPart, 0);
    g_autofree char *cause = weft_delay_part_describe(report->trace, largest);
    const bool is_thread = largest->kind == WEFT_DELAY_THREAD;
    WEFT_FIELD(row, NAME, "longest behind", "behind", .text = cause);
    WEFT_FIELD(row, NUMBER, NULL, "behind_tid", .is_unknown = !is_thread,
               .number = is_thread ? report->trace->threads[largest->thread].tid : 0);
    WEFT_FIELD(row, DURATION, "for", "behind_ns", .number = largest->time,
               .text =
                   weft_format_whole_percent(largest->time, weft_range_length(span->range)).text);
}

static const struct {
    WeftSpanChoice choice;
    const char *title;
    const char *key;
    WeftRowDescriber *describe;
} tables[] = {
    {WEFT_SPANS_WAITS, "Longest waits", "longest_waits", describe_wait},
    {WEFT_SPANS_DELAYS, "Longest delays in getting a CPU", "longest_delays", describe_delay},
};

static bool has_cut(const GArray *spans)
{
    for (guint i = 0; i < spans->len; i++)
        if (g_array_index(spans, WeftLongSpan, i).is_cut)
            return true;
    return false;
}

void weft_longest_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_SWITCHES, "Longest waits"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        uint64_t count = 0;
        g_autoptr(GArray) spans = weft_scope_longest_spans(
            report->scope, tables[i].choice, weft_report_limit(report, DEFAULT_ROWS), &count);
        if (count == 0)
            weft_terminal_heading(terminal, "%s: there are none here", tables[i].title);
        else
            weft_terminal_heading(terminal, "%s (%u of %s%s)", tables[i].title, spans->len,
                                  weft_format_count(count).text,
                                  has_cut(spans) ? "; > marks one seen only in part" : "");
        weft_rows_write(terminal, tables[i].describe, report, spans, spans->len);
    }
}

void weft_longest_json(const WeftReport *report, WeftJson *json)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        uint64_t count = 0;
        g_autoptr(GArray) spans = weft_scope_longest_spans(
            report->scope, tables[i].choice, weft_report_limit(report, DEFAULT_ROWS), &count);
        weft_rows_add(json, tables[i].key, tables[i].describe, report, spans);
    }
}

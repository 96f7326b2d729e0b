/* Who woke whom, and the chain of wakeups behind the longest wait. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"
#include "analysis/export/report/sections/summary.h"

#include "analysis/query/sched/spans.h"
#include "analysis/query/wakers.h"

static void add_waker(const WeftTrace *trace, WeftJson *json, WeftWakerKind kind, uint32_t waker)
{
    const bool is_thread = kind == WEFT_WAKER_THREAD && waker != WEFT_NONE;
    weft_json_string(json, "kind", weft_waker_kind_name(kind));
    weft_json_int_if(json, "tid", is_thread, is_thread ? trace->threads[waker].tid : 0);
    weft_json_string(json, "name", waker == WEFT_NONE ? NULL : weft_waker_name(trace, kind, waker));
}

static void describe_edge(WeftRow *row, const void *item)
{
    const WeftReport *report = row->context;
    const WeftWakeEdge *edge = item;
    g_autofree char *waker = weft_place_waker(report->trace, edge->kind, edge->waker);
    g_autofree char *woken = weft_place_thread(report->trace, edge->thread);
    if (row->json)
        add_waker(report->trace, row->json, edge->kind, edge->waker);
    WEFT_FIELD(row, COUNT, "wakeups", "count", .count = edge->count);
    WEFT_FIELD(row, DURATION, "waited", "wait_ns", .number = edge->time);
    WEFT_FIELD(row, NAME, "waker", NULL, .text = waker);
    WEFT_FIELD(row, NAME, "woke", NULL, .text = woken);
}

static void put_link(const WeftReport *report, WeftTerminal *terminal, const char *lead,
                     WeftWaitRef link)
{
    const WeftTrace *trace = report->trace;
    const WeftThread *thread = &trace->threads[link.thread];
    const WeftWait *wait = weft_thread_wait(thread, link.interval);
    const WeftRange span = weft_track_interval(&thread->track, link.interval);
    g_autofree char *name = weft_place_thread(trace, link.thread);
    g_autofree char *object = weft_summary_describe_wait(
        trace, thread->track.reason[link.interval], wait->lock, weft_wait_object(thread, wait));
    g_autofree char *place = weft_place_stack(&trace->stacks, wait->stack);
    g_autofree char *waker = weft_place_waker(trace, wait->waker_kind, wait->waker);
    g_autofree char *waker_place = weft_place_stack(&trace->stacks, wait->waker_stack);

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s waited %s from %s (%s)", name,
                    weft_format_duration(weft_range_length(span)).text,
                    weft_report_format_instant(report, span.from).text, object);
    if (weft_stack_has_frame(wait->stack))
        g_string_append_printf(text, " in %s", place);
    if (wait->waker_kind == WEFT_WAKER_NONE)
        g_string_append(text, "; the trace has no wakeup for it");
    else
        g_string_append_printf(text, "; woken by %s", waker);
    if (weft_stack_has_frame(wait->waker_stack))
        g_string_append_printf(text, " in %s", waker_place);
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, lead, "%s.", text->str);
}

void weft_wakers_put_chain(const WeftReport *report, WeftTerminal *terminal, uint32_t thread,
                           uint32_t interval)
{
    g_autoptr(GArray) chain = weft_wake_chain(report->trace, (WeftWaitRef){thread, interval});
    /* Threads that take turns at a lock would repeat themselves for as long as the chain is. */
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < chain->len; i++) {
        const WeftWaitRef link = g_array_index(chain, WeftWaitRef, i);
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(link.thread))) {
            weft_terminal_paragraph(terminal, WEFT_STYLE_DIM, "  <- ",
                                    "and so on, for %u more wait%s.", chain->len - i,
                                    weft_plural(chain->len - i));
            return;
        }
        put_link(report, terminal, i ? "  <- " : "  ", link);
        const WeftWait *wait =
            weft_thread_wait(&report->trace->threads[link.thread], link.interval);
        if (i == 0)
            weft_place_put_stack(terminal, wait->flags & WEFT_WAIT_ESTIMATED ? "    ~ " : "      ",
                                 &report->trace->stacks, wait->stack);
    }
}

void weft_wakers_text(const WeftReport *report, WeftTerminal *terminal)
{
    if (!weft_report_require(report, terminal, WEFT_HAS_WAKEUPS, "Wakeups"))
        return;
    g_autoptr(GArray) edges = weft_scope_wakers(report->scope);
    weft_terminal_heading(terminal, edges->len ? "Who woke whom" : "Wakeups: there were none here");
    weft_report_put_rows(report, terminal, describe_edge, edges, 0);
    WeftWaitRef longest;
    if (weft_scope_longest_wait(report->scope, &longest)) {
        weft_terminal_heading(terminal,
                              "What ended the longest wait (--at shows this for any other)");
        weft_wakers_put_chain(report, terminal, longest.thread, longest.interval);
    }
}

void weft_wakers_add_thread(const WeftReport *report, WeftJson *json, uint32_t thread)
{
    g_autoptr(GArray) edges = weft_thread_wakers(report->trace, thread, report->scope->range);
    for (guint i = edges->len; i-- > 0;)
        if (g_array_index(edges, WeftWakeEdge, i).kind == WEFT_WAKER_NONE)
            g_array_remove_index(edges, i);
    weft_rows_add(json, "woken_by", describe_edge, report, edges);
}

static void add_link(const WeftReport *report, WeftJson *json, WeftWaitRef link)
{
    const WeftTrace *trace = report->trace;
    const WeftThread *thread = &trace->threads[link.thread];
    const WeftWait *wait = weft_thread_wait(thread, link.interval);
    weft_json_object(json, NULL);
    weft_json_int(json, "tid", thread->tid);
    weft_report_add_range(report, json, weft_track_interval(&thread->track, link.interval));
    weft_json_string(json, "reason", weft_reason_name(thread->track.reason[link.interval]));
    weft_json_string(json, "object", weft_wait_name(trace, link.thread, wait));
    weft_report_add_stack(report, json, "stack", wait->stack);
    if (wait->waker_kind == WEFT_WAKER_NONE) {
        weft_json_null(json, "waker");
    } else {
        weft_json_object(json, "waker");
        add_waker(trace, json, wait->waker_kind, wait->waker);
        weft_report_add_stack(report, json, "stack", wait->waker_stack);
        weft_json_end(json);
    }
    weft_json_end(json);
}

void weft_wakers_add_chain(const WeftReport *report, WeftJson *json, const char *name,
                           uint32_t thread, uint32_t interval)
{
    g_autoptr(GArray) chain = weft_wake_chain(report->trace, (WeftWaitRef){thread, interval});
    weft_json_array(json, name);
    for (guint i = 0; i < chain->len; i++)
        add_link(report, json, g_array_index(chain, WeftWaitRef, i));
    weft_json_end(json);
}

void weft_wakers_json(const WeftReport *report, WeftJson *json)
{
    WeftWaitRef longest;
    if (weft_scope_longest_wait(report->scope, &longest))
        weft_wakers_add_chain(report, json, "longest_wait_chain", longest.thread, longest.interval);
    else
        weft_json_null(json, "longest_wait_chain");
}

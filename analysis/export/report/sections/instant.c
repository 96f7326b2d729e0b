/* What every thread was doing at one instant. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/query/thread_status.h"

static char *place_with_priority(const WeftReport *report, uint32_t thread)
{
    g_autofree char *name = weft_place_thread(report->trace, thread);
    const WeftPriorityText words = weft_priority_describe(
        weft_priorities_at(&report->trace->threads[thread].priorities, report->instant));
    return g_strconcat(name, *words.text ? " (" : NULL, words.text, ")", NULL);
}

static void append_queue(GString *text, const WeftReport *report, const WeftThreadStatus *status)
{
    const WeftTrace *trace = report->trace;
    if (status->reason == WEFT_REASON_THROTTLED) {
        g_string_append(text, "held back by a cgroup quota");
        return;
    }
    g_string_append(text, status->state == WEFT_STATE_WOKEN ? "woken" : "preempted");
    if (status->cpu == WEFT_NO_CPU)
        g_string_append(text, ", waiting for a CPU");
    else
        g_string_append_printf(text, ", waiting for CPU %u", status->cpu);
    if (status->cpu_holder < trace->thread_count) {
        g_autofree char *holder = place_with_priority(report, status->cpu_holder);
        g_string_append_printf(text, " behind %s", holder);
    }
}

static void put_status(const WeftReport *report, WeftTerminal *terminal, uint32_t thread,
                       const WeftThreadStatus *status)
{
    const WeftTrace *trace = report->trace;
    const char *lead = status->is_estimated ? "    ~ " : "      ";
    if (weft_state_is_blocked(status->state)) {
        weft_wakers_put_chain(report, terminal, thread, status->interval);
        return;
    }
    g_autofree char *name = weft_state_is_runnable(status->state)
                                ? place_with_priority(report, thread)
                                : weft_place_thread(trace, thread);
    g_autoptr(GString) text = g_string_new(NULL);
    if (status->state == WEFT_STATE_RUNNING)
        g_string_printf(text, "running on CPU %u", status->cpu);
    else if (weft_state_is_runnable(status->state))
        append_queue(text, report, status);
    else
        g_string_append(text, "in an unknown state");
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "%s was %s, for %s from %s.", name,
                            text->str, weft_format_duration(weft_range_length(status->range)).text,
                            weft_report_format_instant(report, status->range.from).text);
    weft_place_put_stack(terminal, lead, &trace->stacks, status->stack);
}

void weft_instant_text(const WeftReport *report, WeftTerminal *terminal)
{
    const uint32_t limit = weft_report_limit(report, UINT32_MAX);
    weft_terminal_heading(terminal, "At %s (~ marks a nearby sample's stack, or a like wait's)",
                          weft_report_format_instant(report, report->instant).text);
    uint32_t count = 0;
    for (uint32_t i = 0; i < report->scope->thread_count; i++) {
        const uint32_t thread = report->scope->threads[i];
        WeftThreadStatus status;
        if (!weft_thread_status_at(report->trace, thread, report->instant, &status) ||
            count++ >= limit)
            continue;
        weft_terminal_gap(terminal);
        put_status(report, terminal, thread, &status);
    }
    if (count == 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ",
                                "None of these threads existed then.");
    weft_report_put_rest(report, terminal, MIN(count, limit), count);
}

static void add_status(const WeftReport *report, WeftJson *json, uint32_t index,
                       const WeftThreadStatus *status)
{
    const WeftTrace *trace = report->trace;
    const bool has_holder = status->cpu_holder < trace->thread_count;
    weft_json_object(json, NULL);
    weft_json_int(json, "tid", trace->threads[index].tid);
    weft_json_string(json, "name", trace->threads[index].name);
    weft_json_string(json, "state", weft_state_name(status->state));
    weft_json_string(json, "reason", status->reason ? weft_reason_name(status->reason) : NULL);
    weft_report_add_range(report, json, status->range);
    weft_json_int_if(json, "cpu", status->cpu != WEFT_NO_CPU, status->cpu);
    weft_json_int_if(json, "behind_tid", has_holder,
                     has_holder ? trace->threads[status->cpu_holder].tid : 0);
    weft_json_stack(json, "stack", &trace->stacks, status->stack);
    weft_json_bool(json, "estimated", status->is_estimated);
    if (weft_state_is_blocked(status->state))
        weft_wakers_add_chain(report, json, "chain", index, status->interval);
    else
        weft_json_null(json, "chain");
    weft_json_end(json);
}

void weft_instant_json(const WeftReport *report, WeftJson *json)
{
    weft_json_object(json, "at");
    weft_json_int(json, "time_ns", report->instant - report->trace->range.from);
    weft_json_array(json, "threads");
    for (uint32_t i = 0; i < report->scope->thread_count; i++) {
        WeftThreadStatus status;
        if (weft_thread_status_at(report->trace, report->scope->threads[i], report->instant,
                                  &status))
            add_status(report, json, report->scope->threads[i], &status);
    }
    weft_json_end(json);
    weft_json_end(json);
}

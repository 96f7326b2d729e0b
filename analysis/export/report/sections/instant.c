/* What every thread was doing at one instant. */
#include "analysis/export/report/members.h"
#include "analysis/export/report/places.h"

#include "analysis/query/moment.h"

static void append_queue(GString *text, const WeftTrace *trace, const WeftMoment *moment)
{
    if (moment->reason == WEFT_REASON_THROTTLED) {
        g_string_append(text, "held back by a cgroup quota");
        return;
    }
    g_string_append(text, moment->state == WEFT_STATE_WOKEN ? "woken" : "preempted");
    if (moment->cpu == WEFT_NO_CPU)
        g_string_append(text, ", waiting for a CPU");
    else
        g_string_append_printf(text, ", waiting for CPU %u", moment->cpu);
    if (moment->cpu_holder < trace->thread_count) {
        g_autofree char *holder = weft_place_thread(trace, moment->cpu_holder);
        g_string_append_printf(text, " behind %s", holder);
    }
}

static void put_moment(const WeftReport *report, WeftTerminal *terminal, uint32_t thread,
                       const WeftMoment *moment)
{
    const WeftTrace *trace = report->trace;
    const char *lead = moment->is_estimated ? "    ~ " : "      ";
    if (weft_state_is_blocked(moment->state)) {
        weft_wakers_put_chain(report, terminal, thread, moment->interval);
        return;
    }
    g_autofree char *name = weft_place_thread(trace, thread);
    g_autoptr(GString) text = g_string_new(NULL);
    if (moment->state == WEFT_STATE_RUNNING)
        g_string_printf(text, "running on CPU %u", moment->cpu);
    else if (weft_state_is_runnable(moment->state))
        append_queue(text, trace, moment);
    else
        g_string_append(text, "in an unknown state");
    weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ", "%s was %s, for %s from %s.", name,
                            text->str, weft_format_duration(weft_range_length(moment->range)).text,
                            weft_report_format_instant(report, moment->range.from).text);
    weft_place_put_stack(terminal, lead, &trace->stacks, moment->stack);
}

void weft_instant_text(const WeftReport *report, WeftTerminal *terminal)
{
    const uint32_t limit = weft_report_limit(report, UINT32_MAX);
    weft_terminal_heading(terminal, "At %s (~ marks a nearby sample's stack, or a like wait's)",
                          weft_report_format_instant(report, report->instant).text);
    uint32_t count = 0;
    for (uint32_t i = 0; i < report->scope->thread_count; i++) {
        const uint32_t thread = report->scope->threads[i];
        WeftMoment moment;
        if (!weft_thread_moment(report->trace, thread, report->instant, &moment) ||
            count++ >= limit)
            continue;
        weft_terminal_gap(terminal);
        put_moment(report, terminal, thread, &moment);
    }
    if (count == 0)
        weft_terminal_paragraph(terminal, WEFT_STYLE_PLAIN, "  ",
                                "None of these threads existed then.");
    weft_report_put_rest(report, terminal, MIN(count, limit), count);
}

static void add_moment(const WeftReport *report, JsonBuilder *json, uint32_t index,
                       const WeftMoment *moment)
{
    const WeftTrace *trace = report->trace;
    const bool has_holder = moment->cpu_holder < trace->thread_count;
    weft_json_object(json, NULL);
    weft_json_int(json, "tid", trace->threads[index].tid);
    weft_json_string(json, "name", trace->threads[index].name);
    weft_json_string(json, "state", weft_state_name(moment->state));
    weft_json_string(json, "reason", moment->reason ? weft_reason_name(moment->reason) : NULL);
    weft_report_add_range(report, json, moment->range);
    weft_json_int_if(json, "cpu", moment->cpu != WEFT_NO_CPU, moment->cpu);
    weft_json_int_if(json, "behind_tid", has_holder,
                     has_holder ? trace->threads[moment->cpu_holder].tid : 0);
    weft_json_stack(json, "stack", &trace->stacks, moment->stack);
    weft_json_bool(json, "estimated", moment->is_estimated);
    if (weft_state_is_blocked(moment->state))
        weft_wakers_add_chain(report, json, "chain", index, moment->interval);
    else
        weft_json_null(json, "chain");
    json_builder_end_object(json);
}

void weft_instant_json(const WeftReport *report, JsonBuilder *json)
{
    weft_json_object(json, "at");
    weft_json_int(json, "time_ns", report->instant - report->trace->range.from);
    weft_json_array(json, "threads");
    for (uint32_t i = 0; i < report->scope->thread_count; i++) {
        WeftMoment moment;
        if (weft_thread_moment(report->trace, report->scope->threads[i], report->instant, &moment))
            add_moment(report, json, report->scope->threads[i], &moment);
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
}

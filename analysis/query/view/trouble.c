#include "analysis/query/view/trouble.h"

#include "analysis/query/profile/units.h"

#include <signal.h>
#include <string.h>

/* As in a shell, a status of this plus N stands for signal N. */
#define SIGNAL_STATUS 128

/* Instants are given to this part of the trace's length. */
#define INSTANT_STEPS 1000

bool weft_trace_has_failed(const WeftTrace *trace)
{
    return trace->end.exit_status > 0 && trace->end.exit_status != SIGNAL_STATUS + SIGINT;
}

char *weft_trace_describe_failure(const WeftTrace *trace)
{
    const int status = trace->end.exit_status;
    if (!weft_trace_has_failed(trace))
        return NULL;
    const char *signal = status > SIGNAL_STATUS ? sigabbrev_np(status - SIGNAL_STATUS) : NULL;
    if (signal)
        return g_strdup_printf("The command failed with status %d, which stands for SIG%s (%s)",
                               status, signal, sigdescr_np(status - SIGNAL_STATUS));
    return g_strdup_printf("The command failed with status %d", status);
}

static WeftFigure format_instant(const WeftTrace *trace, int64_t time)
{
    return weft_format_seconds(time - trace->range.from,
                               MAX(weft_range_length(trace->range) / INSTANT_STEPS, 1));
}

static void describe_losses(const WeftTrace *trace, GString *text)
{
    WeftRange hull = {INT64_MAX, INT64_MIN};
    for (guint i = 0; i < trace->losses->len; i++) {
        const WeftLossRecord *loss = &g_array_index(trace->losses, WeftLossRecord, i);
        const WeftRange range =
            weft_range_intersect((WeftRange){loss->time, loss->end}, trace->range);
        if (weft_range_length(range) > 0)
            hull = (WeftRange){MIN(hull.from, range.from), MAX(hull.to, range.to)};
    }
    if (hull.from < hull.to)
        g_string_append_printf(text, "Some of what happened between %s and %s is missing. ",
                               format_instant(trace, hull.from).text,
                               format_instant(trace, hull.to).text);
}

/* Some formats keep each CPU's events together, so a cut takes whole CPUs. */
static void describe_silent_cpus(const WeftTrace *trace, GString *text)
{
    uint32_t silent = 0;
    for (uint32_t cpu = 0; cpu < trace->cpu_count; cpu++)
        silent += !trace->cpus[cpu].is_online;
    if (silent > 0 && (trace->contents & WEFT_HAS_SWITCHES))
        g_string_append_printf(text, "It has no events for %u of its %u CPUs. ", silent,
                               trace->cpu_count);
}

static void describe_cut(const WeftTrace *trace, GString *text)
{
    if (weft_range_length(trace->range) == 0) {
        g_string_append(text, "What is left has no events that can be read. ");
        return;
    }
    const bool is_recording = weft_trace_info(trace, "command") != NULL;
    g_string_append_printf(
        text, "Whatever happened after %s is missing%s. ",
        format_instant(trace, trace->range.to).text,
        is_recording && trace->end.exit_status < 0 ? ", and so is the command's exit status" : "");
    describe_silent_cpus(trace, text);
    if (weft_trace_info(trace, "weft") && !(trace->contents & WEFT_HAS_SAMPLES))
        g_string_append(text, "No CPU samples are left. ");
}

char *weft_trace_describe_damage(const WeftTrace *trace)
{
    if (trace->damage->len == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    if (trace->is_cut && !(trace->flags & WEFT_SESSION_TIMELESS))
        describe_cut(trace, text);
    describe_losses(trace, text);
    for (guint i = 0; i < trace->damage->len; i++)
        g_string_append_printf(text, "%s ", (const char *)trace->damage->pdata[i]);
    return g_strchomp(g_string_free(text, false));
}

#include "analysis/export/report/zone_explanation.h"

#include "analysis/export/report/places.h"
#include "analysis/query/locks.h"
#include "analysis/query/profile/units.h"

/* A step of a path is worth a mention if it is at least one part in this many of the wait. */
#define NOTABLE_PARTS 10

char *weft_zone_activity_describe(const WeftTrace *trace, const WeftActivityShare *activity)
{
    if (activity->lock != WEFT_NONE) {
        g_autofree char *label = weft_lock_label(&trace->locks[activity->lock]);
        return g_strdup_printf("waiting for %s", label);
    }
    if (activity->reason == WEFT_REASON_THROTTLED)
        return g_strdup("throttled by a CPU quota");
    if (activity->reason > WEFT_REASON_UNKNOWN)
        return g_strdup_printf("waiting (%s)", weft_reason_label(activity->reason));
    static const char *const labels[] = {
        [WEFT_ACTIVITY_RUNNING] = "running",
        [WEFT_ACTIVITY_QUEUED] = "waiting for a CPU",
        [WEFT_ACTIVITY_BLOCKED] = "blocked",
        [WEFT_ACTIVITY_UNKNOWN] = "in an unknown state",
    };
    return g_strdup(labels[activity->kind]);
}

static void append_place(GString *text, const WeftTrace *trace, uint32_t stack)
{
    g_autofree char *place = stack ? weft_place_stack(&trace->stacks, stack) : NULL;
    if (place)
        g_string_append_printf(text, " in %s", place);
}

static void append_step(GString *text, const WeftTrace *trace, const WeftZoneStep *step)
{
    g_autofree char *activity = weft_zone_activity_describe(trace, &step->activity);
    g_string_append_printf(text, "%s %s", weft_format_duration(step->activity.time).text, activity);
    append_place(text, trace, step->stack);
    if (step->activity.kind == WEFT_ACTIVITY_QUEUED && step->other != WEFT_NONE) {
        g_autofree char *holder = weft_place_thread(trace, step->other);
        g_string_append_printf(text, ", mostly behind %s%s", holder,
                               trace->is_target[step->other] ? "" : " of another program");
    }
}

/* One holder for nearly all of the wait needs no share. */
static void append_holders(GString *text, const WeftTrace *trace,
                           const WeftZoneExplanation *explanation)
{
    const int64_t whole = explanation->cause.activity.time;
    const bool is_much_unknown = explanation->unknown_holder_time >= whole / NOTABLE_PARTS;
    for (uint32_t i = 0; i < MIN(explanation->holder_count, WEFT_MAX_ZONE_HOLDERS); i++) {
        const WeftHolder *holder = &explanation->holders[i];
        g_autofree char *thread = weft_place_thread(trace, holder->thread);
        g_string_append_printf(text, "%s %s", i ? ", by" : " Held by", thread);
        append_place(text, trace, holder->stack);
        if (explanation->holder_count > 1 || is_much_unknown)
            g_string_append_printf(text, " for %s",
                                   weft_format_whole_percent(holder->time, whole).text);
    }
    if (explanation->holder_count > WEFT_MAX_ZONE_HOLDERS)
        g_string_append_printf(text, ", and by %u more",
                               explanation->holder_count - WEFT_MAX_ZONE_HOLDERS);
    if (is_much_unknown)
        g_string_append_printf(
            text, "; the holder is unknown for %s",
            weft_format_whole_percent(explanation->unknown_holder_time, whole).text);
    g_string_append_c(text, '.');
}

char *weft_zone_explanation_describe(const WeftTrace *trace, const WeftZoneExplanation *explanation)
{
    const WeftZoneStep *cause = &explanation->cause;
    GString *text = g_string_new("It spent ");
    append_step(text, trace, cause);
    g_string_append_printf(
        text, "; a typical one spends %s.",
        explanation->typical_time ? weft_format_duration(explanation->typical_time).text : "none");
    if (explanation->holder_count > 0) {
        append_holders(text, trace, explanation);
    } else if (cause->activity.kind == WEFT_ACTIVITY_BLOCKED && cause->other != WEFT_NONE) {
        g_autofree char *waker = weft_place_thread(trace, cause->other);
        g_string_append_printf(text, " Woken by %s", waker);
        append_place(text, trace, explanation->waker_stack);
        g_string_append_c(text, '.');
    }
    uint32_t told = 0;
    for (; told < explanation->step_count &&
           explanation->path[told].activity.time >= cause->activity.time / NOTABLE_PARTS;
         told++) {
        g_autofree char *thread = weft_place_thread(trace, explanation->path[told].activity.thread);
        g_string_append_printf(text, "%s %s spent ", told ? ";" : " Meanwhile", thread);
        append_step(text, trace, &explanation->path[told]);
    }
    g_string_append(text, told ? "." : "");
    if (explanation->second.activity.time > 0) {
        g_string_append(text, " It also spent ");
        append_step(text, trace, &explanation->second);
        g_string_append_c(text, '.');
    }
    return g_string_free(text, FALSE);
}

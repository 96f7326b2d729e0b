#include "analysis/export/report/members.h"

#include "analysis/export/report/places.h"
#include "analysis/query/tally.h"

void weft_report_add_weight(const WeftReport *report, WeftJson *json, const char *prefix,
                            const WeftWeight *weight)
{
    g_autofree char *samples = g_strconcat(prefix, "_samples", NULL);
    g_autofree char *time = g_strconcat(prefix, "_ns", NULL);
    weft_json_count(json, samples, weight->samples);
    weft_json_int_if(json, time, report->profile->is_timed, weight->time);
    if (report->profile->kind != WEFT_PROFILE_CPU) {
        g_autofree char *estimated = g_strconcat(prefix, "_estimated_ns", NULL);
        weft_json_int(json, estimated, weight->estimated);
    }
}

void weft_report_add_function(const WeftReport *report, WeftJson *json, uint32_t function)
{
    const WeftStacks *stacks = &report->trace->stacks;
    const bool has_module =
        !weft_profile_is_placeholder(stacks, function) && stacks->functions[function].module != 0;
    weft_json_string(json, "name", weft_profile_function_name(stacks, function));
    weft_json_string(json, "module",
                     has_module ? weft_profile_module_name(stacks, function) : NULL);
}

void weft_report_add_shares(WeftJson *json, const char *total_name, const WeftShares *shares)
{
    weft_json_int(json, total_name, weft_shares_total(shares));
    weft_json_int(json, "running_ns", shares->state[WEFT_STATE_RUNNING]);
    weft_json_int(json, "runnable_ns", weft_shares_runnable(shares));
    weft_json_int(json, "blocked_ns", weft_shares_blocked(shares));
    weft_json_int(json, "unknown_ns", shares->state[WEFT_STATE_UNKNOWN]);
    weft_json_int(json, "preempted_ns", shares->state[WEFT_STATE_PREEMPTED]);
    weft_json_int(json, "throttled_ns", shares->reason[WEFT_REASON_THROTTLED]);
    weft_json_int(json, "uninterruptible_ns", shares->state[WEFT_STATE_UNINTERRUPTIBLE]);
    weft_report_add_reasons(json, "blocked_by", shares->reason);
}

void weft_report_add_reasons(WeftJson *json, const char *name,
                             const int64_t times[static WEFT_REASON_COUNT])
{
    weft_json_object(json, name);
    for (WeftReason reason = WEFT_REASON_UNKNOWN; reason < WEFT_REASON_COUNT; reason++)
        if (reason != WEFT_REASON_THROTTLED && times[reason] > 0)
            weft_json_int(json, weft_reason_name(reason), times[reason]);
    weft_json_end(json);
}

void weft_report_add_range(const WeftReport *report, WeftJson *json, WeftRange range)
{
    weft_json_int(json, "from_ns", range.from - report->trace->range.from);
    weft_json_int(json, "to_ns", range.to - report->trace->range.from);
}

void weft_report_add_stack(const WeftReport *report, WeftJson *json, const char *name,
                           uint32_t stack)
{
    const WeftStacks *stacks = &report->trace->stacks;
    weft_json_stack(json, name, stacks, weft_place_trim(stacks, stack));
}

void weft_report_add_place(const WeftReport *report, WeftJson *json, uint32_t stack)
{
    const WeftStacks *stacks = &report->trace->stacks;
    const uint32_t blamed = weft_stack_blamed_part(stacks, stack);
    weft_json_string(json, "function",
                     weft_stack_has_frame(blamed) ? weft_stack_function(stacks, blamed)->name
                                                  : NULL);
    weft_json_string(json, "via", weft_stack_via_name(stacks, stack));
    weft_report_add_stack(report, json, "stack", stack);
}

void weft_report_add_stack_shares(const WeftReport *report, WeftJson *json, const char *name,
                                  const GArray *shares)
{
    weft_json_array(json, name);
    for (guint i = 0; i < shares->len; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        weft_json_object(json, NULL);
        weft_json_int(json, "time_ns", share->time);
        weft_report_add_place(report, json, share->index);
        weft_json_end(json);
    }
    weft_json_end(json);
}

void weft_report_add_thread_shares(const WeftReport *report, WeftJson *json, const char *name,
                                   const GArray *shares)
{
    weft_json_array(json, name);
    for (guint i = 0; i < shares->len; i++) {
        const WeftShare *share = &g_array_index(shares, WeftShare, i);
        weft_json_object(json, NULL);
        weft_json_int(json, "tid", report->trace->threads[share->index].tid);
        weft_json_string(json, "name", report->trace->threads[share->index].name);
        weft_json_int(json, "time_ns", share->time);
        weft_json_end(json);
    }
    weft_json_end(json);
}

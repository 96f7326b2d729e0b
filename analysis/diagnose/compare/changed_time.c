#include "analysis/diagnose/compare/changed_time.h"

#include <stdlib.h>

/* Beside such a cause, idle threads may well wait for longer, but that is not the point. */
static bool is_spent_running(WeftCause cause)
{
    return cause == WEFT_CAUSE_SPINNING || cause == WEFT_CAUSE_FALSE_SHARING ||
           cause == WEFT_CAUSE_TRUE_SHARING || cause == WEFT_CAUSE_EXTRA_WORK ||
           cause == WEFT_CAUSE_SLOWER_CPU || cause == WEFT_CAUSE_SHARED_HARDWARE;
}

/* A wait for other threads to end only repeats whatever made them slower. */
static bool is_telling_wait(const char *state)
{
    for (WeftReason reason = WEFT_REASON_NONE + 1; reason < WEFT_REASON_COUNT; reason++) {
        if (g_str_equal(state, weft_reason_label(reason)))
            return !weft_reason_is_join(reason);
    }
    return g_str_equal(state, "runnable");
}

WeftProfileKind weft_comparison_changed_time(const WeftComparison *comparison)
{
    const uint32_t contents = weft_runs_get(comparison->runs, 0)->trace->contents |
                              weft_comparison_last_run(comparison)->trace->contents;
    if (!(contents & WEFT_HAS_WAIT_STACKS))
        return WEFT_PROFILE_CPU;
    if (!(contents & WEFT_HAS_SAMPLES))
        return WEFT_PROFILE_WAITING;
    if (comparison->findings->len > 0 &&
        is_spent_running(g_array_index(comparison->findings, WeftFinding, 0).cause))
        return WEFT_PROFILE_CPU;
    int64_t running = 0;
    int64_t waiting = 0;
    for (guint i = 0; i < comparison->states->len; i++) {
        const WeftDifference *state = &g_array_index(comparison->states, WeftDifference, i);
        if (g_str_equal(state->name, "running"))
            running = llabs(state->other - state->base);
        else if (is_telling_wait(state->name))
            waiting += llabs(state->other - state->base);
    }
    return waiting > running ? WEFT_PROFILE_WAITING : WEFT_PROFILE_CPU;
}

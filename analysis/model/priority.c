#include "analysis/model/priority.h"

#include "analysis/model/index/search.h"

#include <glib.h>

static const struct {
    const char *name;
    const char *label; /* before the number */
    WeftPolicy usual;
} policies[] = {
    [WEFT_POLICY_UNKNOWN] = {NULL, NULL, WEFT_POLICY_UNKNOWN},
    [WEFT_POLICY_OTHER] = {"other", "nice", WEFT_POLICY_OTHER},
    [WEFT_POLICY_BATCH] = {"batch", "batch, nice", WEFT_POLICY_OTHER},
    [WEFT_POLICY_IDLE] = {"idle", "idle policy, nice", WEFT_POLICY_OTHER},
    [WEFT_POLICY_FIFO] = {"fifo", "fifo", WEFT_POLICY_FIFO},
    [WEFT_POLICY_RR] = {"rr", "rr", WEFT_POLICY_FIFO},
    [WEFT_POLICY_DEADLINE] = {"deadline", NULL, WEFT_POLICY_DEADLINE},
};

int weft_level_number(WeftLevel level)
{
    if (level <= WEFT_LEVEL_DEADLINE)
        return 0;
    return weft_level_is_real_time(level) ? WEFT_LEVEL_LAST_REAL_TIME - level
                                          : level - WEFT_LEVEL_NORMAL;
}

WeftPolicy weft_level_policy(WeftLevel level)
{
    if (level <= WEFT_LEVEL_DEADLINE)
        return level == WEFT_LEVEL_DEADLINE ? WEFT_POLICY_DEADLINE : WEFT_POLICY_UNKNOWN;
    return weft_level_is_real_time(level) ? WEFT_POLICY_FIFO : WEFT_POLICY_OTHER;
}

WeftPolicy weft_policy_class(WeftPolicy policy)
{
    return policies[policy].usual;
}

const char *weft_policy_name(WeftPolicy policy)
{
    return policies[policy].name;
}

static uint32_t find_step(const WeftPriorities *priorities, int64_t time)
{
    const uint32_t next = WEFT_BISECT(i, priorities->count, priorities->steps[i].since <= time);
    return next > 0 ? next - 1 : 0;
}

WeftPriority weft_priorities_at(const WeftPriorities *priorities, int64_t time)
{
    return priorities->count ? priorities->steps[find_step(priorities, time)] : (WeftPriority){0};
}

WeftSlice weft_priorities_slice(const WeftPriorities *priorities, WeftRange range)
{
    if (priorities->count == 0)
        return (WeftSlice){0, 0};
    return (WeftSlice){find_step(priorities, range.from),
                       find_step(priorities, MAX(range.from, range.to - 1)) + 1};
}

WeftPriority weft_priorities_usual(const WeftPriorities *priorities, WeftRange range)
{
    const WeftSlice slice = weft_priorities_slice(priorities, range);
    WeftPriority usual = weft_priorities_at(priorities, range.from);
    if (slice.end - slice.first > 1) {
        int64_t times[WEFT_LEVEL_LAST + 1][G_N_ELEMENTS(policies)] = {{0}};
        for (uint32_t i = slice.first; i < slice.end; i++) {
            const WeftPriority *step = &priorities->steps[i];
            int64_t *time = &times[step->own_level][step->policy];
            *time += (i + 1 < slice.end ? step[1].since : range.to) - MAX(step->since, range.from);
            if (*time > times[usual.own_level][usual.policy])
                usual = *step;
        }
    }
    usual.level = usual.own_level;
    return usual;
}

static WeftPriorityText describe_level(WeftLevel level, WeftPolicy policy)
{
    WeftPriorityText words = {"deadline"};
    const char *usual = weft_level_is_real_time(level) ? "real-time" : "nice";
    if (level != WEFT_LEVEL_DEADLINE)
        g_snprintf(words.text, sizeof words.text, "%s %d",
                   policies[policy].label ? policies[policy].label : usual,
                   weft_level_number(level));
    return words;
}

WeftPriorityText weft_priority_describe(WeftPriority priority)
{
    if (priority.own_level == WEFT_LEVEL_UNKNOWN)
        return (WeftPriorityText){""};
    WeftPriorityText words = describe_level(priority.own_level, priority.policy);
    if (weft_priority_is_boosted(priority)) {
        g_strlcat(words.text, ", boosted to ", sizeof words.text);
        g_strlcat(words.text, describe_level(priority.level, WEFT_POLICY_UNKNOWN).text,
                  sizeof words.text);
    }
    return words;
}

#include "gui/widgets/categories.h"

#include "analysis/query/view/hotspots.h"

uint32_t weft_categories_split(const WeftShares *shares,
                               WeftCategoryShare parts[WEFT_CATEGORY_COUNT])
{
    const int64_t *state = shares->state;
    const int64_t runnable = state[WEFT_STATE_WOKEN] + state[WEFT_STATE_PREEMPTED];
    const int64_t throttled = shares->reason[WEFT_REASON_THROTTLED];
    uint32_t count = 0;
    if (state[WEFT_STATE_RUNNING] > 0)
        parts[count++] = (WeftCategoryShare){WEFT_CATEGORY_RUNNING, state[WEFT_STATE_RUNNING]};
    if (runnable > throttled)
        parts[count++] = (WeftCategoryShare){WEFT_CATEGORY_RUNNABLE, runnable - throttled};
    if (throttled > 0)
        parts[count++] = (WeftCategoryShare){WEFT_REASON_THROTTLED, throttled};

    int64_t blocked = state[WEFT_STATE_SLEEPING] + state[WEFT_STATE_UNINTERRUPTIBLE];
    for (WeftCategory reason = WEFT_REASON_MUTEX; blocked > 0 && reason < WEFT_REASON_THROTTLED;
         reason++) {
        if (shares->reason[reason] > 0)
            parts[count++] = (WeftCategoryShare){reason, shares->reason[reason]};
        blocked -= shares->reason[reason];
    }
    if (blocked > 0)
        parts[count++] = (WeftCategoryShare){WEFT_REASON_UNKNOWN, blocked};
    if (state[WEFT_STATE_UNKNOWN] > 0)
        parts[count++] = (WeftCategoryShare){WEFT_CATEGORY_UNKNOWN, state[WEFT_STATE_UNKNOWN]};
    return count;
}

WeftCategory weft_category_of(WeftState state, WeftReason reason)
{
    if (reason != WEFT_REASON_NONE)
        return (WeftCategory)reason;
    if (state == WEFT_STATE_RUNNING)
        return WEFT_CATEGORY_RUNNING;
    if (weft_state_is_runnable(state))
        return WEFT_CATEGORY_RUNNABLE;
    return weft_state_is_blocked(state) ? WEFT_REASON_UNKNOWN : WEFT_CATEGORY_UNKNOWN;
}

WeftMarksStates weft_category_states(WeftCategory category)
{
    if (category == WEFT_CATEGORY_RUNNING)
        return WEFT_MARKS_RUNNING;
    if (category == WEFT_CATEGORY_RUNNABLE || category == WEFT_REASON_THROTTLED)
        return WEFT_MARKS_RUNNABLE;
    return category == WEFT_CATEGORY_UNKNOWN ? 0 : WEFT_MARKS_BLOCKED;
}

WeftColor weft_category_color(WeftCategory category, WeftTheme theme)
{
    switch (category) {
    case WEFT_CATEGORY_RUNNING:
        return weft_color_of_state(WEFT_STATE_RUNNING, theme);
    case WEFT_CATEGORY_RUNNABLE:
        return weft_color_of_state(WEFT_STATE_WOKEN, theme);
    case WEFT_CATEGORY_UNKNOWN:
        return weft_color_of_state(WEFT_STATE_UNKNOWN, theme);
    default:
        return weft_color_of_reason(category, theme);
    }
}

const char *weft_category_label(WeftCategory category)
{
    switch (category) {
    case WEFT_CATEGORY_RUNNING:
        return "running";
    case WEFT_CATEGORY_RUNNABLE:
        return "waiting for a CPU";
    case WEFT_CATEGORY_UNKNOWN:
        return "no data";
    case WEFT_REASON_UNKNOWN:
        return "asleep";
    default:
        return weft_reason_label(category);
    }
}

/* The series without its orange and yellow, which in a lane would pass for waits. */
static const uint8_t cool_series[WEFT_HOTSPOT_COUNT] = {0, 2, 4, 3, 6, 7};

WeftColor weft_hotspot_color(uint32_t rank, WeftTheme theme)
{
    static const WeftColor other[WEFT_THEME_COUNT] = {0xa9adb5, 0x70747c};
    return rank < WEFT_HOTSPOT_COUNT ? weft_color_of_series(cool_series[rank], theme)
                                     : other[theme];
}

WeftColor weft_thread_color(uint32_t thread, WeftTheme theme)
{
    static const WeftColor tints[] = {0x00402e, 0xb8f5dc, 0x0060c0, 0xc8d840, 0x009e73, 0x70d0ff};
    return weft_color_mix(weft_color_of_state(WEFT_STATE_RUNNING, theme),
                          tints[thread % G_N_ELEMENTS(tints)], 0.5);
}

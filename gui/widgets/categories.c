#include "gui/widgets/categories.h"

#include "analysis/model/index/search.h"
#include "analysis/query/view/hotspots.h"

/* Less than one part in this many is about a pixel of a lane. */
#define THINNEST_CATEGORY 500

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

WeftCategorySet weft_categories_noticeable(const WeftShares *shares)
{
    WeftCategoryShare parts[WEFT_CATEGORY_COUNT];
    WeftCategorySet set = 0;
    for (uint32_t i = weft_categories_split(shares, parts); i-- > 0;) {
        if (parts[i].time > weft_shares_total(shares) / THINNEST_CATEGORY)
            set |= UINT64_C(1) << parts[i].category;
    }
    return set;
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

/* Neighbours differ in lightness as well as in hue. None is the green that stands for several
 * threads, the grey of other processes, or the yellow or vermilion of a wait. */
WeftColor weft_thread_color(const WeftScope *target, uint32_t thread, WeftTheme theme)
{
    static const WeftColor colors[][WEFT_THEME_COUNT] = {
        {0x0b5e52, 0x14746a}, {0x0072b2, 0x2f7fd0}, {0xa5cf5f, 0xb5d96f}, {0x7a4fb5, 0x9168d0},
        {0x8fd3f4, 0x9adcf7}, {0xa8326e, 0xc2457f}, {0xd9b38c, 0xdcbd98}, {0x2b2f7a, 0x4b4fb0},
        {0xf2b3d9, 0xf2b3d9}, {0x6b6b1f, 0x80802b},
    };
    const uint32_t rank = WEFT_BISECT(i, target->thread_count, target->threads[i] < thread);
    return colors[rank % G_N_ELEMENTS(colors)][theme];
}

/* The hues are those of Okabe and Ito's palette for colour-blind readers, with shades of them. */
#include "analysis/query/profile/palette.h"

#include <math.h>

typedef WeftColor Themed[WEFT_THEME_COUNT];

static const Themed state_colors[WEFT_STATE_COUNT] = {
    [WEFT_STATE_RUNNING] = {0x009e73, 0x1fb58a},
    [WEFT_STATE_WOKEN] = {0xf0d642, 0xe8d44d},
    [WEFT_STATE_PREEMPTED] = {0xe6b422, 0xe0b030},
    [WEFT_STATE_SLEEPING] = {0xdcdee2, 0x45484f},
    [WEFT_STATE_UNINTERRUPTIBLE] = {0x0072b2, 0x3d8fd1},
    [WEFT_STATE_UNKNOWN] = {0x77767b, 0x8b8a90},
};

/* The waits of a thread with nothing to do are pale, so that those worth mending stand out. */
static const Themed reason_colors[WEFT_REASON_COUNT] = {
    [WEFT_REASON_NONE] = {0xdcdee2, 0x45484f},
    [WEFT_REASON_UNKNOWN] = {0xdcdee2, 0x45484f},
    [WEFT_REASON_MUTEX] = {0xd55e00, 0xe8701a},
    [WEFT_REASON_RWLOCK] = {0xe8853d, 0xf0955a},
    [WEFT_REASON_KERNEL_LOCK] = {0x9c3600, 0xb8480f},
    [WEFT_REASON_FUTEX] = {0xf0b08a, 0xa8704a},
    [WEFT_REASON_CONDVAR] = {0xe3b5cf, 0x8a5c78},
    [WEFT_REASON_BARRIER] = {0xb5508b, 0xd484b2},
    [WEFT_REASON_SEMAPHORE] = {0xcc79a7, 0xb06c94},
    [WEFT_REASON_JOIN] = {0xd3cde3, 0x554e69},
    [WEFT_REASON_CHILD] = {0xbfb7d6, 0x675e80},
    [WEFT_REASON_PAGE_FAULT] = {0x004a75, 0x7ab8e8},
    [WEFT_REASON_DISK] = {0x0072b2, 0x3d8fd1},
    [WEFT_REASON_PIPE] = {0x56b4e9, 0x4a9cc7},
    [WEFT_REASON_SOCKET] = {0x3f8fd9, 0x3a75b0},
    [WEFT_REASON_GPU] = {0x5a4fb5, 0x8a80e0},
    [WEFT_REASON_POLL] = {0xb9dcf2, 0x39566b},
    [WEFT_REASON_EVENTFD] = {0x8cc8ee, 0x417a9a},
    [WEFT_REASON_TERMINAL] = {0xcfe2ec, 0x3e4f59},
    [WEFT_REASON_TIMER] = {0xb6bfca, 0x5a6470},
    [WEFT_REASON_SIGNAL] = {0xcbc6bd, 0x5c5850},
    [WEFT_REASON_STOPPED] = {0x4d4d52, 0xb5b5ba},
    [WEFT_REASON_IDLE] = {0xeceef0, 0x36383d},
    [WEFT_REASON_THROTTLED] = {0x8f7000, 0xa8861a},
};

static const Themed series_colors[WEFT_SERIES_COUNT] = {
    {0x0072b2, 0x4aa3e0}, {0xe69f00, 0xf0b030}, {0xcc79a7, 0xdb8fba}, {0x56b4e9, 0x9ad4f5},
    {0x332288, 0x5f4fc0}, {0xf0e442, 0xf0e96a}, {0x882255, 0xb84d80}, {0x999933, 0xa8a84a},
};

static const Themed neutral = {0xc9cbd0, 0x6b6e75};

/* The two ends of each range of shades in a flame graph. */
static const Themed warm[] = {{0xf08a4b, 0xc96a35}, {0xf7cf5a, 0xcfa53c}};
static const Themed cool[] = {{0x7fb2e5, 0x4a7fb5}, {0xb3d9f2, 0x6fa3c4}};

/* How far a colour moves towards grey to step into the background. */
#define MUTING 0.55

/* Black and white text have the same WCAG contrast on a background of this relative luminance. */
#define EVEN_LUMINANCE 0.179

WeftColor weft_color_of_state(WeftState state, WeftTheme theme)
{
    return state_colors[state][theme];
}

WeftColor weft_color_of_reason(WeftReason reason, WeftTheme theme)
{
    return reason_colors[reason][theme];
}

WeftColor weft_color_of_series(uint32_t index, WeftTheme theme)
{
    return series_colors[index % WEFT_SERIES_COUNT][theme];
}

static double channel(WeftColor color, unsigned shift)
{
    return (color >> shift) & 0xff;
}

WeftColor weft_color_mix(WeftColor a, WeftColor b, double amount)
{
    WeftColor mixed = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double value = channel(a, shift) * (1 - amount) + channel(b, shift) * amount;
        mixed |= (WeftColor)lround(CLAMP(value, 0, 255)) << shift;
    }
    return mixed;
}

/* In [0, 1). The multiplication scatters names that differ only in their last letter. */
static double scatter(const char *name)
{
    return (double)(uint32_t)(g_str_hash(name) * 0x9e3779b1U) / 0x1p32;
}

WeftColor weft_color_of_name(const char *name, WeftTheme theme)
{
    const double place = scatter(name) * WEFT_SERIES_COUNT;
    const uint32_t index = (uint32_t)place;
    const WeftColor hue = weft_color_mix(weft_color_of_series(index, theme),
                                         weft_color_of_series(index + 1, theme), place - index);
    return weft_color_mix(hue, neutral[theme], MUTING);
}

WeftColor weft_color_of_flame(const WeftStacks *stacks, uint32_t function, const WeftWeight *weight,
                              WeftTheme theme)
{
    if (weft_profile_is_placeholder(stacks, function))
        return neutral[theme];
    const double shade = scatter(stacks->functions[function].name);
    const double waiting = weight->time > 0 ? (double)weight->waiting / (double)weight->time : 0;
    const WeftColor color =
        weft_color_mix(weft_color_mix(warm[0][theme], warm[1][theme], shade),
                       weft_color_mix(cool[0][theme], cool[1][theme], shade), waiting);
    return stacks->functions[function].is_runtime ? weft_color_mix(color, neutral[theme], MUTING)
                                                  : color;
}

static double linear_channel(WeftColor color, unsigned shift)
{
    const double value = channel(color, shift) / 255;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

WeftColor weft_color_of_text_on(WeftColor background)
{
    const double luminance = 0.2126 * linear_channel(background, 16) +
                             0.7152 * linear_channel(background, 8) +
                             0.0722 * linear_channel(background, 0);
    return luminance > EVEN_LUMINANCE ? 0x000000 : 0xffffff;
}

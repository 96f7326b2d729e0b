/* The colours of states, wait reasons and functions, which every picture shares. */
#pragma once

#include "analysis/query/profile/profile.h"

/* 0xRRGGBB, in sRGB. */
typedef uint32_t WeftColor;

typedef enum {
    WEFT_THEME_LIGHT,
    WEFT_THEME_DARK,
    WEFT_THEME_COUNT,
} WeftTheme;

WeftColor weft_color_of_state(WeftState state, WeftTheme theme);
/* Like reasons share a hue: locks are vermilion, hand-offs purple, input and output blue. */
WeftColor weft_color_of_reason(WeftReason reason, WeftTheme theme);

/* This many colours are easy to tell apart, with any common colour blindness too. */
#define WEFT_SERIES_COUNT 8
WeftColor weft_color_of_series(uint32_t index, WeftTheme theme);

/* A muted colour that depends on the name alone. */
WeftColor weft_color_of_name(const char *name, WeftTheme theme);

/* For a box of a flame graph: warm for running code, bluer the more of it is waiting, greyer in the
 * kernel and the runtimes. The shade depends on the name alone. */
WeftColor weft_color_of_flame(const WeftStacks *stacks, uint32_t function, const WeftWeight *weight,
                              WeftTheme theme);

/* Black or white, whichever reads better on `background`. */
WeftColor weft_color_of_text_on(WeftColor background);

/* `a` at 0 and `b` at 1. */
WeftColor weft_color_mix(WeftColor a, WeftColor b, double amount);

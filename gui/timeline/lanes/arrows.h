/* Arrows from wakers to the threads they woke, and the outline of the selected span. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"

/* A wakeup happens at an instant, so its arrow is upright. */
typedef struct {
    double x;
    double tail;
    double tip;
    bool is_selected;
} WeftArrow;

/* WeftArrow rows for the lanes in view, from left to right. */
GArray *weft_arrows_list(const WeftScene *scene, const WeftLanes *lanes, WeftSlice rows);

/* `top` and `bottom` bound the part of the lanes that is on the screen. */
void weft_arrows_paint(const WeftScene *scene, const WeftLanes *lanes, const GArray *arrows,
                       double top, double bottom);

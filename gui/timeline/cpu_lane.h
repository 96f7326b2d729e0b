/* One CPU's lane: the target's threads in their own shades, other threads in grey. */
#pragma once

#include "gui/timeline/scene.h"

void weft_cpu_lane_paint(const WeftScene *scene, uint32_t cpu, int height);

WeftColor weft_cpu_lane_other_color(WeftTheme theme);

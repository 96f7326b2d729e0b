/* One CPU's lane: the target's threads in their own shades, other threads in grey. */
#pragma once

#include "analysis/query/view/cpu_columns.h"
#include "gui/timeline/lanes/band.h"

typedef struct {
    WeftBand band;
    WeftCpuColumn *columns;
} WeftCpuImage;

/* May run on any thread. The scene must outlast the image. */
WeftCpuImage weft_cpu_lane_render(const WeftScene *scene, uint32_t cpu, int height);

/* Draws the image in its scene, with labels, and frees it. */
void weft_cpu_lane_paint(WeftCpuImage *image);

WeftColor weft_cpu_lane_other_color(WeftTheme theme);

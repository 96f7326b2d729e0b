/* Which thread had a CPU, or a lock: the target's in their own colours, and others in grey. */
#pragma once

#include "analysis/query/view/cpu_columns.h"
#include "gui/timeline/lanes/band.h"

typedef struct {
    WeftBand band;
    WeftCpuColumn *columns;
} WeftCpuImage;

/* May run on any thread. The scene must outlast the image. */
WeftCpuImage weft_cpu_lane_render(const WeftScene *scene, const WeftCpuTrack *track, int height);

/* Draws the image in its scene, appends its WeftCaption rows, and frees it. */
void weft_cpu_lane_paint(WeftCpuImage *image, GArray *captions);

WeftColor weft_cpu_lane_other_color(WeftTheme theme);

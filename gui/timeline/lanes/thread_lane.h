/* One thread's lane: its states, the hottest functions under its runs, and their labels. */
#pragma once

#include "gui/timeline/lanes/band.h"
#include "gui/widgets/categories.h"

/* A lane's pixels, and what its columns came to, by which its labels are placed. */
typedef struct {
    WeftBand band;
    uint32_t thread;
    WeftCategory
        *categories; /* the one with the most time in each column; WEFT_REASON_NONE with none */
    WeftHotColumn *hot;
    bool *is_marked; /* NULL with no highlight */
    double y;        /* of the band of states */
    double height;
} WeftThreadImage;

/* May run on any thread. The scene must outlast the image. */
WeftThreadImage weft_thread_lane_render(const WeftScene *scene, uint32_t thread, int height);

/* Draws the image in its scene, appends its WeftCaption rows, and frees it. */
void weft_thread_lane_paint(WeftThreadImage *image, GArray *captions);

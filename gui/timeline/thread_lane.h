/* One thread's lane: its states, the hottest functions under its runs, and their labels. */
#pragma once

#include "gui/timeline/scene.h"
#include "gui/widgets/inks.h"

void weft_thread_lane_paint(const WeftScene *scene, uint32_t thread, int height);

/* What a lane's columns came to, which its labels are placed by. */
typedef struct {
    uint32_t thread;
    WeftInk *inks; /* the one with the most time in each column; WEFT_REASON_NONE with none */
    WeftHotColumn *hot;
    bool *is_marked; /* NULL with no highlight */
    double y;        /* of the band of states */
    double height;
} WeftLaneColumns;

void weft_thread_lane_label(const WeftScene *scene, const WeftLaneColumns *columns);

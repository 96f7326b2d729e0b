/* The names to the left of the lanes, and the headings of their groups. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"

/* The part of the gutter, from its left edge, in which a click unfolds a lane. */
double weft_gutter_arrow_end(const WeftLane *lane);

/* A lane's name as plain text. */
char *weft_gutter_title(const WeftSessionState *state, const WeftLane *lane);

void weft_gutter_paint(const WeftScene *scene, const WeftLane *lane, bool is_selected);

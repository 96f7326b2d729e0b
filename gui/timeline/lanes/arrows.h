/* What is drawn across lanes: wakeup arrows, and the outline of the selected span. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"

/* y is measured from the first lane; `top` and `bottom` bound the part that is on the screen. */
void weft_arrows_paint(const WeftScene *scene, const WeftLanes *lanes, double top, double bottom);

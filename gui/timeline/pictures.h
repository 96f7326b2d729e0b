/* The pictures of the lanes on the screen. They are kept until what they show changes, so that
 * scrolling and selecting draw no lane anew. */
#pragma once

#include "gui/timeline/lanes.h"
#include "gui/timeline/scene.h"

/* Gives each lane among `rows` that is no group a picture, and drops those of other rows. */
void weft_pictures_make(WeftLanes *lanes, const WeftScene *scene, WeftSlice rows);

/* Drops the pictures of all rows outside `kept`. */
void weft_pictures_keep(WeftLanes *lanes, WeftSlice kept);

/* One lock's lane: who held it, and under that how many threads queued for it. */
#pragma once

#include "gui/timeline/lanes/cpu_lane.h"

#define WEFT_LOCK_LANE_HEIGHT 34

typedef struct {
    WeftCpuImage holders;
    WeftBand queue;
    WeftActivityLevel *levels; /* by column */
} WeftLockImage;

/* The first may run on any thread. The second draws the image, appends its WeftCaption rows, and
 * frees it. */
WeftLockImage weft_lock_lane_render(const WeftScene *scene, const WeftLockTrack *track);
void weft_lock_lane_paint(WeftLockImage *image, GArray *captions);

/* What the holder did in `pixel`. With no known holder, or in the queue's part of the lane, it is
 * the wait of the thread that waited most. `y` is from the top of the lane. */
WeftSpan weft_lock_lane_find(const WeftTrace *trace, const WeftLockTrack *track, WeftRange pixel,
                             double y);

/* These append lines to a tooltip: on the lock in `pixel`, and on who held it during a wait. */
void weft_lock_lane_describe(const WeftTrace *trace, const WeftLockTrack *track, WeftRange pixel,
                             GString *text);
void weft_lock_lane_describe_wait(const WeftSessionState *state, WeftSpan wait, GString *text);

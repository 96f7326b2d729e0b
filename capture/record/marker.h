/* Turns the hits of probes and the marks of weft.h into records, and sees which zones are slow. */
#pragma once

#include "capture/record/follower.h"
#include "capture/record/mark_ring.h"
#include "capture/record/probes.h"

typedef struct WeftMarker WeftMarker;

/* The arguments must outlive it. `ring` may be NULL. */
WeftMarker *weft_marker_create(const WeftRecordOptions *options, const WeftFollower *follower,
                               WeftProbes *probes, WeftMarkRing *ring);
void weft_marker_destroy(WeftMarker *marker);

/* Call it once the sources are drained up to `until`, and before the follower's round ends. Returns
 * whether a frame or zone exceeded the options' limit. */
bool weft_marker_drain(WeftMarker *marker, int64_t until);

/* Whether the program has set any mark of weft.h. */
bool weft_marker_has_marks(const WeftMarker *marker);

/* Writes a cut beginning for each zone that is open. */
void weft_marker_restate(const WeftMarker *marker, int64_t time);

/* Ways to move through a session, for the pointer, the keyboard and the panels alike. */
#pragma once

#include "gui/state/session.h"

/* A factor above 1 zooms in. `anchor` keeps its place on the screen. */
void weft_navigate_zoom(WeftSession *session, double factor, int64_t anchor);

/* By a fraction of the view; negative is earlier. */
void weft_navigate_pan(WeftSession *session, double fraction);

/* Fills the view with `range` and a margin. Like the next, it can be undone with Back. */
void weft_navigate_to_range(WeftSession *session, WeftRange range);

/* Selects what a thread did at `time`, or else the nearest end of its life, and moves the view as
 * little as will show that instant. */
void weft_navigate_to_instant(WeftSession *session, uint32_t thread, int64_t time);

/* The same, but shows all of that span, and of any wait for a CPU that it is a part of or ends in.
 */
void weft_navigate_to_thread(WeftSession *session, uint32_t thread, int64_t time);

/* Selects a zone's range and its thread. The second also shows all of it. */
void weft_navigate_select_zone(WeftSession *session, const WeftZone *zone);
void weft_navigate_to_zone(WeftSession *session, const WeftZone *zone);

/* Centres the view on a time or a range, zooming to fit the latter, and selects what `thread` did
 * there unless that is WEFT_NONE. */
void weft_navigate_to_stretch(WeftSession *session, uint32_t thread, WeftRange range);

/* Selects the span after the selected one, or with a `step` of -1 the one before it. */
void weft_navigate_step(WeftSession *session, int step);

/* Where keys act: at the pointer, or else in the selected span, the selection or the view. */
int64_t weft_navigate_focus(const WeftSessionState *state);

/* A session's lanes with what surrounds them. Focusing a timeline focuses its lanes. */
#pragma once

#include "gui/timeline/canvas.h"

#define WEFT_TYPE_TIMELINE (weft_timeline_get_type())
G_DECLARE_FINAL_TYPE(WeftTimeline, weft_timeline, WEFT, TIMELINE, GtkBox)

/* With the overview, the filter, all lanes and the legend. */
GtkWidget *weft_timeline_new(WeftSession *session);

/* One of several: only the target's lanes, under a title. It brings its session's actions and keys
 * with it. */
GtkWidget *weft_timeline_new_titled(WeftSession *session, const char *title);

WeftCanvas *weft_timeline_canvas(WeftTimeline *timeline);

/* Gives a widget the keys for the session's actions. */
void weft_timeline_add_keys(GtkWidget *widget);

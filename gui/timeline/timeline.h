/* A session's timeline: the overview, the lanes with their filter, and the legend. */
#pragma once

#include "gui/state/session.h"

#include <gtk/gtk.h>

/* With a title it is one of several: it shows only the target, and brings the session's actions and
 * keys with it. */
GtkWidget *weft_timeline_new(WeftSession *session, const char *title);

void weft_timeline_focus_lanes(GtkWidget *timeline);

/* Gives a widget the keys for the session's actions. */
void weft_timeline_add_keys(GtkWidget *widget);

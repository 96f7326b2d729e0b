/* The main window: a welcome page, one trace, or a comparison and its traces. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/session.h"

#define WEFT_TYPE_WINDOW (weft_window_get_type())
G_DECLARE_FINAL_TYPE(WeftWindow, weft_window, WEFT, WINDOW, AdwApplicationWindow)

WeftWindow *weft_window_new(WeftApplication *application);

/* One trace, two to compare, or a folder from `weft scale`. Returns at once. */
void weft_window_open(WeftWindow *window, const char *const *paths);

/* Shows documents that are already loaded: one, or those of a comparison. */
void weft_window_show(WeftWindow *window, const char *const *paths, const GPtrArray *documents);

/* The session that the keys and the header's buttons act on, or NULL. */
WeftSession *weft_window_session(WeftWindow *window);

/* What the window shows under its header bar. */
GtkWidget *weft_window_page(WeftWindow *window);

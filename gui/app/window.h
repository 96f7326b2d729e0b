/* The main window: a welcome page, one trace, or a comparison and its traces. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/notes/notebook.h"
#include "gui/state/session.h"

#define WEFT_TYPE_MAIN_WINDOW (weft_main_window_get_type())
G_DECLARE_FINAL_TYPE(WeftMainWindow, weft_main_window, WEFT, MAIN_WINDOW, AdwApplicationWindow)

WeftMainWindow *weft_main_window_new(WeftApplication *application);

/* One trace, two to compare, or a folder from `weft scale`. Returns at once. */
void weft_main_window_open(WeftMainWindow *window, const char *const *paths);
/* The same for the files on the command line, to which --from and --to apply. */
void weft_main_window_open_as_asked(WeftMainWindow *window, const char *const *paths);
/* The same for what was just recorded, with what its command printed; or NULL. */
void weft_main_window_open_recorded(WeftMainWindow *window, const char *path, const char *output);

/* Shows documents that are already loaded: one, or those of a comparison. */
void weft_main_window_show(WeftMainWindow *window, const char *const *paths,
                           const GPtrArray *documents);

/* The session that the keys and the header's buttons act on, or NULL. */
WeftSession *weft_main_window_session(WeftMainWindow *window);

/* The notes of that session's trace. */
WeftNotebook *weft_main_window_notebook(WeftMainWindow *window);
bool weft_main_window_shows_comparison(WeftMainWindow *window);

/* WeftDocument: all that are open. */
const GPtrArray *weft_main_window_documents(WeftMainWindow *window);
/* Whether any of them, or the notes in front, are not for everybody to read. */
bool weft_main_window_is_private(WeftMainWindow *window);

/* What the window shows under its header bar. */
GtkWidget *weft_main_window_page(WeftMainWindow *window);

/* One trace in full: the top finding, the timeline, the panels under it and the details beside it.
 * In a narrow window, the details are one more panel. */
#pragma once

#include "gui/app/application.h"
#include "gui/state/notes/notebook.h"
#include "gui/state/session.h"

#define WEFT_TYPE_TRACE_VIEW (weft_trace_view_get_type())
G_DECLARE_FINAL_TYPE(WeftTraceView, weft_trace_view, WEFT, TRACE_VIEW, AdwBin)

GtkWidget *weft_trace_view_new(WeftDocument *document, WeftApplication *application);

/* The view keeps these. */
WeftSession *weft_trace_view_session(WeftTraceView *view);
WeftNotebook *weft_trace_view_notebook(WeftTraceView *view);
GActionGroup *weft_trace_view_note_actions(WeftTraceView *view);

/* Tells what the recorded command printed. */
void weft_trace_view_set_output(WeftTraceView *view, const char *output);

void weft_trace_view_toggle_details(WeftTraceView *view);

/* Opens the search bar. */
void weft_trace_view_find(WeftTraceView *view);

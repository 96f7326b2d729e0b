/* The controls of a session's plan, and what its replay comes to. */
#pragma once

#include "gui/timeline/what_if/job.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_WHAT_IF_BAR (weft_what_if_bar_get_type())
G_DECLARE_FINAL_TYPE(WeftWhatIfBar, weft_what_if_bar, WEFT, WHAT_IF_BAR, GtkBox)

WeftWhatIfBar *weft_what_if_bar_new(WeftSession *session);

/* From each change of the plan until this is called, the bar shows that it is waiting. */
void weft_what_if_bar_show(WeftWhatIfBar *bar, const WeftReplayJob *job);

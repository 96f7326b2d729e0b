/* Makes Back lead from a run's page to the comparison, and Forward back again. */
#pragma once

#include "gui/state/session.h"

#include <gtk/gtk.h>

/* Notes that the user has just come from the comparison to this run's session. Back first undoes
 * what is done after this. */
void weft_page_history_arrive(GtkStack *views, WeftSession *session);

/* Widens the Back or Forward of `actions`, which are those of the page in front. The comparison is
 * the stack's first page. */
void weft_page_history_serve(GtkStack *views, WeftSession *session, GActionMap *actions);

/* The whole trace in small, with a frame around the part in view that can be dragged or drawn. */
#pragma once

#include "gui/state/session.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_OVERVIEW (weft_overview_get_type())
G_DECLARE_FINAL_TYPE(WeftOverview, weft_overview, WEFT, OVERVIEW, GtkWidget)

GtkWidget *weft_overview_new(WeftSession *session);

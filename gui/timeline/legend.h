/* What the timeline's colours mean. A click on a function highlights it. */
#pragma once

#include "gui/state/session.h"

#include <gtk/gtk.h>

GtkWidget *weft_legend_new(WeftSession *session);

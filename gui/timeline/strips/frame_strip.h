/* A bar for each of the target's frames, as tall as it is long, over the whole trace. A click goes
 * to that frame. It hides itself while the target has no frames. */
#pragma once

#include "gui/state/session.h"

#include <gtk/gtk.h>

#define WEFT_TYPE_FRAME_STRIP (weft_frame_strip_get_type())
G_DECLARE_FINAL_TYPE(WeftFrameStrip, weft_frame_strip, WEFT, FRAME_STRIP, GtkWidget)

GtkWidget *weft_frame_strip_new(WeftSession *session);

/* Opens a trace as it was left: with its zoom, selection, markers, pins, target and panel.
 *
 * Looking at a trace must leave nothing beside it, so this is kept in $XDG_STATE_HOME/weft/views,
 * under the trace's fingerprint. What is missing or damaged there gives the defaults. */
#pragma once

#include "gui/panels/tabs.h"
#include "gui/timeline/canvas.h"

#define WEFT_TYPE_VIEW_MEMORY (weft_view_memory_get_type())
G_DECLARE_FINAL_TYPE(WeftViewMemory, weft_view_memory, WEFT, VIEW_MEMORY, GObject)

/* Restores the view, and then saves its changes: now and then, and when the last reference goes.
 * That must be before the widgets go. */
WeftViewMemory *weft_view_memory_new(WeftCanvas *canvas, WeftTabs *tabs);

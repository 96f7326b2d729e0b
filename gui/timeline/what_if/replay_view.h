/* A session's what-if: its controls, and the replayed lanes on the axis of the recorded ones. It
 * shows only while the session's plan is open. */
#pragma once

#include "gui/timeline/strips/legend.h"

#define WEFT_TYPE_REPLAY_VIEW (weft_replay_view_get_type())
G_DECLARE_FINAL_TYPE(WeftReplayView, weft_replay_view, WEFT, REPLAY_VIEW, GtkBox)

/* It goes between those two in their box. */
GtkWidget *weft_replay_view_new(WeftCanvas *recorded, WeftLegend *legend);
